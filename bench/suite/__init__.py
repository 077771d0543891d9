"""The benchmark suite: its inputs and rows, how they are measured, and its reports."""

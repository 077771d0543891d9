"""The peers' side of the benchmarks, a module for each library. Each has a table `WORKS`, which server.py runs."""

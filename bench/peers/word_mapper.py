"""The mapper of streaming_word_count as a Python programmer would write it, for ASCII text."""

import string
import sys

PUNCTUATION = string.punctuation.encode()

for line in sys.stdin.buffer:
    if words := line.lower().translate(None, PUNCTUATION).split():
        sys.stdout.buffer.write(b"\t1\n".join(words) + b"\t1\n")

"""How a peer's time and memory are taken, inside its own process."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def flushed(path: str) -> None:
    """Trivet's outputs are on the disk when it returns, so a peer's are too."""
    with open(path, "rb") as written:
        os.fsync(written.fileno())


def measured(work: Callable[[], object]) -> tuple[float, int]:
    """The seconds, and the peak memory beyond what Python and the libraries took before."""
    before, start = memory("VmRSS"), time.perf_counter()
    work()
    return time.perf_counter() - start, memory("VmHWM") - before

"""How a peer's time and memory are taken, inside its own process. timing.hpp does the same for Trivet."""

import os
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
BRIEF = 0.02  # seconds


@dataclass
class Sample:
    seconds: float
    memory: float = 0  # the peak, in bytes
    checks: list[float] = field(default_factory=list)  # numbers that all sides must agree on

    def checked_by(self, numbers: Iterable[float]) -> "Sample":
        return Sample(self.seconds, self.memory, [float(number) for number in numbers])


def memory(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def measured(work: Callable[[], T]) -> tuple[Sample, T]:
    """The memory is what the work adds. Brief work is repeated, so that a library's first use does not count."""
    Path("/proc/self/clear_refs").write_text("5")
    before = memory("VmRSS")
    best, result = timed(work)
    added, spent = memory("VmHWM") - before, best
    while spent < BRIEF or spent == best < 5 * BRIEF:
        del result
        seconds, result = timed(work)
        best, spent = min(best, seconds), spent + seconds
    return Sample(best, added), result


def until_flushed(output: Path, write: Callable[[], object]) -> Sample:
    """Trivet's outputs are on the disk when it returns, so a peer's are too."""

    def work() -> None:
        write()
        with output.open("rb") as written:
            os.fsync(written.fileno())

    return measured(work)[0]

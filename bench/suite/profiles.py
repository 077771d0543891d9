"""Where Trivet's side of a row spends its time, by `perf`, and what the machine would allow."""

import functools
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from suite import report
from suite.results import FLOOR, Result, Run
from suite.row import Row
from suite.sides import Failed, Turn

SHOWN = 4
ENTRY_BYTES = 12
MEASURED_BYTES = 256e6
HEADING = "| Row | Ratio | Trivet | Limit | Largest shares of the processor's time |\n| --- | --- | --- | --- | --- |\n"
# Functions that only call the loop that is named in their template arguments.
CARRIERS = re.compile(r"FunctionRef|call_with_avx2|parallel_\w+|_Function_handler|tabulate\w*|fold_ranges|vectorized")
# By the symbol's name and its library's.
KINDS = {
    "new pages": r"clear_page|init_pages|fault|alloc_pages|page_from_freelist|zap_|unmap_",
    "file copies": r"_copy_(to|from)_iter|copy_page|filemap_|ext4_|buffer_head|xas_",
    "waiting": r"libtbb|sched|yield|futex|_raw_spin|pick_|update_curr|task_switch|syscall|SYSCALL",
    "other kernel": r"\[kernel",
    "process start": r"ld-linux",
    "small objects": r"_Sp_counted|malloc|\b(cfree|_int_free|free)\b|operator (new|delete)",
    "memcpy": r"__mem(move|cpy|set)",
    "Java": r"libjvm|/perf-\d+\.map|\[JIT\]",
}


@functools.cache
def name_of(symbol: str, library: str) -> str:
    """Without namespaces and arguments."""
    for kind, pattern in KINDS.items():
        if re.search(pattern, f"{symbol} {library}"):
            return kind
    if mangled := re.match(r"_Z+NK?6trivet(?:6detail)?(\d+)(.*)", symbol):  # perf leaves the longest names so
        return f"`{mangled[2][: int(mangled[1])]}`"
    plain = re.sub(r"trivet::|detail::|std::|bench::|\(anonymous namespace\)::|\.\w+\.\d+", "", symbol)
    names = re.findall(r"[\w:~]*\w(?=[<(]|$)", plain)
    own = (
        name
        for name in names
        if not CARRIERS.search(name)
        and name not in ("void", "span", "Buffer", "shared_ptr", "basic_string_view", "char_traits")
    )
    return f"`{next(own, plain[:40]).strip(':')}`"


def shares(samples: str, start: float, end: float) -> list[tuple[str, float]]:
    """Of the lines of `perf script` between two times."""
    found = re.findall(r"^\s*([\d.]+):\s+\w+ (.*) \((.*)\)$", samples, re.MULTILINE)
    counts = Counter(name_of(symbol, library) for time, symbol, library in found if start <= float(time) <= end)
    return [(name, count / counts.total()) for name, count in counts.most_common(SHOWN)]


def profile(row: Row, turn: Turn, seconds: float) -> list[tuple[str, float]]:
    """Of the part that is timed, where the program says which that is."""
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "perf.data"
        rate = round(min(20_000, max(100, 2000 / seconds)))
        turn = replace(turn, prefix=("perf", "record", "-q", "-k", "monotonic", "-F", rate, "-o", data, "--"))
        row.trivet(turn)
        script = ["perf", "script", "-i", str(data), "-F", "time,ip,sym,dso"]
        samples = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    window = re.search(r"timed from (\S+) to (\S+)", turn.errors)
    return shares(samples, *(map(float, window.groups()) if window else (0, float("inf"))))


def limit(run: Run, result: Result, turn: Turn, entries: int) -> str:
    """The row's floor; or else the time to read its input from memory, or to flush its output if that is longer."""
    if result.over_floor:
        return f"{report.duration(result.sides[FLOOR].best)}, floor"
    rates = {each.work: each.trivet.best for each in run.results if each.group == "the machine" and each.figure}
    if len(rates) < 5:
        return ""
    limits = [(entries * ENTRY_BYTES / MEASURED_BYTES * rates["read memory, 256 MB"], "memory")]
    if turn.output.exists():
        writing = turn.output.stat().st_size / MEASURED_BYTES * rates["write and flush a file, 256 MB"]
        limits.append((max(writing, rates["write and flush a file, 20 KB"]), "disk"))
    return f"{report.duration(max(limits)[0])}, {max(limits)[1]}"


def line(run: Run, result: Result, row: Row, turn: Turn) -> str:
    try:
        row.trivet(turn)  # which warms the memory, and finds any budget that the row derives
        turn.output.unlink(missing_ok=True)
        found = ", ".join(f"{name} {share:.0%}" for name, share in profile(row, turn, result.trivet.best))
    except Failed as error:
        found = f"failed: {error}"
    name = f"{result.group}: {result.name}".replace("*", r"\*") + ", 1 thread" * (result.threads == 1)
    ratio = report.amount(result.ratio, "x") if result.ratio else ""
    bound = limit(run, result, turn, getattr(row.input, "entries", 0))
    turn.output.unlink(missing_ok=True)
    return f"| {name} | {ratio} | {report.duration(result.trivet.best)} | {bound} | {found} |\n"

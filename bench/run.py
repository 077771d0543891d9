"""Times Trivet beside its peers, in one run. scripts/bench installs the peers and calls this."""

import argparse
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from suite import chart, matrix_rows, pipe_rows, profiles, report, scale_rows
from suite.inputs import Own
from suite.results import TRIVET, Result, Run, Times
from suite.row import LIBRARIES, Measuring, Row
from suite.sides import Bench

QUICK_SHRINK = 5


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(prog="scripts/bench", description="Times Trivet beside its peers.")
    add = made.add_argument
    add("filter", nargs="*", help="run the rows whose name contains one of these")
    add("--quick", action="store_true", help="one round on inputs a 32nd as large, without the rows that need size")
    add("--input", type=Path, metavar="FILE", help="run on your own matrix, in any format that Trivet reads")
    add("--read", default="", metavar="OPTIONS", help="how to read it, as in --read='--fields 2,3'")
    add("--list", action="store_true", help="print the names of the rows")
    add(
        "--threads", type=positive, action="append", help="may be repeated; default: all cores, and 1 for the main rows"
    )
    add("--rounds", type=positive, help="turns for each side; default: 2")
    add("--seed", type=positive, default=1, help="for the inputs")
    add("--shrink", type=int, choices=range(21), metavar="N", help="halve the inputs N times")
    add("--output", type=Path, metavar="DIR", help="for results.json, tables.md and chart.svg; default: build/results")
    add("--compare", type=Path, metavar="OLD.json", help="flag the rows that became slower or larger, and exit with 1")
    add("--show", type=Path, metavar="FILE.json", help="report on an earlier run, and time nothing")
    add("--profile", action="store_true", help="also profile each row that misses its target, with perf")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    return made


def chosen_rows(options: argparse.Namespace) -> list[Row]:
    if options.input:
        own = Own(options.input, options.build / "bin/trivet", tuple(shlex.split(options.read)), "text")
        rows = list(matrix_rows.own_rows(own))
    else:
        rows = [*matrix_rows.rows(), *pipe_rows.rows(), *([] if options.quick else scale_rows.rows())]
    shrink = options.quick * QUICK_SHRINK if options.shrink is None else options.shrink
    parts = [part.lower() for part in options.filter] or [""]
    return [replace(row, input=row.input.shrunk(shrink)) for row in rows if any(p in row.name.lower() for p in parts)]


def schedule(rows: list[Row], options: argparse.Namespace) -> list[tuple[Row, int]]:
    cores = len(os.sched_getaffinity(0))
    alone = [] if options.threads or options.quick or cores == 1 else [(row, 1) for row in rows if row.group == "main"]
    return [(row, threads) for threads in options.threads or [cores] for row in rows] + alone


def measure(bench: Bench, rows: list[Row], options: argparse.Namespace) -> Iterator[Result]:
    folder = options.build / "bench-data"
    folder.mkdir(exist_ok=True)
    for row, threads in schedule(rows, options):
        try:
            file = row.input.path(folder, options.seed)
        except ImportError as error:
            sides = {TRIVET: Times(problem=f"missing: its input needs {error.name}")}
            yield Result(row.group, row.work, row.case, str(row.input), threads, row.target, sides)
        except subprocess.CalledProcessError:
            sys.exit("  --read passes on options, as in --read='--fields 2,3'")
        else:
            yield Measuring(bench, row, file, threads).result(options.rounds or (1 if options.quick else 2))


def about(bench: Bench, options: argparse.Namespace) -> dict[str, str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    model = processor[1] if processor else platform.machine()
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return {
        "Machine": f"{os.cpu_count()} cores of {model}, {gibibytes:.0f} GiB",
        "Seed": str(options.seed),
        "Peers": ", ".join(f"{LIBRARIES[library]} {version}" for library, version in bench.versions().items()),
    }


def shown(results: Iterator[Result]) -> Iterator[Result]:
    last = None
    for result in results:
        if last != (last := (result.group, result.threads)):
            print(report.heading(*last))
        print(report.line(result), flush=True)
        yield result


def timed_run(rows: list[Row], options: argparse.Namespace, saved: Path) -> Run:
    """What is done so far is saved after each row."""
    bench, run = Bench(options.build / "bin"), Run({}, [])
    print("Each side has its best time, how much slower its median is, and its peak memory.")
    for result in shown(measure(bench, rows, options)):
        run = Run(about(bench, options), [*run.results, result])
        run.save(saved)
    return run


def profile_misses(run: Run, rows: list[Row], options: argparse.Namespace) -> Iterator[str]:
    bench, known = Bench(options.build / "bin"), {(row.name, str(row.input)): row for row in rows}
    yield profiles.HEADING
    for result in run.results:
        if result.met is False and (row := known.get((f"{result.group}: {result.name}", result.input))):
            file = row.input.path(options.build / "bench-data", int(run.about["Seed"]))
            yield profiles.line(run, result, row, row.turn(bench, file, result.threads))


def main() -> int:
    options = parser().parse_args()
    if options.input and not options.input.exists():
        parser().error(f"{options.input}: there is no such file")
    if options.profile and not shutil.which("perf"):
        parser().error("--profile needs perf; on Debian, that is the package linux-perf")
    rows = chosen_rows(options)
    if not rows:
        parser().error("no row has that in its name; --list prints them")
    if options.list:
        print("\n".join(row.name for row in rows))
        return 0
    old = options.compare and Run.load(options.compare)
    output = options.output or options.build / "results"
    output.mkdir(parents=True, exist_ok=True)
    if options.show:
        run = Run.load(options.show)
        run.results = list(shown(iter(run.results)))
    else:
        run = timed_run(rows, options, output / "results.json")
    (output / "tables.md").write_text(report.markdown(run))
    if options.profile:
        (output / "profiles.md").write_text("".join(profile_misses(run, rows, options)))
    if not chart.draw(run.results, output / "chart.svg"):
        (output / "chart.svg").unlink(missing_ok=True)
    print(f"\n{report.summary(run.results)} The reports are in {output}.")
    count, regressions = report.compared(old, run) if old else (0, [])
    if old:
        print(
            f"{count} rows are also in {options.compare}, and {len(regressions)} regressed.", *regressions, sep="\n  "
        )
    return int(bool(regressions) or bool(old and not count) or any(result.failed for result in run.results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)

"""Times Trivet beside its peers, in one run. scripts/bench installs the peers and calls this."""

import argparse
import math
import statistics
import sys
from pathlib import Path

import inputs
from rows import ROWS
from scale_rows import SCALE_ROWS
from sides import Bench, Row, Sample

QUICK = 3  # seconds


class WrongAnswer(Exception):
    pass


def measure(bench: Bench, row: Row, file: Path, rounds: int) -> dict[str, list[Sample]]:
    """Sides take turns. A quick one runs twice: a virtual machine hands out recently used memory much faster."""
    sides = {"Trivet": row.trivet} | row.peers
    samples: dict[str, list[Sample]] = {name: [] for name in sides}
    expected: list[float] = []
    for turn in range(rounds):
        for name, side in sides.items():
            samples[name].append(side(bench, file))
            if samples[name][-1].seconds < QUICK:
                samples[name].append(side(bench, file))
            if not row.checked or (row.writes_file and turn > 0):
                continue
            checks = row.summary(bench.output(file)) if row.writes_file else samples[name][-1].checks
            expected = expected or checks
            if not all(math.isclose(a, b, rel_tol=row.tolerance) for a, b in zip(checks, expected, strict=True)):
                raise WrongAnswer(f"{row.name}: {name} gives {checks}, and Trivet {expected}")
    return samples


def report(row: Row, samples: dict[str, list[Sample]]) -> None:
    best = {name: min(sample.seconds for sample in some) for name, some in samples.items()}
    median = {name: statistics.median(sample.seconds for sample in some) for name, some in samples.items()}
    if row.peers and not row.in_bytes:
        ratio, by_median = (min(times[name] for name in row.peers) / times["Trivet"] for times in (best, median))
        verdict = f"{ratio:.2f}x the best peer ({by_median:.2f}x by medians); target {row.target:.2g}x"
        met = ratio >= row.target
    elif row.in_bytes:
        verdict, met = f"target under {row.target / 1e6:g} MB", max(s.memory for s in samples["Trivet"]) < row.target
    else:
        verdict, met = f"target under {row.target:g} s", best["Trivet"] < row.target
    print(f"{row.name}: {verdict}: {'met' if met else 'MISSED'}")
    for name, some in samples.items():
        memory = f"{max(sample.memory for sample in some) / 1e6:7.0f} MB" if samples["Trivet"][0].memory else ""
        print(f"  {name:<20} best {best[name]:<9.3g} median {median[name]:<9.3g}{memory}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Times Trivet beside its peers, in seconds.")
    parser.add_argument("filter", nargs="*", default=[""], help="run the rows whose name contains one of these")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--shrink", type=int, default=0, choices=range(11), metavar="N", help="halve the inputs N times"
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    rows = [row for row in ROWS + SCALE_ROWS if any(part.lower() in row.name.lower() for part in options.filter)]
    if not rows:
        parser.error("no row has that name; they are: " + "; ".join(row.name for row in ROWS + SCALE_ROWS))
    bench = Bench(options.build, options.threads)
    bench.folder.mkdir(exist_ok=True)
    wrong = []
    for row in rows:
        file = inputs.path_of(row.input, bench.folder, options.seed, options.shrink)
        try:
            report(row, measure(bench, row, file, options.rounds))
        except WrongAnswer as error:
            print(error, flush=True)
            wrong.append(row.name)
        bench.fresh_output(file)
    if wrong:
        sys.exit("The answers differ in: " + "; ".join(wrong))


if __name__ == "__main__":
    main()

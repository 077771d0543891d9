"""What a row of the benchmark is, and how it is measured."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from peers.measuring import timed
from suite.inputs import Input
from suite.results import FLOOR, TRIVET, Result, Target, Times
from suite.sides import Bench, Failed, Missing, Side, Turn, peer

LIBRARIES = {
    "scipy": "SciPy",
    "graphblas": "GraphBLAS",
    "mkl": "MKL",
    "eigen": "Eigen",
    "networkit": "NetworKit",
    "sklearn": "scikit-learn",
    "h5py": "h5py",
    "polars": "Polars",
    "duckdb": "DuckDB",
}
QUICK = 1  # seconds: a side that takes less runs twice in a turn
SLOW = 4  # one that takes more has a single turn
REPEATED = 0.1  # work that takes less was repeated inside its process, which is enough if setting it up is dear
OUTPACED = 2  # a peer that takes this many times as long as another has no more turns


@dataclass
class Row:
    group: str
    work: str
    case: str
    input: Input
    trivet: Side
    peers: dict[str, Side] = field(default_factory=dict)
    target: Target | None = Target(2)
    output: Callable[[Path], list[float]] | None = None  # checks the file, where the sides write one
    tolerance: float | None = 1e-6  # none where a peer does only part of the work, and another row checks the answer
    floor: Side | None = None  # moves the same bytes, and has no answer

    @property
    def name(self) -> str:
        return f"{self.group}: {self.work}" + f", {self.case}" * bool(self.case)

    def turn(self, bench: Bench, file: Path, threads: int) -> Turn:
        output = file.with_name("output" + (file.suffix if file.suffix in (".mtx", ".h5ad") else ".tsv"))
        return Turn(bench, file, self.input.key_type, output, threads)


def peers(work: str, libraries: str) -> dict[str, Side]:
    found = {LIBRARIES[library]: peer(library, work) for library in libraries.split()}
    return found | ({"Polars, streaming": peer("polars", f"{work}-streaming")} if "polars" in libraries else {})


def agree(a: list[float], b: list[float], tolerance: float) -> bool:
    return 0 < len(a) == len(b) and all(math.isclose(x, y, rel_tol=tolerance) for x, y in zip(a, b, strict=True))


class Measuring:
    """Sides take turns. A quick one runs twice, since a virtual machine hands out recently used memory much faster."""

    def __init__(self, bench: Bench, row: Row, file: Path, threads: int) -> None:
        self.row = row
        self.turn = row.turn(bench, file, threads)
        self.expected: list[float] = []

    def run(self, side: Side, times: Times) -> None:
        self.turn.output.unlink(missing_ok=True)
        self.turn.checked = bool(not times.seconds and self.row.tolerance and self.row.peers and side != self.row.floor)
        sample = side(self.turn)
        if self.turn.checked:
            checks = self.row.output(self.turn.output) if self.row.output else sample.checks
            self.expected = self.expected or checks
            if not agree(checks, self.expected, self.row.tolerance or 0):
                raise Failed(f"its answer is {checks}, and Trivet's {self.expected}")
        times.seconds.append(sample.seconds)
        times.memory = max(times.memory, sample.memory)

    def take_turn(self, side: Side, times: Times) -> None:
        try:
            spent = timed(lambda: self.run(side, times))[0]
            is_enough = times.seconds[-1] < REPEATED < spent / 3
            if times.seconds[-1] < QUICK and not is_enough:
                self.run(side, times)
        except Missing:
            times.problem = "missing"
        except Failed as error:
            times.seconds, times.problem = [], f"failed: {error}"

    def result(self, rounds: int) -> Result:
        row = self.row
        sides = {TRIVET: row.trivet} | ({FLOOR: row.floor} if row.floor else {}) | row.peers
        result = Result(row.group, row.work, row.case, str(row.input), self.turn.threads, row.target)
        result.sides = {name: Times() for name in sides}
        for _ in range(rounds):
            for name, side in list(sides.items()):
                times = result.sides[name]
                if result.sides[TRIVET].problem:
                    break
                spent = timed(lambda: self.take_turn(side, times))[0]  # noqa: B023
                if times.problem or times.best > SLOW or spent > 5 * SLOW:
                    del sides[name]
            for name in result.peers[1:]:
                if result.sides[name].best > OUTPACED * result.sides[result.peers[0]].best:
                    sides.pop(name, None)
        self.turn.output.unlink(missing_ok=True)
        return result

"""Times Trivet beside its peers, in one run. scripts/bench installs the peers and calls this."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5ad
import inputs
import numpy as np
import polars as pl
import scipy.io

HERE = Path(__file__).parent


@dataclass
class Sample:
    seconds: float
    checks: list[float]
    memory: float = 0


@dataclass
class Bench:
    build: Path
    threads: int

    @property
    def folder(self) -> Path:
        return self.build / "bench-data"

    def call(self, *command: object) -> list[float]:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), str(self.threads))
        done = subprocess.run(
            [str(word) for word in command], env=os.environ | threads, check=True, stdout=subprocess.PIPE
        )
        return [float(word) for word in done.stdout.split()]

    def output(self, file: Path) -> Path:
        """A row writes the format that it reads."""
        return self.folder / f"output{file.suffix}"

    def fresh_output(self, file: Path) -> Path:
        output = self.output(file)
        output.unlink(missing_ok=True)
        return output


Side = Callable[[Bench, Path], Sample]


def columns_of(path: Path) -> list[np.ndarray]:
    """The digits of each entry's keys, and then its value."""
    if path.suffix == ".mtx":
        entries = scipy.io.mmread(path, spmatrix=False)
        return [entries.row + 1, entries.col + 1, entries.data]
    if path.suffix == ".h5ad":
        keyed = h5ad.read(path)
        entries = keyed.matrix.tocoo()
        return [keyed.rows.astype(float)[entries.row], keyed.cols.astype(float)[entries.col], entries.data]
    frame = pl.read_csv(path, separator="\t", has_header=False, infer_schema=False)
    return [column.str.strip_prefix("user_").cast(pl.Float64).to_numpy() for column in frame]


def summary_of_file(path: Path) -> list[float]:
    """The number of entries, and a sum in which each value is weighted by the digits of its keys."""
    *keys, values = columns_of(path)
    weights = sum((i + 1) * key for i, key in enumerate(keys))
    return [len(values), float(np.sum(values * weights))]


def api(work: str) -> Side:
    def run(bench: Bench, file: Path) -> Sample:
        output = bench.fresh_output(file)
        seconds, *checks = bench.call(bench.build / "bin/trivet_bench", work, file, output, bench.threads)
        return Sample(seconds, checks)

    return run


def whole_process(arguments: Callable[[Path], list[object]]) -> Side:
    """From its start until the output is flushed to the disk."""

    def run(bench: Bench, file: Path) -> Sample:
        output, stats = bench.fresh_output(file), bench.folder / "stats.json"
        options = ("-o", output, "--quiet", "--threads", bench.threads, "--stats", stats)
        start = time.perf_counter()
        bench.call(bench.build / "bin/trivet", *arguments(file), *options)
        seconds = time.perf_counter() - start
        return Sample(seconds, [], json.loads(stats.read_text())["peak_memory_bytes"])

    return run


def command(name: str, operands: int = 1) -> Side:
    return whole_process(lambda file: [name, *[file] * operands])


def formula(text: str) -> Side:
    return whole_process(lambda file: ["eval", text, f"A={file}"])


def peer(work: str) -> Side:
    def run(bench: Bench, file: Path) -> Sample:
        seconds, memory, *checks = bench.call(sys.executable, HERE / "peers.py", work, file, bench.fresh_output(file))
        return Sample(seconds, checks, memory)

    return run


def compile_program(bench: Bench, _: Path) -> Sample:
    includes = [f"-I{HERE.parent / folder}" for folder in ("include", "matrix/include")]
    start = time.perf_counter()
    bench.call(
        "g++", "-std=c++20", "-O2", *includes, "-c", HERE / "ten_operators.cpp", "-o", bench.folder / "program.o"
    )
    return Sample(time.perf_counter() - start, [])


@dataclass
class Row:
    name: str
    input: str
    trivet: Side
    peers: dict[str, Side]
    target: float  # the least ratio to the best peer or, without peers, the most seconds
    writes_file: bool = False
    in_bytes: bool = False  # the target is the most memory instead


PRODUCT_PEERS = {"MKL": peer("square-mkl"), "GraphBLAS": peer("square-graphblas"), "SciPy": peer("square-scipy")}
RANK_PEERS = {
    "Polars + GraphBLAS": peer("rank-graphblas"),
    "Polars + SciPy": peer("rank-scipy"),
    "Polars + NetworKit": peer("rank-networkit"),
}
MULTIPLY_PEERS = {"Polars + GraphBLAS": peer("multiply-graphblas")}
DENSE_PEERS = {"MKL": peer("times-dense-mkl"), "Eigen": peer("times-dense-eigen")}
SHAPES = {"R-MAT": "weighted-graph", "uniform": "uniform"}
ROWS = [
    Row("load, integer keys", "graph", api("load"), {"Polars + SciPy": peer("load")}, 4),
    Row("load, string keys", "named-graph", api("load-text"), {"Polars + SciPy": peer("load")}, 4),
    Row("quoted CSV", "comma-graph.csv", api("load-text"), {"Polars + SciPy": peer("load")}, 2),
    Row("Matrix Market in", "uniform.mtx", api("load"), {"SciPy": peer("load-market")}, 1.5),
    # In both HDF5 rows each side handles the keys as well as the entries. The file that is read is h5py's.
    Row("HDF5 in", "weighted-graph.h5ad", api("load"), {"h5py": peer("load-h5ad")}, 2),
    # Trivet calls fsync before it renames its output, so the peers of these three call it too.
    Row("Matrix Market out", "uniform.mtx", api("write"), {"SciPy": peer("write-market")}, 1.5, True),
    Row("write TSV", "uniform", api("write"), {"Polars": peer("write-tsv")}, 1.5, True),
    Row("HDF5 out", "weighted-graph.h5ad", api("write"), {"h5py": peer("write-h5ad")}, 2, True),
    Row("A * A, R-MAT", "rmat", api("square"), PRODUCT_PEERS, 2),
    Row("A * A, uniform", "uniform", api("square"), PRODUCT_PEERS, 2),
    Row("A * A, stencil", "stencil", api("square"), PRODUCT_PEERS, 2),
    Row("transpose", "graph", api("transpose"), {"GraphBLAS": peer("transpose-graphblas")}, 2),
    *(
        Row(
            f"{name}, {shape}",
            file,
            api(work),
            {"SciPy": peer(f"{work}-scipy"), "GraphBLAS": peer(f"{work}-graphblas")},
            2,
        )
        for name, work in {
            "A + B": "add",
            "A .* B": "hadamard",
            "normalize": "normalize",
            "row sums": "row-sums",
            "column sums": "col-sums",
        }.items()
        for shape, file in SHAPES.items()
    ),
    *(Row(f"sparse x dense, {shape}", file, api("times-dense"), DENSE_PEERS, 1.5) for shape, file in SHAPES.items()),
    Row("dense x dense", "hundred", api("dense-square"), {"Eigen, one thread": peer("dense-square-eigen")}, 1.8),
    Row("a user's semiring", "rmat", api("own-semiring"), {"built-in": api("square")}, 1 / 1.3),
    Row("factors with other keys", "uniform", api("other-keys"), {"shared keys": api("shared-keys")}, 1 / 1.3),
    Row("chain, left to right", "weighted-graph", api("chain"), {"the best order": api("chain-by-hand")}, 1 / 1.2),
    Row("memory, top(A * A', 10)", "hubs", formula("top(A * A', 10)"), {}, 500e6, in_bytes=True),
    Row("memory, sum((A * A) .* A)", "hubs", formula("sum((A * A) .* A)"), {}, 500e6, in_bytes=True),
    Row("PageRank step", "graph", api("step"), {"GraphBLAS": peer("step-graphblas")}, 2),
    Row("PageRank, a user's loop", "graph", api("loop"), {"built-in": api("built-in")}, 1 / 1.1),
    Row("pagerank file, integer keys", "graph", command("pagerank"), RANK_PEERS, 3, True),
    Row("pagerank file, string keys", "named-graph", command("pagerank"), RANK_PEERS, 3, True),
    Row("multiply file, counts", "rmat-pattern", command("multiply", 2), MULTIPLY_PEERS, 2, True),
    Row("multiply file, weights", "rmat", command("multiply", 2), MULTIPLY_PEERS, 2, True),
    Row("pagerank file, 100 lines", "hundred", command("pagerank"), {}, 0.02),
    Row("overhead of a loop step", "hundred", api("overhead"), {}, 20e-6),
    Row("compile ten operators", "hundred", compile_program, {}, 8),
]


def measure(bench: Bench, row: Row, file: Path, rounds: int) -> dict[str, list[Sample]]:
    """Sides take turns. Each runs twice in a turn: a virtual machine hands out recently used memory much faster."""
    sides = {"Trivet": row.trivet} | row.peers
    samples: dict[str, list[Sample]] = {name: [] for name in sides}
    expected: list[float] = []
    for turn in range(rounds):
        for name, side in sides.items():
            samples[name] += [side(bench, file), side(bench, file)]
            if row.writes_file and turn > 0:
                continue
            checks = summary_of_file(bench.output(file)) if row.writes_file else samples[name][-1].checks
            expected = expected or checks
            if not all(math.isclose(a, b, rel_tol=1e-6) for a, b in zip(checks, expected, strict=True)):
                sys.exit(f"{row.name}: {name} gives {checks}, and Trivet {expected}")
    return samples


def report(row: Row, samples: dict[str, list[Sample]]) -> None:
    best = {name: min(sample.seconds for sample in some) for name, some in samples.items()}
    median = {name: statistics.median(sample.seconds for sample in some) for name, some in samples.items()}
    if row.peers:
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
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side, of two runs each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--shrink", type=int, default=0, choices=range(11), metavar="N", help="halve the inputs N times"
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    rows = [row for row in ROWS if any(part.lower() in row.name.lower() for part in options.filter)]
    if not rows:
        parser.error("no row has that name; they are: " + "; ".join(row.name for row in ROWS))
    bench = Bench(options.build, options.threads)
    bench.folder.mkdir(exist_ok=True)
    for row in rows:
        file = inputs.path_of(row.input, bench.folder, options.seed, options.shrink)
        report(row, measure(bench, row, file, options.rounds))
        bench.fresh_output(file)


if __name__ == "__main__":
    main()

"""The ways to run and time one side of a benchmark row."""

import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5ad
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
        """A row writes the format that it reads, or text for a folder."""
        return self.folder / f"output{'.tsv' if file.is_dir() else file.suffix}"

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
    return [column.str.strip_chars_start("user_").cast(pl.Float64).to_numpy() for column in frame]


def summary_of_file(path: Path) -> list[float]:
    """The number of entries, and a sum in which each value is weighted by the digits of its keys."""
    *keys, values = columns_of(path)
    weights = sum((i + 1) * key for i, key in enumerate(keys))
    return [len(values), float(np.sum(np.nan_to_num(values, posinf=-1) * weights)) if keys else values[0]]


def summary_of_records(path: Path) -> list[float]:
    """The same for lines in any order, with any number of fields."""
    columns = columns_of(path)
    return [len(columns[0]), *(float(np.sum((columns[0] % 1009) * (column % 1013))) for column in columns)]


def summary_of_sorted(path: Path) -> list[float]:
    """And the order of the first field."""
    keys = columns_of(path)[0]
    return [*summary_of_records(path), float(np.sum((keys % 1009) * (np.arange(len(keys)) % 1013)))]


def checksum_of(path: Path) -> list[float]:
    """For outputs that are the same byte for byte. It comes in small numbers, since those are compared to rounding."""
    with path.open("rb") as file:
        return list(hashlib.file_digest(file, "sha256").digest())


def api(work: str) -> Side:
    def run(bench: Bench, file: Path) -> Sample:
        output = bench.fresh_output(file)
        seconds, *checks = bench.call(bench.build / "bin/trivet_bench", work, file, output, bench.threads)
        return Sample(seconds, checks)

    return run


def pipe_job(work: str, *memory_limit: str) -> Side:
    def run(bench: Bench, file: Path) -> Sample:
        seconds, memory = bench.call(
            bench.build / "bin/trivet_bench", work, file, bench.fresh_output(file), bench.threads, *memory_limit
        )
        return Sample(seconds, [], memory)

    return run


def pipe_peer(engine: str, work: str, *memory_limit: str) -> Side:
    def run(bench: Bench, file: Path) -> Sample:
        seconds, memory = bench.call(
            sys.executable, HERE / "pipe_peers.py", engine, work, file, bench.fresh_output(file), *memory_limit
        )
        return Sample(seconds, [], memory)

    return run


def in_pipe(*command: object, kept: bool = True) -> Side:
    """Fed by `cat`. Its output goes to a file if it is `kept`, and otherwise to another `cat`."""

    def run(bench: Bench, file: Path) -> Sample:
        words = [
            str(word).replace("BIN", str(bench.build / "bin"), 1) if word is command[0] else str(word)
            for word in command
        ]
        line = 'source=$1 target=$2; shift 2; cat "$source" | "$@"' + (' > "$target"' if kept else " | cat > /dev/null")
        start = time.perf_counter()
        bench.call("bash", "-o", "pipefail", "-c", line, "-", file, bench.fresh_output(file), *words)
        return Sample(time.perf_counter() - start, [])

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


def singular_values(bench: Bench, file: Path) -> Sample:
    """Ten of them. The factors are computed, and not written."""
    stats = bench.folder / "stats.json"
    start = time.perf_counter()
    values = bench.call(
        bench.build / "bin/trivet", "svd", file, "--rank", 10, "--quiet", "--threads", bench.threads, "--stats", stats
    )
    return Sample(time.perf_counter() - start, values, json.loads(stats.read_text())["peak_memory_bytes"])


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
    summary: Callable[[Path], list[float]] = summary_of_file
    tolerance: float = 1e-6
    checked: bool = True  # false where the peer does only a part of the work, and another row checks the answer

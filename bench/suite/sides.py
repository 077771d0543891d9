"""The ways to run and time one side of a row."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from peers.measuring import Sample, timed

BENCH = Path(__file__).parents[1]


class Missing(Exception):
    """A peer is not installed."""


class Failed(Exception):
    """A side gave no answer."""


def environment(threads: int) -> dict[str, str]:
    names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
    return os.environ | dict.fromkeys(names, str(threads)) | {"PYTHONPATH": str(BENCH)}


class Server:
    """The other end of peers/server.py."""

    def __init__(self, library: str, threads: int) -> None:
        command = [sys.executable, "-B", "-m", "peers.server", library]
        self.process = subprocess.Popen(
            command, env=environment(threads), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        self.greeting = self.answer()

    def answer(self) -> dict[str, Any]:
        assert self.process.stdout
        return dict(json.loads(self.process.stdout.readline() or '{"failed": "it did not start"}'))

    def ask(self, **request: object) -> Sample:
        if "missing" in self.greeting:
            raise Missing(self.greeting["missing"])
        if "failed" in self.greeting:
            raise Failed(self.greeting["failed"])
        print(json.dumps(request, default=str), file=self.process.stdin)
        answer = self.answer()
        if "failed" in answer:
            raise Failed(answer["failed"])
        return Sample(**answer)


@dataclass
class Bench:
    programs: Path
    servers: dict[tuple[str, int], Server] = field(default_factory=dict)

    def server(self, library: str, threads: int) -> Server:
        if (library, threads) not in self.servers:
            self.servers[library, threads] = Server(library, threads)
        return self.servers[library, threads]

    def versions(self) -> dict[str, str]:
        return {library: own.greeting.get("version", "missing") for (library, _), own in self.servers.items()}


@dataclass
class Turn:
    """One run of one side."""

    bench: Bench
    file: Path
    key_type: str
    output: Path
    threads: int
    checked: bool = False
    prefix: tuple[object, ...] = ()  # a program that runs each command
    errors: str = ""  # what the last command printed there

    def call(self, *command: object, **options: Any) -> str:  # noqa: ANN401
        words = [str(word) for word in (*self.prefix, *command)]
        options.setdefault("env", environment(self.threads))
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options)
        self.errors = done.stderr
        if done.returncode != 0:
            raise Failed(" ".join(done.stderr.split())[-300:] or f"it ended with status {done.returncode}")
        return str(done.stdout)


Side = Callable[[Turn], Sample]


def api(work: str, *limit: str) -> Side:
    """A work that comes for integers and for text has `-text` behind its name for the latter."""

    def run(turn: Turn) -> Sample:
        name = work + "-text" * (turn.key_type == "text")
        printed = turn.call(turn.bench.programs / "trivet_bench", name, turn.file, turn.output, turn.threads, *limit)
        seconds, memory, *checks = map(float, printed.split())
        return Sample(seconds, memory, checks)

    return run


def peer(library: str, work: str, mebibytes: int = 0) -> Side:
    return lambda turn: turn.bench.server(library, turn.threads).ask(
        work=work, file=turn.file, output=turn.output, keys=turn.key_type, checked=turn.checked, mebibytes=mebibytes
    )


def command(*words: str, writes: bool = True) -> Side:
    """From its start until the output is on the disk. FILE stands for the input, and SOURCE for its first key."""

    def filled(word: str, file: Path) -> str:
        if word != "SOURCE":
            return word.replace("FILE", str(file))
        with file.open() as text:
            return text.readline().split("\t")[0]

    def run(turn: Turn) -> Sample:
        arguments = [filled(word, turn.file) for word in words]
        options = ["--quiet", "--threads", turn.threads, "--stats", "-", *["-o", turn.output] * writes]
        seconds, printed = timed(lambda: turn.call(turn.bench.programs / "trivet", *arguments, *options))
        answer, brace, stats = printed.rpartition("{")
        checks = [float(word) for word in answer.split()] if words[0] == "svd" else []
        return Sample(seconds, json.loads(brace + stats)["peak_memory_bytes"], checks)

    return run


def in_pipe(program: str, *arguments: object, kept: bool = True) -> Side:
    """Fed by `cat`. Its output goes to a file if it is `kept`, and otherwise to another `cat`."""
    line = 'source=$1 target=$2; shift 2; cat "$source" | "$@"' + (' > "$target"' if kept else " | cat > /dev/null")

    def run(turn: Turn) -> Sample:
        own = turn.bench.programs / program
        words = (turn.file, turn.output, own if own.exists() else program, *arguments)
        return Sample(timed(lambda: turn.call("bash", "-o", "pipefail", "-c", line, "-", *words))[0])

    return run


def local_script(turn: Turn) -> Sample:
    words = (turn.bench.programs / "streaming_word_count", "--run", "local", turn.file, "-", "--threads", turn.threads)
    line = 'target=$1; shift; "$@" > "$target" && sync "$target"'
    return Sample(timed(lambda: turn.call("bash", "-c", line, "-", turn.output, *words))[0])


def serial_part(job: str) -> tuple[Side, Side]:
    """The time that a job would take on any number of cores, and on one. A single run gives both."""
    known: dict[object, list[str]] = {}

    def seconds(turn: Turn) -> list[str]:
        if (key := (turn.file, turn.prefix)) not in known:
            known[key] = turn.call(turn.bench.programs / "serial_share", job, turn.file).split()
        return known[key]

    return lambda turn: Sample(float(seconds(turn)[0])), lambda turn: Sample(float(seconds(turn)[1]))


def compile_program(turn: Turn) -> Sample:
    includes = [f"-I{BENCH.parent / folder}" for folder in ("include", "matrix/include")]
    with tempfile.NamedTemporaryFile() as built:
        words = ("g++", "-std=c++23", "-O2", *includes, "-c", BENCH / "ten_operators.cpp", "-o", built.name)
        return Sample(timed(lambda: turn.call(*words))[0])

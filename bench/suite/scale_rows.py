"""The rows on many cores, past memory and on Spark. They mean nothing on shrunken inputs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from peers.measuring import Sample
from suite import checks, spark
from suite.inputs import Generated
from suite.matrix_rows import FACTOR, GRAPH, NAMED, WEIGHTED
from suite.pipe_rows import DISTINCT_WORDS, PROSE, SIDES
from suite.results import Target
from suite.row import Row
from suite.sides import Side, Turn, api, command, peer, serial_part

TWO_GIGABYTES = Generated("R-MAT", 1 << 26, "long")
COMMANDS = ("pagerank", "normalize", "transpose", "components")
Check = Callable[[Path], list[float]]


def job(name: str, mebibytes: int = 0) -> Side:
    """A command, or a work of the pipe API."""
    limit = [f"{mebibytes}M"] * (mebibytes > 0)
    if name.startswith("pipe-"):
        return api(name, *limit)
    return command(name, *["FILE"] * (2 if name == "multiply" else 1), *(f"--memory={each}" for each in limit))


def check_for(name: str) -> Check:
    return checks.of_fields if name.startswith(("pipe-", "pagerank")) else checks.of_bytes


def in_a_quarter(name: str, limited: Callable[[str, int], Side]) -> Side:
    """Of the peak memory that Trivet takes without a limit."""
    wanted: dict[Path, float] = {}

    def run(turn: Turn) -> Sample:
        if turn.file not in wanted:
            wanted[turn.file] = job(name)(turn).memory
            turn.output.unlink()
        return limited(name, max(round(wanted[turn.file] / 4 / 2**20), 16))(turn)

    return run


def in_duckdb(name: str, mebibytes: int) -> Side:
    return peer("duckdb", name.removeprefix("pipe-"), mebibytes)


def core_rows() -> Iterator[Row]:
    """The most that a job can gain from cores. A serial share of 3% allows 33x."""
    for name, work, given in (
        ("pagerank, integer keys", "pagerank", GRAPH),
        ("pagerank, string keys", "pagerank", NAMED),
        ("transpose", "transpose", WEIGHTED),
        ("A * A", "square", FACTOR),
        ("triangles", "triangles", GRAPH.shrunk(1)),
        ("word count", "words", PROSE),
        ("sum by key", "sum", SIDES["distinct strings"]),
        ("join", "join", SIDES["distinct strings"]),
    ):
        chain, whole = serial_part(work)
        yield Row("many cores", name, "", given, chain, {"one core": whole}, Target(100 / 3), tolerance=None)


def rows() -> Iterator[Row]:
    def row(name: str, case: str, given: Generated, ours: Side, others: dict[str, Side], target: Target) -> Row:
        return Row("past memory", name.removeprefix("pipe-"), case, given, ours, others, target, check_for(name))

    yield from core_rows()
    large = dict.fromkeys((*COMMANDS, "pipe-words"), TWO_GIGABYTES) | {"multiply": Generated("wide", 5_125_000)}
    for name, given in large.items():
        yield row(name, "in 256M", given, job(name, 256), {"in memory": job(name)}, Target(320e6, "B"))
    records = dict.fromkeys(("pipe-sum", "pipe-join", "pipe-sort"), SIDES["distinct strings"])
    for name, given in (dict.fromkeys(COMMANDS, NAMED) | {"pipe-words": DISTINCT_WORDS} | records).items():
        ours = in_a_quarter(name, job)
        yield row(name, "in a quarter", given, ours, {"in memory": job(name)}, Target(1 / 3))
        if name.startswith("pipe-"):
            yield row(name, "both in a quarter", given, ours, {"DuckDB": in_a_quarter(name, in_duckdb)}, Target(2))

    others = {"Spark SQL": spark.own("square", spark.CLUSTER)}
    square = Row("on Spark", "A * A", "on a cluster", FACTOR, spark.trivet("square"), others, Target(10))
    yield square
    # GraphX lets the rank of dead ends leak and rescales at the end, so the two agree only in the limit.
    others = {"GraphX": spark.own("pagerank", spark.CLUSTER)}
    ours = spark.trivet("pagerank")
    yield replace(
        square, work="20 steps of PageRank", input=GRAPH, trivet=ours, peers=others, target=Target(3), tolerance=1e-2
    )
    for work, given in (("words", PROSE), ("join", SIDES["distinct strings"]), ("distinct", SIDES["distinct strings"])):
        yield Row(
            "on Spark",
            work,
            "Spark alone, local",
            given,
            spark.counted(work),
            {"Spark SQL": spark.own(work)},
            Target(10),
        )

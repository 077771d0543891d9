"""The rows past memory and on Spark."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from sides import (
    HERE,
    Bench,
    Row,
    Sample,
    Side,
    checksum_of,
    pipe_job,
    pipe_peer,
    summary_of_file,
    summary_of_records,
    whole_process,
)

MASTER = "local-cluster[2,1,3072]"
SETTINGS = ("spark.executor.memory=3g", "spark.sql.shuffle.partitions=8")


def command(name: str, memory: str = "") -> Side:
    operands = 2 if name == "multiply" else 1
    return whole_process(lambda file: [name, *[file] * operands, *(["--memory", memory] if memory else [])])


def in_a_quarter(unlimited: Side, limited: Callable[[str], Side]) -> Side:
    """Of the peak memory that Trivet takes without a limit."""
    wanted: dict[Path, float] = {}

    def run(bench: Bench, file: Path) -> Sample:
        if file not in wanted:
            wanted[file] = unlimited(bench, file).memory
        return limited(f"{wanted[file] / 4 / 2**20:.0f}M")(bench, file)

    return run


def command_in_a_quarter(name: str, file: str) -> Row:
    limited = in_a_quarter(command(name), lambda memory: command(name, memory))
    return Row(f"a quarter of the memory: {name}", file, limited, {"in memory": command(name)}, 1 / 3, True)


def pipe_in_a_quarter(name: str, file: str, work: str) -> list[Row]:
    limited = in_a_quarter(pipe_job(work), lambda memory: pipe_job(work, memory))
    duckdb = in_a_quarter(pipe_job(work), lambda memory: pipe_peer("duckdb", work, memory))
    return [
        Row(
            f"a quarter of the memory: {name}",
            file,
            limited,
            {"in memory": pipe_job(work)},
            1 / 3,
            True,
            summary=summary_of_records,
        ),
        Row(
            f"a quarter of the memory, DuckDB too: {name}",
            file,
            limited,
            {"DuckDB": duckdb},
            2,
            True,
            summary=summary_of_records,
        ),
    ]


def on_spark(work: str, is_peer: bool) -> Side:
    """Executors leave their logs in Spark's home, so it is a scratch one."""

    def run(bench: Bench, file: Path) -> Sample:
        with tempfile.TemporaryDirectory() as home:
            for name in ("bin", "jars"):
                (Path(home) / name).symlink_to(Path(os.environ["SPARK_HOME"]) / name)
            env = os.environ | {"SPARK_HOME": home, "SPARK_LOCAL_IP": "127.0.0.1", "WORK": work, "INPUT": str(file)}
            words = [
                str(bench.build / "bin/spark_side"),
                "--work",
                work,
                "--input",
                str(file),
                "--spark",
                MASTER,
                "--spark-conf",
                *SETTINGS,
            ]
            if is_peer:
                settings = (
                    *SETTINGS,
                    "spark.ui.enabled=false",
                    "spark.driver.host=127.0.0.1",
                    "spark.serializer=org.apache.spark.serializer.KryoSerializer",
                )
                words = [
                    f"{home}/bin/spark-shell",
                    "--master",
                    MASTER,
                    "-I",
                    str(HERE / "spark_peers.scala"),
                    *(word for setting in settings for word in ("--conf", setting)),
                ]
            printed = subprocess.run(
                words, env=env, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
            ).stdout
        seconds, answer = map(float, printed.split("result")[-1].split()[:2])
        return Sample(seconds, [answer])

    return run


SCALE_ROWS = [
    *(
        Row(
            f"--memory 256M: {name}",
            file,
            command(name, "256M"),
            {"in memory": command(name)},
            320e6,
            True,
            in_bytes=True,
            summary=checksum_of if name != "pagerank" else summary_of_file,
        )
        for name, file in {
            "pagerank": "large-graph",
            "normalize": "large-graph",
            "transpose": "large-graph",
            "components": "large-graph",
            "multiply": "wide-square",
        }.items()
    ),
    Row(
        "--memory 256M: word count",
        "large-graph",
        pipe_job("words", "256M"),
        {"in memory": pipe_job("words")},
        320e6,
        True,
        in_bytes=True,
        summary=summary_of_records,
    ),
    *(command_in_a_quarter(name, "named-graph") for name in ("pagerank", "normalize", "transpose", "components")),
    *pipe_in_a_quarter("word count", "distinct-words", "words"),
    *(
        row
        for work in ("sum", "join", "sort")
        for row in pipe_in_a_quarter(work, "distinct-strings.sides", f"{work}-strings")
    ),
    Row("Spark: A * A", "rmat", on_spark("square", False), {"Spark SQL": on_spark("square", True)}, 10),
    # GraphX lets the rank of dead ends leak and rescales at the end, so the two agree only in the limit.
    Row(
        "Spark: 20 steps of PageRank",
        "graph",
        on_spark("pagerank", False),
        {"GraphX": on_spark("pagerank", True)},
        3,
        tolerance=1e-2,
    ),
]

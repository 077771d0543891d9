"""Sides that run on Spark, on loopback. Starting Spark is not timed."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from peers.measuring import Sample
from suite import checks
from suite.sides import BENCH, Missing, Side, Turn, api

CLUSTER = "local-cluster[2,1,3072]"
SETTINGS = ("spark.executor.memory=3g", "spark.sql.shuffle.partitions=8")
PEER_SETTINGS = (
    "spark.ui.enabled=false",
    "spark.driver.host=127.0.0.1",
    "spark.driver.memory=4g",
    "spark.serializer=org.apache.spark.serializer.KryoSerializer",
)


def in_scratch_home(work: str, command: Callable[[Turn, str], list[object]]) -> Side:
    """Executors leave their logs in Spark's home."""

    def run(turn: Turn) -> Sample:
        if "SPARK_HOME" not in os.environ:
            raise Missing("SPARK_HOME is not set")
        with tempfile.TemporaryDirectory() as home:
            for name in ("bin", "jars"):
                (Path(home) / name).symlink_to(Path(os.environ["SPARK_HOME"]) / name)
            own = {"SPARK_HOME": home, "SPARK_LOCAL_IP": "127.0.0.1", "WORK": work, "INPUT": str(turn.file)}
            printed = turn.call(*command(turn, home), env=os.environ | own, cwd=home)
        seconds, answer = map(float, printed.split("result")[-1].split()[:2])
        return Sample(seconds, 0, [answer])

    return run


def trivet(work: str) -> Side:
    options = ("--work", work, "--spark", CLUSTER, "--spark-conf", *SETTINGS)
    return in_scratch_home(work, lambda turn, _: [turn.bench.programs / "spark_side", "--input", turn.file, *options])


def own(work: str, master: str = "") -> Side:
    """Spark's own way, by default in local mode."""
    options = [word for setting in SETTINGS + PEER_SETTINGS for word in ("--conf", setting)]
    options += ["-I", str(BENCH / "peers/with_spark.scala")]
    return in_scratch_home(
        work, lambda turn, home: [f"{home}/bin/spark-shell", "--master", master or f"local[{turn.threads}]", *options]
    )


def counted(work: str) -> Side:
    """Trivet on one machine. It writes its result, of which Spark only counts the lines."""
    return lambda turn: api(f"pipe-{work}")(turn).checked_by(checks.of_fields(turn.output)[:1])

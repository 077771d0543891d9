"""Jobs on real Spark, with two executor processes on loopback. SPARK_HOME names it. Each start takes some seconds, so
each test checks several things."""

import os
import random
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "programs"))

from streaming_test import counts_of, random_text
from support import BIN, ProgramTest, table

SPARK = ("--spark", "local-cluster[2,1,1024]")
FORMULAS = """
save(A * A', "product.h5ad")
save(top(normalize(A * A' + A), 3), "top.tsv")
sum((A * A) .* A)
save(components(A), "components.tsv")
save(bfs(A, "n1"), "bfs.tsv")
save(pagerank(K), "ranks.tsv")
"""


def processes_in(folder):
    """Those whose command line names it."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if os.fsencode(folder) in path.read_bytes():
                found.append(path)
        except OSError:
            continue
    return found


class SparkTest(ProgramTest):
    def setUp(self):
        super().setUp()
        home, self.temp = self.folder / "spark", self.folder / "temp"  # executors leave their logs in the home
        for folder in (home, self.temp):
            folder.mkdir()
        for name in ("bin", "jars"):
            (home / name).symlink_to(Path(os.environ["SPARK_HOME"]) / name)
        self.env = {"SPARK_HOME": str(home), "TMPDIR": str(self.temp)}

    def tearDown(self):
        deadline = time.monotonic() + 60
        while processes_in(self.folder) and time.monotonic() < deadline:
            time.sleep(0.2)
        self.assertEqual(processes_in(self.folder), [])
        self.assertEqual(list(self.temp.iterdir()), [])

    def test_formulas_and_algorithms_give_the_local_result(self):
        generator = random.Random(2)
        self.file("a.tsv", "".join(f"n{generator.randrange(900)}\tn{generator.randrange(900)}\n" for _ in range(9000)))
        self.file("k.tsv", "a\tb\nb\ta\n")
        results = []
        for options in ((), SPARK):
            env = self.env | {"TRIVET_TEST_PARTITIONS": "4"}
            printed = self.trivet("shell", "A=a.tsv", "K=k.tsv", *options, stdin=FORMULAS.encode(), env=env).stdout
            files = [self.content(f"{name}.tsv") for name in ("top", "components", "bfs", "ranks")]
            results.append([printed, *files, self.trivet("convert", "product.h5ad").stdout])
            for path in self.folder.glob("[tcbrp]*.*"):
                path.unlink()
        self.assertTrue(results[0] == results[1])
        self.assertGreater(len(table(results[1][-1])), 50000)

    def test_tasks_write_the_parts_from_standard_input(self):
        text = random_text(150000)
        self.program(
            "streaming_word_count", "--run", "local", "-", "it's out", *SPARK, stdin=text.encode(), env=self.env
        )
        mark, *parts = sorted((self.folder / "it's out").iterdir())
        self.assertEqual(mark.name, "_SUCCESS")
        self.assertTrue("".join(part.read_text() for part in parts) == counts_of(text))

    def test_faults(self):
        self.file("out.tsv", "old")
        jobs = ("results", "survive", "loop", "errors", "differ")
        env = self.env | {"TRIVET_TEST_PARTITIONS": "3"}
        done = self.program("replayed_jobs", "--job", *jobs, *SPARK, env=env, status=1)
        self.assertEqual(
            done.stdout.splitlines(),
            ["0 132537 1", "1 71931 1", "21 6", "91", "no fives", "the process of a task ended with status 137"],
        )
        self.assertRegex(done.stderr, r"^replayed_jobs: .*replayed_jobs.cpp:\d+: .*differs on replay")
        self.assertEqual(
            sorted(path.name for path in self.folder.glob("killed-*")),
            ["killed-executor", "killed-task", "killed-writer"],
        )
        self.assertEqual(
            "".join(path.read_text() for path in sorted(self.folder.glob("parts/*"))), "1\n2\n3\n4\n5\n6\n"
        )
        self.assertEqual(self.content("out.tsv"), "old")

    def test_a_killed_program_leaves_nothing_behind(self):
        with subprocess.Popen(
            [BIN / "replayed_jobs", "--job", "hang", *SPARK], cwd=self.folder, env=os.environ | self.env
        ) as job:
            while not (self.folder / "hanging").exists():
                self.assertIsNone(job.poll())
                time.sleep(0.2)
            job.send_signal(signal.SIGKILL)

    def test_a_spark_that_does_not_start_says_why(self):
        self.assert_fails(
            ["transpose", self.file("a.tsv", "a\tb\n"), "--spark", "localish"], "Could not parse", env=self.env
        )


if __name__ == "__main__":
    unittest.main()

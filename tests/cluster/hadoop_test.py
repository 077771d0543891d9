"""--run hadoop, with Bridge.java for the streaming jar. SPARK_HOME names the folder whose jars hold Hadoop."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "programs"))

from streaming_test import counts_of, random_text, random_visits
from support import ROOT, ProgramTest


class HadoopTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        jars = f"{os.environ['SPARK_HOME']}/jars/*"
        subprocess.run(
            ["javac", "-proc:none", "-cp", jars, "-d", home, Path(__file__).with_name("Bridge.java")], check=True
        )
        (home / "bin").mkdir()
        (home / "bin/mapred").write_text(
            f'#!/bin/sh\nexec java -XX:TieredStopAtLevel=1 -cp "{jars}:{home}" Bridge "$@"\n'
        )
        (home / "bin/mapred").chmod(0o755)
        cls.env = {"HADOOP_HOME": str(home)}

    def parts(self, count):
        self.assertTrue((self.folder / "out/_SUCCESS").exists())
        parts = [path.read_text() for path in sorted((self.folder / "out").glob("part-*"))]
        self.assertEqual([bool(part) for part in parts], [True] * count)
        return parts

    def merged(self, count):
        return "".join(sorted("".join(self.parts(count)).splitlines(keepends=True), key=str.encode))

    def test_word_count_with_a_combiner_that_runs_again_and_again(self):
        text = random_text(60000)
        arguments = ("--run", "hadoop", self.file("in.txt", text), "out", "--reduce-tasks", 3)
        done = self.program(
            "streaming_word_count", *arguments, "--hadoop-conf", "mapreduce.task.io.sort.mb=1", env=self.env
        )
        self.assertEqual(self.merged(3), counts_of(text))
        combined = int(re.search(r"\(Combine input records\)\((\d+)\)", done.stdout)[1])
        self.assertGreater(combined, len(text.split()))

    def test_a_secondary_sort(self):
        lines, trails = random_visits(5000)
        self.program(
            "scripts",
            "--job",
            "trail",
            "--run",
            "hadoop",
            self.file("in.tsv", lines),
            "out",
            "--reduce-tasks",
            2,
            env=self.env,
        )
        self.assertEqual(self.merged(2), trails)

    def test_a_job_with_no_reducer_and_its_counters(self):
        log = self.file("access.log", (ROOT / "examples/data/access.log").read_text().replace("/docs/", "/é$/"))
        done = self.program("parse_log", "--run", "hadoop", log, "out", "--under", "/é$/", env=self.env)
        self.assertEqual(self.parts(1), ["192.0.2.7\t/é$/start\t200\n192.0.2.9\t/é$/gone\t404\n"])
        self.assertIn("(bad records)(1)", done.stdout)


if __name__ == "__main__":
    unittest.main()

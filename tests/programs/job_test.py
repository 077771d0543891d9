"""Programs on run_job, also with each task in a process of its own."""

import json
import random
import unittest

from support import ROOT, ProgramTest, table

PROCESSES = {"TRIVET_TEST_BACKEND": "processes", "TRIVET_TEST_PARTITIONS": "3"}


class JobTest(ProgramTest):
    def replayed(self, job, **options):
        return self.program("replayed_jobs", "--job", job, env=PROCESSES, **options)

    def test_each_task_has_its_own_process(self):
        self.assertEqual(self.replayed("processes").stdout, "3 0\n")

    def test_replay_rebuilds_what_earlier_runs_gave(self):
        self.assertEqual(self.replayed("results").stdout, "0 132537 1\n1 71931 1\n")

    def test_a_plan_that_differs_on_replay_names_its_line(self):
        source = (ROOT / "tests/programs/replayed_jobs.cpp").read_text().splitlines()
        line = next(number for number, text in enumerate(source, 1) if "in_the_driver =" in text)
        self.assertRegex(self.replayed("differ", status=1).stderr, rf"replayed_jobs.cpp:{line}: .*differs on replay")

    def test_a_failed_task_fails_the_job_and_loses_nothing(self):
        self.file("out.tsv", "old")
        self.assertEqual(self.replayed("throw", status=1).stderr, "replayed_jobs: no fives\n")
        self.assertIn("the process of task 2", self.replayed("die", status=1).stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["out.tsv"])
        self.assertEqual(self.content("out.tsv"), "old")

    def test_a_users_pagerank_loop_is_right_on_a_grid_of_processes(self):
        generator = random.Random(1)
        edges = [(f"n{generator.randrange(40)}", f"n{generator.randrange(50)}") for _ in range(300)]
        self.file("graph.tsv", "".join(f"{source}\t{target}\n" for source, target in edges))
        nodes = {node for edge in edges for node in edge}
        steps = 6
        rank = dict.fromkeys(nodes, 1 / len(nodes))
        for _ in range(steps):
            moved = dict.fromkeys(nodes, 0.15 / len(nodes))
            for source, target in edges:
                moved[target] += 0.85 * rank[source] / sum(other == source for other, _ in edges)
            rank = moved
        expected = {
            node: rank[node] / sum(rank.values()) for node in sorted(nodes, key=lambda node: (-rank[node], node))
        }

        arguments = ("--input", "graph.tsv", "--output", "-", "--stats", "stats.json")
        done = self.program(
            "pagerank_loop", *arguments, "--steps", steps, env=PROCESSES | {"TRIVET_TEST_PARTITIONS": "16"}
        )
        self.assert_scores(done.stdout, expected, 1e-14)
        self.assertGreater(json.loads(self.content("stats.json"))["tasks"], steps * 16)
        built_in = {node: float(score) for node, score in table(self.trivet("pagerank", "graph.tsv").stdout)}
        self.assert_scores(self.program("pagerank_loop", *arguments).stdout, built_in)

    def test_spark_that_is_missing_is_named(self):
        done = self.program("word_count", "--spark", "local", env={"SPARK_HOME": "", "PATH": "/nowhere"}, status=1)
        self.assertIn("pip install pyspark", done.stderr)

    def test_word_count(self):
        text = "The cat, the HAT.\r\n\nÉté — the end"
        expected = "cat\t1\nend\t1\nhat\t1\nthe\t3\nété\t1\n"
        for env in ({}, PROCESSES):
            self.program(
                "word_count", "--input", self.file("in.txt", text), "--output=out.tsv", "--threads", 7, env=env
            )
            self.assertEqual(self.content("out.tsv"), expected)
            self.assertEqual(
                self.program("word_count", "--input", "-", "--output", "-", stdin=text.encode(), env=env).stdout,
                expected,
            )

    def test_the_options_of_every_job(self):
        arguments = ("--input", self.file("in.txt", "word"), "--output", "out.tsv")
        self.assertIn("group by key", self.program("word_count", *arguments, "--explain").stdout)
        self.assertFalse((self.folder / "out.tsv").exists())
        self.assertIn("--memory", self.program("word_count", "--help").stdout)
        self.assertIn("--input is required", self.program("word_count", status=2).stderr)
        self.assertIn("whole number", self.program("word_count", *arguments, "--threads", "many", status=2).stderr)
        self.assertIn("--thread was not used", self.program("word_count", *arguments, "--thread", 2).stderr)


if __name__ == "__main__":
    unittest.main()

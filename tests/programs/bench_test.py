"""The benchmark suite on tiny inputs, in a Python that lacks most peers. No test here looks at a time."""

import json
import subprocess
import sys
import unittest

from support import BIN, ROOT, ProgramTest


class BenchTest(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "bin").mkdir()
        for program in BIN.iterdir():
            (self.folder / "bin" / program.name).symlink_to(program)

    def bench(self, *arguments, status=0):
        command = [sys.executable, "-B", ROOT / "bench/run.py", "--build", self.folder, "--quick", "--shrink", "14"]
        done = subprocess.run([*command, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def results(self):
        return json.loads(self.content("results/results.json"))["results"]

    def test_answers_agree_and_a_missing_peer_is_named(self):
        printed = self.bench("main:", "operations: A", "HDF5", "join, few", "matrix commands: convert")
        self.assertIn("MKL: missing", printed)
        self.assertNotIn("failed", printed)
        self.assertTrue(all(row["sides"]["Trivet"]["seconds"] for row in self.results()))
        self.assertIn("| load text, integer keys |", self.content("results/tables.md"))
        self.assertIn("operations: A + B", self.content("results/chart.svg"))

    def test_a_wrong_answer_has_no_time(self):
        (self.folder / "bin/trivet_bench").unlink()
        self.file("bin/trivet_bench", f'#!/bin/sh\nshift\nexec "{BIN}/trivet_bench" scale-rows "$@"\n')
        (self.folder / "bin/trivet_bench").chmod(0o755)
        self.assertIn("SciPy: failed: its answer is", self.bench("3 * A, small", status=1))
        self.assertEqual(self.results()[0]["sides"]["SciPy"]["seconds"], [])

    def test_a_users_matrix(self):
        self.file("own.csv", 'id,from,to\n1,"Lee, A",bo\n2,bo,007\n3,007,"Lee, A"\n4,bo,7\n')
        self.bench("--input", "own.csv", "--read=--fields from,to", "own keys", "A * A,", "components")
        self.assertEqual({row["input"] for row in self.results()}, {"own.csv-text", "own.csv-index"})
        self.assertIn("own.csv:2", self.bench("--input", "own.csv", "load", status=1))

    def test_a_miss_near_its_floor_is_marked_and_the_floor_is_no_peer(self):
        def row(work, floor):
            sides = {"Trivet": {"seconds": [3]}, "SciPy": {"seconds": [4.5]}, "the floor": {"seconds": [floor]}}
            target = {"amount": 2, "unit": "x"}
            return {
                "group": "g",
                "work": work,
                "case": "",
                "input": "i",
                "threads": 2,
                "target": target,
                "sides": sides,
            }

        saved = self.file("run.json", json.dumps({"format": 1, "about": {}, "results": [row("a", 2.5), row("b", 1)]}))
        self.assertIn("MISSED, 3.00x its floor", self.bench("--show", saved))
        self.assertIn("| a | **1.50x**† | 2.00x | SciPy |\n| b | **1.50x** |", self.content("results/tables.md"))

    def test_a_profile_has_only_the_timed_part_under_short_names(self):
        sys.path.append(str(ROOT / "bench"))
        from suite.profiles import name_of, shares

        loop = "trivet::detail::FunctionRef<void (unsigned long)>::FunctionRef<trivet::detail::dot_rows<double>(int)>"
        samples = [
            (1.0, "parse", "trivet"),
            *[(2.5, loop, "/bin/trivet")] * 3,
            (3.0, "clear_page_erms", "[kernel.kallsyms]"),
        ]
        printed = "".join(f" {time}:  4f0a {symbol} ({library})\n" for time, symbol, library in samples)
        self.assertEqual(shares(printed, 2, 3), [("`dot_rows`", 0.75), ("new pages", 0.25)])
        for symbol in ("_ZN6trivet6detail5TextsINSt7__cxx11", "trivet::detail::Texts.isra.0"):
            self.assertEqual(name_of(symbol, "trivet"), "`Texts`")

    def test_the_serial_part_of_a_job_is_a_part(self):
        edges = self.file("edges.tsv", "".join(f"{i % 70001}\t{i % 997}\n" for i in range(200000)))
        chain, whole = map(float, self.program("serial_share", "transpose", edges).stdout.split())
        self.assertTrue(0 < chain < whole)

    def test_a_regression_is_flagged_but_a_slower_machine_is_not(self):
        def run(name, trivet, peer, memory=1e8):
            sides = {"Trivet": {"seconds": [trivet], "memory": memory}, "SciPy": {"seconds": [peer]}}
            row = {"group": "g", "work": "w", "case": "", "input": "i", "threads": 2, "target": None, "sides": sides}
            return self.file(name, json.dumps({"format": 1, "about": {}, "results": [row]}))

        old = ("--compare", run("old.json", 1, 4))
        self.assertIn("g: w: 1 s became 2 s", self.bench("--show", run("new.json", 2, 4), *old, status=1))
        self.assertIn("became 300 MB", self.bench("--show", run("new.json", 1, 4, 3e8), *old, status=1))
        self.assertIn("0 regressed", self.bench("--show", run("new.json", 2, 8), *old))
        self.assertIn("cannot read results", self.bench("--compare", self.file("bad.json", "[]"), status=1))


if __name__ == "__main__":
    unittest.main()

import gzip
import json
import resource
import signal
import unittest

from support import ProgramTest, table


class CommandTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.file("a.tsv", "x\tk\t2\nx\tm\t-6\n10\tk\t1\n9\tm\t0.5\n")
        self.file("b.tsv", "k\tp\t3\nm\tp\t1\nm\tq\t4\nother\tq\t1\n")
        self.file("graph.tsv", "a\tb\na\tc\nb\tc\n")

    def test_multiply(self):
        self.assert_lines(self.trivet("multiply", "a.tsv", "b.tsv"), "9 p 0.5 / 9 q 2 / 10 p 3 / x q -24")
        self.assert_lines(self.trivet("multiply", "a.tsv", "b.tsv", "--top", 1), "9 q 2 / 10 p 3 / x q -24")
        self.assert_lines(
            self.trivet("convert", "a.tsv", "--top", 1, "--semiring", "min-plus"), "9 m 0.5 / 10 k 1 / x m -6"
        )
        for semiring, expected in {
            "min-plus": "9 p 1.5 / 9 q 4.5 / 10 p 4 / x p -5 / x q -2",
            "max-times": "9 p 0.5 / 9 q 2 / 10 p 3 / x p 6 / x q -24",
            "or-and": "9 p 1 / 9 q 1 / 10 p 1 / x p 1 / x q 1",
        }.items():
            self.assert_lines(self.trivet("multiply", "a.tsv", "b.tsv", f"--semiring={semiring}"), expected)

    def test_transpose_and_normalize(self):
        self.assert_lines(self.trivet("transpose", "a.tsv"), "k 10 1 / k x 2 / m 9 0.5 / m x -6")
        self.assert_lines(self.trivet("normalize", "a.tsv"), "9 m 1 / 10 k 1 / x k 0.25 / x m -0.75")
        self.assert_lines(
            self.trivet("normalize", "a.tsv", "--norm", "l0", "--by", "cols"), "9 m 0.25 / 10 k 0.5 / x k 1 / x m -3"
        )

    def test_reading_options(self):
        self.file("edges.tsv", "a\tb\t2\nb\ta\t5\na\tb\t1\nb\tc\t0\n")
        self.assert_lines(self.trivet("convert", "edges.tsv", "--binary"), "a b 1 / b a 1 / b c 1")
        self.assert_lines(self.trivet("convert", "edges.tsv", "--repeats", "last", "--transpose"), "a b 5 / b a 1")
        self.assert_lines(self.trivet("convert", "edges.tsv", "--undirected"), "a b 5 / b a 5")
        self.assert_lines(
            self.trivet("convert", "edges.tsv", "--undirected", "--semiring", "min-plus"),
            "a b 1 / b a 1 / b c 0 / c b 0",
        )
        self.assert_fails(
            ["convert", "edges.tsv", "--repeats", "error"], 'edges.tsv:3: "a", "b" is listed a second time'
        )

    def test_every_format_reads_back(self):
        expected = self.trivet("convert", "a.tsv").stdout
        for name in ("out.tsv", "out.tsv.gz", "out.h5ad", "out.h5"):
            header = ["--write-header"] if ".tsv" in name else []
            self.assertEqual(self.trivet("convert", "a.tsv", "-o", name, *header).stdout, "")
            self.assertEqual(self.trivet("convert", name).stdout, expected)
        self.assertEqual(
            gzip.decompress((self.folder / "out.tsv.gz").read_bytes()).decode(), "row\tcol\tvalue\n" + expected
        )

    def test_a_native_file_keeps_its_semiring(self):
        self.trivet(
            "convert", self.file("zero.tsv", "a\tb\t0\nb\tc\t2\n"), "--semiring", "min-plus", "-o", "lengths.h5ad"
        )
        self.assert_lines(self.trivet("multiply", "lengths.h5ad", "lengths.h5ad"), "a c 2")
        self.trivet("convert", "a.tsv", "-o", "plain.h5ad")
        self.assert_fails(["multiply", "lengths.h5ad", "plain.h5ad"], "--semiring")

    def test_standard_input(self):
        edges = b"a\tb\nb\tc\n"
        self.assert_lines(self.trivet("multiply", "-", "-", stdin=edges), "a c 1")
        self.assert_lines(self.trivet("transpose", "-", stdin=gzip.compress(edges)), "b a 1 / c b 1")
        self.trivet("convert", "-", "--semiring", "min-plus", "-o", "zero.h5ad", stdin=b"a\tb\t0\n")
        self.assert_lines(self.trivet("convert", "-", stdin=(self.folder / "zero.h5ad").read_bytes()), "a b 0")

    def test_pagerank(self):
        self.assert_scores(
            self.trivet("pagerank", "graph.tsv").stdout, {"c": 0.5208694, "b": 0.2815510, "a": 0.1975796}, 1e-7
        )
        done = self.trivet("pagerank", "graph.tsv", "--seeds", "b", "--damping", 0.5, "--steps", 1, "--write-header")
        self.assert_lines(done, "node score / b 0.5 / c 0.5 / a 0")
        self.assert_lines(
            self.trivet("pagerank", "graph.tsv", "--nodes", self.file("n", "a b, c\nb\n"), "--steps", 0, "--top", 2),
            "a 0.25 / a b, c 0.25",
        )
        self.assert_fails(["pagerank", "graph.tsv", "--seeds", "a", "z"], 'the seed "z"')
        self.assert_fails(["pagerank", "a.tsv"], 'from "x" to "m"', "--binary")

    def test_a_result_that_did_not_converge_is_written_with_status_3(self):
        done = self.trivet("pagerank", "graph.tsv", "--max-steps", 2, "--quiet", status=3)
        self.assertEqual(len(table(done.stdout)), 3)
        self.assertIn("--max-steps", done.stderr)

    def test_no_entries(self):
        for content in ("", "user,item,rating\n"):
            done = self.trivet("pagerank", self.file("empty.csv", content))
            self.assertEqual(done.stdout, "")
            self.assertIn("no entries", done.stderr)

    def test_an_old_output_stays_whole(self):
        def small_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

        self.file("bad.tsv", "a\tb\t1\na\tb\tx\n")
        self.file("large.tsv", "".join(f"{i}\t{i}\n" for i in range(3000)))
        for name in ("out.tsv", "out.h5ad"):
            self.file(name, "old")
            before = sorted(self.folder.iterdir())
            self.assert_fails(["convert", "bad.tsv", "-o", name], "bad.tsv:2")
            self.assert_fails(["convert", "large.tsv", "-o", name], "cannot write", preexec_fn=small_disk)
            self.assertEqual(self.content(name), "old")
            self.assertEqual(sorted(self.folder.iterdir()), before)

    def test_a_descriptor_is_written_and_not_replaced(self):
        with open(self.folder / self.file("log", "old\n"), "a") as log:
            self.trivet("convert", "graph.tsv", "--top", 1, "-o", f"/dev/fd/{log.fileno()}", pass_fds=[log.fileno()])
        self.assertEqual(self.content("log"), "old\na\tb\t1\nb\tc\t1\n")

    def test_a_seed_in_brackets_is_a_key(self):
        done = self.trivet("pagerank", self.file("in", "[a]\ta\n"), "--seeds", "[a]", "--steps", 0)
        self.assert_lines(done, "[a] 1 / a 0")

    def test_an_output_may_be_the_input(self):
        self.trivet("transpose", "graph.tsv", "-o", "graph.tsv")
        self.assertEqual(self.content("graph.tsv"), "b\ta\t1\nc\ta\t1\nc\tb\t1\n")

    def test_explain_and_stats(self):
        plan = self.trivet("multiply", "a.tsv", "b.tsv", "--explain", "-o", "out.tsv").stdout
        self.assertIn("join on the inner band", plan)
        self.assertIn("group by output cell", plan)
        self.assertIn("join on the inner band", self.trivet("pagerank", "graph.tsv", "--explain").stdout)
        self.assertFalse((self.folder / "out.tsv").exists())
        self.assertEqual(self.trivet("convert", "a.tsv", "--stats", "stats.json", "--threads", 7, "--quiet").stderr, "")
        stats = json.loads(self.content("stats.json"))
        self.assertEqual(stats["threads"], 7)
        self.assertLessEqual({"seconds", "peak_memory_bytes", "bytes_spilled"}, stats.keys())

    def test_help_and_wrong_usage(self):
        self.assertIn("pagerank", self.trivet("--help").stdout)
        self.assertIn("--damping", self.trivet("pagerank", "--help").stdout)
        self.assertRegex(self.trivet("--version").stdout, r"^trivet \d+\.\d+\.\d+\n$")
        for arguments in ([], ["rank"], ["multiply", "a.tsv"], ["convert", "a.tsv", "b.tsv"]):
            self.assert_fails(arguments, status=2)
        for option in (
            "--top=-1",
            "--threads=0",
            "--memory=lots",
            "--memory=256",
            "--damping=2",
            "--fields=1",
            "--nope",
        ):
            self.assert_fails(["pagerank", "graph.tsv", option], "trivet: ", status=2)
        self.assert_fails(["convert", "missing.tsv"], "missing.tsv: cannot open")
        self.assert_fails(["pagerank", "graph.tsv", "-o", "no/folder.tsv"], "no/folder.tsv: cannot create")


class StartTest(ProgramTest):
    def test_no_library_is_loaded_from_the_current_folder(self):
        self.file("libstdc++.so.6", "not a library")
        self.assertIn("trivet", self.trivet("--version").stdout)


if __name__ == "__main__":
    unittest.main()

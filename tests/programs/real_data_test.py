"""Public data sets, and files that other tools wrote. Skipped without TRIVET_TEST_DATA."""

import collections
import gzip
import os
import re
import sys
import unittest
from pathlib import Path

from support import ProgramTest, table

DATA = Path(os.environ.get("TRIVET_TEST_DATA", "")).resolve()
SKIPPED = 77


def entries(text):
    return [(row, col, float(value)) for row, col, value in table(text)]


class RealDataTest(ProgramTest):
    def test_pagerank(self):
        for arguments, expected in [
            ("wiki-vote/wiki-Vote.txt.gz", {"4037": 0.004607174, "15": 0.003679864, "6634": 0.003586852}),
            ("ca-grqc/ca-GrQc.txt.gz --undirected", {"14265": 0.001442759, "13801": 0.001340786, "13929": 0.001305406}),
            ("openflights/routes.dat.gz --fields 3,5", {"ATL": 0.009311677, "ORD": 0.005861372, "LAX": 0.005653630}),
            (
                "openflights/routes.dat.gz --fields 3,5 --binary",
                {"ATL": 0.004679753, "IST": 0.004412645, "ORD": 0.004291247},
            ),
            ("cora/cora.cites --transpose", {"15429": 0.025940513, "10177": 0.025160727, "35": 0.024971625}),
        ]:
            with self.subTest(arguments):
                name, *options = arguments.split()
                self.assert_scores(self.trivet("pagerank", DATA / name, "--top", 3, *options).stdout, expected)

    def test_graphalytics(self):
        for name, options in (("directed", []), ("undirected", ["--undirected"])):
            base = DATA / f"graphalytics/example-{name}"
            found = dict(
                table(
                    self.trivet(
                        "pagerank", f"{base}.e", "--nodes", f"{base}.v", "--binary", "--steps", 2, *options
                    ).stdout
                )
            )
            expected = dict(line.split() for line in Path(f"{base}-PR").read_text().splitlines())
            self.assertEqual(found.keys(), expected.keys())
            for node, score in expected.items():
                self.assertAlmostEqual(float(found[node]), float(score), delta=1e-12)

    def test_multiply(self):
        votes = DATA / "wiki-vote/wiki-Vote.txt.gz"
        values = [int(line.rpartition("\t")[2]) for line in self.trivet("multiply", votes, votes).stdout.splitlines()]
        self.assertEqual((len(values), sum(values)), (1831112, 4542805))

    def test_a_table_with_a_header(self):
        account = self.trivet("convert", DATA / "movielens-small/ratings.csv.gz", "-o", "ratings.h5ad").stderr
        self.assertIn("100836 entries in 610 rows and 9724 columns", account)

    def test_files_that_other_tools_wrote(self):
        answers = sorted((DATA / "formats").glob("*.expected.tsv*"))
        self.assertGreater(len(answers), 35)
        for answer in answers:
            name, _, dataset = answer.name.partition(".expected")[0].partition(".")
            (file,) = (path for path in answer.parent.glob(f"{name}.*") if ".expected" not in path.name)
            content = gzip.decompress(answer.read_bytes()) if answer.suffix == ".gz" else answer.read_bytes()
            with self.subTest(answer.name):
                found = self.trivet("convert", file, *(["--dataset", dataset] if dataset else [])).stdout
                self.assertEqual(entries(found), entries(content.decode()))
                if "dense" in name or "array" in name:
                    found = self.trivet(
                        "convert", file, "--binary", *(["--dataset", dataset] if dataset else [])
                    ).stdout
                    self.assertEqual(entries(found), [(row, col, 1) for row, col, _ in entries(content.decode())])

    def test_word_count(self):
        text = "".join(path.read_text() for path in sorted((DATA / "federalist").glob("fp*.txt")))
        expected = collections.Counter(re.sub(r"[^a-z0-9\s]", "", text.lower()).split())
        self.program("word_count", "--input", self.file("papers.txt", text), "--output", "counts.tsv")
        self.assertEqual(
            table(self.content("counts.tsv")), [[word, str(count)] for word, count in sorted(expected.items())]
        )


if __name__ == "__main__":
    if not os.environ.get("TRIVET_TEST_DATA"):
        sys.exit(SKIPPED)
    unittest.main()

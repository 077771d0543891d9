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

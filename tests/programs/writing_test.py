"""What Trivet writes, it reads back exactly and with no option."""

import csv
import io
import json
import math
import random
import re
import struct
import subprocess
import unittest

from support import ProgramTest, repeats

PIECES = [
    "a",
    "7",
    "007",
    "\t",
    ",",
    ";",
    "|",
    " ",
    '"',
    "\n",
    "\r",
    "#",
    "%",
    "=",
    "'",
    "-",
    "é",
    "\ufeff",
    "\\",
    "from",
]
WHOLE = [
    "source",
    "target",
    "id",
    "1",
    "2",
    "1.5",
    "sep=;",
    "%%MatrixMarket",
    "# note",
    "NA",
    "BZh9",
    "'=1",
    "row\\col",
]
KEY = r'(?:"((?:[^"]|"")*)"|([^\t]*))\t'


def random_matrix(seed):
    dice = random.Random(seed)

    def key():
        return dice.choice(WHOLE) if dice.random() < 0.4 else "".join(dice.choices(PIECES, k=dice.randint(1, 4)))

    def value():
        number = struct.unpack("d", dice.randbytes(8))[0]
        return dice.choice([1.0, -3.0, math.inf, 5e-324, 2.0**63, 1.0 if math.isnan(number) else number])

    return {(key(), key()): value() for _ in range(dice.choice([1, 1, 2, 3, 30]))}


def quoted(key):
    return '"' + key.replace('"', '""') + '"'


class WritingTest(ProgramTest):
    def entries(self, *arguments):
        records = re.findall(rf'{KEY}{KEY}"?([^"\n]*)"?\n', self.trivet("convert", *arguments).stdout)
        return {(a.replace('""', '"') + b, c.replace('""', '"') + d): float(value) for a, b, c, d, value in records}

    def test_any_keys_and_values_come_back(self):
        for seed in range(repeats(120)):
            matrix = random_matrix(seed)
            self.file("in", "".join(f"{quoted(r)}\t{quoted(c)}\t{v!r}\n" for (r, c), v in matrix.items()))
            for name, writing in [
                ("out.tsv", []),
                ("out.csv", []),
                ("out.mtx", []),
                ("wide.csv" if seed % 2 else "wide.tsv", ["--write-wide"]),
            ]:
                with self.subTest(json.dumps([seed, name, list(matrix)[:3]])):
                    self.trivet("convert", "in", "--separator", "tab", "--quote", "trust", "-o", name, *writing)
                    self.assertEqual(self.entries(name), matrix)

    def test_a_formula_stays_text_in_csv(self):
        keys = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=x"]
        self.file("in", "".join(f"{key}\t-5\t-2\n" for key in keys))
        self.trivet("convert", "in", "-o", "out.csv")
        cells = list(csv.reader(io.StringIO(self.content("out.csv"))))[-len(keys) :]
        self.assertEqual(cells, [["'" + key, "-5", "-2"] for key in sorted(keys)])
        self.assertEqual(self.entries("out.csv"), self.entries("in"))

    def test_compressed_outputs(self):
        content = "".join(f"{i}\t{i + 1}\t2\n" for i in range(100000))
        for name, tool in (("out.tsv.gz", "gzip"), ("out.tsv.zst", "zstd")):
            self.trivet("convert", self.file("in", content), "-o", name)
            self.assertEqual(subprocess.check_output([tool, "-dc", self.folder / name], text=True), content)
            packed = subprocess.check_output([tool, "-c", self.folder / "in"])
            self.assertEqual(self.trivet("convert", "-", stdin=packed).stdout, content)

    def test_each_form_of_matrix_market(self):
        for words, content, body in [
            ("coordinate integer general", "1 2 3\n", "1 2 1 / 1 2 3"),
            ("coordinate pattern symmetric", "1 2 1\n2 1 1\n", "2 2 1 / 2 1"),
            ("coordinate real skew-symmetric", "1 2 -0.5\n2 1 0.5\n", "2 2 1 / 2 1 0.5"),
            ("array real general", "1 2 3\n2 1 4\n", "2 2 / 0 / 4 / 3 / 0"),
            ("array real symmetric", "1 2 3\n2 1 3\n", "2 2 / 0 / 3 / 0"),
        ]:
            with self.subTest(words):
                self.trivet("convert", self.file("in", content), "-o", "out.mtx", "--mtx", words)
                banner, *lines = self.content("out.mtx").splitlines()
                self.assertEqual(banner, f"%%MatrixMarket matrix {words}")
                self.assertEqual(" / ".join(line for line in lines if line[0] != "%"), body)
                self.assertEqual(self.entries("out.mtx"), self.entries("in"))

    def test_matrix_market_adds_no_nodes(self):
        ring = [1, 2, *range(5, 400, 2), 1000]
        self.file("in", "".join(f"{a} {b}\n{b} {a}\n" for a, b in zip(ring, ring[1:] + ring[:1], strict=True)))
        for words in ("general", "symmetric"):
            self.trivet("convert", "in", "-o", "out.mtx", "--mtx", words)
            self.assertEqual(self.trivet("degree", "out.mtx").stdout, self.trivet("degree", "in").stdout)
        self.file("out.mtx", self.content("out.mtx").replace(" 3-4 ", " 4-3 "))
        self.assert_fails(["convert", "out.mtx"], "out.mtx:2: ", "damaged")

    def test_an_array_with_text_keys(self):
        self.trivet("convert", self.file("in", "a,b,1\nb,c,2\n"), "-o", "out.mtx", "--mtx", "array")
        self.assertEqual(self.entries("out.mtx"), self.entries("in"))

    def test_an_option_that_the_format_has_no_use_for_is_refused(self):
        self.file("in", "a,b,1\n")
        for name, option in (("o.mtx", "--write-header"), ("o.h5ad", "--write-header"), ("o.tsv.gz", "--no-compress")):
            self.assert_fails(["convert", "in", "-o", name, option], option, status=2)

    def test_a_form_that_would_lose_entries_is_refused(self):
        self.file("in", "1 2 0.5\n2 1 3\n")
        for words in ("symmetric", "skew-symmetric", "integer"):
            self.assert_fails(["convert", "in", "-o", "out.mtx", "--mtx", words], words)
            self.assertFalse((self.folder / "out.mtx").exists())


if __name__ == "__main__":
    unittest.main()

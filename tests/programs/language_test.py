"""trivet eval, info and spy."""

import re
import struct
import unittest
import zlib

from support import ROOT, ProgramTest

# Each function, with what it gives for the matrices of setUp.
RESULTS = {
    "transpose(B)": "b a 1 / c b 2",
    "diag(A)": "a 1 / b 3",
    "diag(v)": "a a 2 / c c -1",
    "trace(A * A')": "26",
    "propagate(A, v)": "a 2",
    "round(100 * cosine(A))": "a a 100 / a b 97 / b a 97 / b b 100",
    "cosine(B, A)": "a a 0.9701425001453319 / a b 1",
    "sum(A)": "8",
    "count(A)": "3",
    "max(v)": "2",
    "min(A)": "1",
    "max(A, 3 * B)": "a a 1 / a b 4 / b b 3 / b c 6",
    "min(A, A') + max(0, -1 * B)": "a a 1 / b b 3",
    "min(A, 2)": "a a 1 / a b 2 / b b 2",
    "norm(v, l1) + norm(v, inf)": "5",
    "row_sums(A)": "a 5 / b 3",
    "col_sums(A)": "a 1 / b 7",
    "row_sizes(A) + col_sizes(A)'": "a 3 / b 3",
    "row_max(A) - row_min(A)": "a 3",
    "col_max(A) - col_min(A)": "b 1",
    "col_norms(A)": "a 1 / b 5",
    "row_norms(A, max)": "a 4 / b 3",
    "row_means(A) + row_deviations(A)": "a 4 / b 3",
    "col_means(A) + col_deviations(A)": "a 1 / b 4",
    "normalize(A)": "a a 0.2 / a b 0.8 / b b 1",
    "normalize(v, max)": "a 1 / c -0.5",
    'normalize_rows(A, "l0") - normalize_cols(A, l2)': "a a -0.5 / a b 1.2 / b b 2.4",
    "center_rows(A) + center_cols(A)": "a a -1.5 / a b 2 / b b -0.5",
    "shift(pattern(B), 2)": "a b 3 / b c 3",
    "inverse(abs(v))": "a 0.5 / c 1",
    "log2(sqrt(A .^ 2) .* B)": "a b 2",
    "round(exp(log(A)) + log1p(B))": "a b 5 / b b 3 / b c 1",
    "top(A * A', 1)": "a a 17 / b a 12",
    "bottom(v, 1)": "c -1",
    "top_per_col(A, 1) + bottom_per_row(A, 1)": "a a 2 / a b 4 / b b 3",
    "top_per_row(A, 1) + bottom_per_col(A, 1)": "a a 1 / a b 4 / b b 6",
    "above(A, 3) + below(A, 3)": "a a 1 / a b 4",
    "at_least(A, max(A)) + at_most(A, 1)": "a a 1 / a b 4",
    "without_diagonal(A)": "a b 4",
    "keep_cells(A, B) - remove_cells(B, A)": "a b 4 / b c -2",
    "keep_rows(B, v) - keep_cols(B, v')": "a b 1 / b c -2",
    "remove_rows(B, v) - remove_cols(B, v')": "a b -1 / b c 2",
    'row(A, "a") * col(A, "b")': "16",
    'at(A, "b", "a")': "0",
    'cols(rows(A, "a", "z"), "b")': "a b 4",
    "row_keys(B)' + col_keys(B) + nodes(B)": "a 2 / b 3 / c 2",
    "rename_cols(rename_rows(A, B), B)": "b b 1 / b c 4 / c c 3",
    'store(load("b.tsv")) * load_vector("v.tsv")': "b -2",
}
ACTIONS = {"save", "dump", "ranking", "preview", "info", "spy"}


class LanguageTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.file("a.tsv", "a\ta\t1\na\tb\t4\nb\tb\t3\n")
        self.file("b.tsv", "a\tb\t1\nb\tc\t2\n")
        self.file("v.tsv", "a\t2\nc\t-1\n")

    def arguments(self, formula, *options):
        return ["eval", formula, "A=a.tsv", "B=b.tsv", "--vector", "v=v.tsv", "--quiet", *options]

    def assert_gives(self, formula, expected, *options):
        with self.subTest(formula):
            self.assert_lines(self.trivet(*self.arguments(formula, *options)), expected)

    def test_every_function(self):
        for formula, expected in RESULTS.items():
            self.assert_gives(formula, expected)
        listed = set(re.findall(r"^  ([a-z]\w*)\(", self.trivet("eval", "--help").stdout, re.M))
        elsewhere = set(re.findall(r"""["' ](\w+)\(""", (ROOT / "tests/programs/algorithms_test.py").read_text()))
        self.assertEqual(listed - ACTIONS - elsewhere - set(re.findall(r"(\w+)\(", " ".join(RESULTS))), set())

    def test_precedence_is_matlabs(self):
        for formula, expected in {
            "-2^2 + 2^-1 + 2^3^2": "60.5",
            "1 + 2 * 3 - 4 / 8 - 1e1": "-3.5",
            "-B'": "b a -1 / c b -2",
            "A^2'": "a a 1 / b a 16 / b b 9",
            "A * A .* B": "a b 16",
            "A + B .* B": "a a 1 / a b 5 / b b 3 / b c 4",
            "2.*B./A": "a b 0.5",
            "A ./ row_sums(A) + v .* A": "a a 2.2 / a b 8.8 / b b 1",
            "2 .^ (B .* nodes(B))": "a b 2 / b c 4",
            "B^0": "a a 1 / b b 1 / c c 1",
            "A / sum(A) * trace(A)": "a a 0.5 / a b 2 / b b 1.5",
            "v' * A * v": "4",
            "v * v'": "a a 4 / a c -2 / c a -2 / c c 1",
            "trace(B) + 1": "1",
            "P = A * B;\nQ = P + P; sum(Q)  # a comment": "30",
        }.items():
            self.assert_gives(formula, expected)

    def test_other_semirings(self):
        self.assert_gives("A * B + -1 * B", "a b 0 / a c 6 / b c 1", "--semiring", "min-plus")
        self.assert_gives("sum(A * B) + count(A .* A')", "4", "--semiring", "min-plus")
        self.assert_gives("trace(B)", "inf", "--semiring", "min-plus")
        self.trivet(*self.arguments("-1 * B", "--semiring", "min-plus", "-o", "lengths.h5ad"))
        self.assert_lines(self.trivet("eval", "L^2", "L=lengths.h5ad"), "a c 1")
        self.assert_fails(self.arguments('load("lengths.h5ad")'), "under the semiring", "min-plus")

    def test_what_is_saved_loads_as_it_was(self):
        for formula, check, expected in [
            ("row_sums(A)", "A * X", "a 17 / b 9"),
            ("col_sums(A)", "X * A", "a 1 / b 25"),
            ("trace(A)", "X * B", "a b 4 / b c 8"),
        ]:
            self.trivet(*self.arguments(f'save({formula}, "x.h5ad")'))
            self.assert_gives(check, expected, "X=x.h5ad")
        self.assert_gives('A - load("a.tsv", "--transpose --binary")', "", "--transpose", "--binary")
        self.assert_gives('sum(load("a.tsv"))', "8", "--binary", "--header")
        self.assert_lines(self.trivet("eval", "-q", "-A'", "A=b.tsv"), "b a -1 / c b -2")
        self.assert_gives("ranking(v - row_sums(A), 2)", "c -1 / a -3")

    def test_keys_are_not_altered(self):
        self.file("n.tsv", '7\tx\t1\n007\tx\t2\n-7\tx\t4\n"say ""hi"""\tx\t8\n')
        formula = 'sum(row(N, 007)) + at(N, -7, "x") + at(N, "say ""hi""", "x")'
        self.assert_lines(self.trivet("eval", formula, "N=n.tsv"), "14")
        self.assert_fails(["eval", "row(N, 7.0)", "N=n.tsv"], 'has no row "7.0"')

    def test_the_shared_options(self):
        self.assert_gives("A * A", "row col value / a b 16 / b b 9", "--top", 1, "--write-header")
        self.assert_gives("row_sums(A)", "key value / a 5", "--top", 1, "--write-header")
        self.trivet(*self.arguments("trace(B)", "-o", "out.tsv"))
        self.assertEqual(self.content("out.tsv"), "0\n")
        self.assert_lines(self.trivet("eval", "X .* Y", "X=-", "Y=-", stdin=b"a b 3\n"), "a b 9")
        plan = self.trivet(*self.arguments("sum((A * B') .* A) + sum(A * A * B * v)", "--explain")).stdout
        self.assertIn("multiply at the cells of the mask", plan)
        self.assertIn("multiply as (A * (A * (B * v)))", plan)

    def test_an_error_points_at_its_column(self):
        for formula, column, cause in [
            ("A * C", 5, 'the name "C" is not defined'),
            ("A * (B + A", 5, "never closed"),
            ("A B", 3, "expected an operator"),
            ("7 % 2", 3, "has no meaning"),
            ("A +", 4, "found the end"),
            ("A)", 2, "closes nothing"),
            ('row(A, "é") ’', 13, "has no meaning"),
            ("row(A, 'a')", 8, "double quotes"),
            ("rowsum(A)", 1, "perhaps sum"),
            ("top(A)", 1, "call it as top(M, k)"),
            ("top(A, 1.5)", 8, "whole number"),
            ("A ^ -1", 5, "whole number"),
            ("v * A", 3, "a column vector times a matrix"),
            ("A + 2 * v", 5, "needs a matrix here"),
            ("A + 1", 3, "shift(M, x)"),
            ("A / B", 3, "./"),
            ("norm(A, 3)", 9, "no such norm"),
            ("1e999", 1, "beyond the range"),
            ("A; B", 1, "assignments and then one formula"),
            ("(" * 201 + "A" + ")" * 201, 201, "nested more than 200 deep"),
            ("A" + "'" * 30000, 1002, "more than 1000 operations"),
        ]:
            with self.subTest(formula[:30]):
                self.assert_fails(self.arguments(formula), f"column {column}: ", cause, status=2)
        lines = self.trivet(*self.arguments("A * C"), status=2).stderr.splitlines()
        self.assertEqual(lines[1:3], ["  A * C", "      ^"])
        self.assert_gives("(" * 199 + "sum(B)" + ")" * 199, "3")

    def test_errors_in_the_data_leave_the_output_whole(self):
        self.file("out.tsv", "old\n")
        for formula, cause in [("A / trace(B)", "division by zero"), ("sqrt(v)", "no result for the value -1")]:
            self.assert_fails(self.arguments(formula, "-o", "out.tsv"), cause)
        self.assertEqual(self.content("out.tsv"), "old\n")
        self.assert_fails(["eval", "A", "a.tsv"], "NAME=FILE", status=2)
        self.assert_fails(["eval", "A", "A=a.tsv", "A=b.tsv"], "given twice", status=2)
        self.assert_fails(self.arguments("normalize(A)", "--semiring", "or-and"), "ordinary arithmetic", status=2)

    def test_info(self):
        self.file("g.tsv", "a\tb\t-6\na\tc\t1\na\ta\t2\nb\tc\t5\nd\te\t0\n")
        text = " ".join(self.trivet("info", "g.tsv", "--top", 1).stdout.replace("█", "").split())
        for part in [
            "rows 3 columns 4 keys 5 in all, 2 of them both",
            "entries 4, 1 of them on the diagonal density 0.3333",
            "from -6 to 5, mean 0.5, sum 2",
            "per row: least 0, median 1, mean 1.333, most 3 0 1 1 1 2-3 1 entries",
            "per column: least 0, median 1, mean 1, most 2",
            'key 9 3 "a" heaviest columns',
            'key 6 1 "b"',
        ]:
            self.assertIn(part, text)
        self.assertIn("entries   0", self.trivet("info", self.file("empty.tsv", "")).stdout)

    def test_spy(self):
        self.file("d.tsv", "".join(f"{i}\t{i}\n" for i in range(1000)) + "0\t999\n")
        lines = self.trivet("spy", "d.tsv", "--size", 8).stdout.splitlines()
        self.assertEqual(lines[1:5], ["│██     ░│", "│  ██    │", "│    ██  │", "│      ██│"])
        self.assertIn('1000 keys, from "0" to "999"', lines[6])

        self.trivet("spy", "b.tsv", "-o", "b.png", "--size", 2)
        png = (self.folder / "b.png").read_bytes()
        self.assertEqual(struct.unpack(">IIBB", png[16:26]), (2, 2, 8, 0))
        self.assertEqual(len(zlib.decompress(png[png.index(b"IDAT") + 4 :])), 6)
        self.assert_fails(["spy", "b.tsv", "-o", "b.jpg"], ".png", status=2)
        self.trivet("spy", self.file("empty.tsv", ""), "-o", "empty.png")


if __name__ == "__main__":
    unittest.main()

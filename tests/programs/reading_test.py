"""Delimited text as people have it."""

import gzip
import os
import unittest

from support import ProgramTest

# On a grid, a row key that starts like a comment is always quoted.
Q = '"' if os.environ.get("TRIVET_TEST_PARTITIONS") else ""

READ = [
    # Comments
    ("# from\tto\n1\t2\n2\t3", "", "1 2 1 / 2 3 1"),
    ("% asym unweighted\n% 2 3 3\n1 2\n\n  2   3 \n", "", "1 2 1 / 2 3 1"),
    ("#red\t#blue\t2\ngreen\t#red\t1\n", "", f"{Q}#red{Q} #blue 2 / green #red 1"),
    ("%41\tb\nb\tc#d\n#note\n", "", f"{Q}%41{Q} b 1 / b c#d 1"),
    ("1\t2\n#2\t3\n", "--comment #", "1 2 1"),
    ("1\t2\n#2\t3\n", "--comment none", '1 2 1 / "#2" 3 1'),
    # Separators, line ends and decimal marks
    (
        "\ufeffHarvest;;\r\nfarm;crop;t\r\nÅs;oats, black;1,5\r\nBø;rye;12\r\n;;\r\n",
        "",
        "Bø rye 12 / Ås oats, black 1.5",
    ),
    ("a|b|1\rc|d|2\r", "", "a b 1 / c d 2"),
    ("a,b,,\nc,d,,\n", "", "a b 1 / c d 1"),
    ("New York , Los Angeles\n", "", "New York Los Angeles 1"),
    ("a b 1,5\n", "--separator space --decimal ,", "a b 1.5"),
    # Headers and fields
    ("Source,TARGET\nx,y\n", "", "x y 1"),
    ("left,right\n1,2\n", "", "1 2 1"),
    ("left,right\nx,y\n", "", "left right 1 / x y 1"),
    ("left,right\nx,y\n", "--header", "x y 1"),
    ("left,right,weight\nx,y,3\n", "--binary", "x y 1"),
    ("a,b,road\nx,y,rail\n", "--binary", "a b 1 / x y 1"),
    ("when,Who,what,n\n1,x,y,3,more\n", "--fields what,who,N", "y x 3"),
    # Quotes and keys
    ('a,3" nail,1\n"b,""c""",d,2\n', "", 'a 3" nail 1 / b,"c" d 2'),
    ('a\t"Wave" two\t1\n', "", 'a "Wave" two 1'),
    ('"a,b,1\n', "--quote none", '"""a" b 1'),
    ("007,NA,1\n7,null,2\n7.0,nan,3\n10,-0,+4e0\n", "", "7 null 2 / 10 -0 4 / 007 NA 1 / 7.0 nan 3"),
    ("a\tx\t0\nb\tx\t2\nb\tx\t-2\nc\tx\t-inf\n", "", "c x -inf"),
]

REFUSED = [
    ("1\t2\n#2\t3\n3\t1\n", 2, "--comment"),
    ("from\tto\nto\tbe\n", 1, "--no-header"),
    ("x\ty\n1\tz\n", 1, "--no-header"),
    ("a,b\nc,d\ne,f,4\n", 3, "3 fields"),
    ("a,b\nc,d,4\n", 2, "3 fields"),
    ("a,b,\n" * 1000 + "c,d,4\n", 1001, "3 fields"),
    ("a,b;c\nd,e;f\n", 1, "--separator"),
    ("a b 1,5\n", 1, "--separator"),
    ("a;b;1,5\nc;d;2.5\n", 2, "--decimal"),
    ('a,b,1\nc,"d,2\ne,f,3\n', 2, "--quote none"),
    ("a,b,road\nx,y,rail\n", 1, "--fields"),
    ("a,b,NA\nc,d,1\n", 1, "missing value"),
    ("a,b,1\nc,d,nan\n", 2, "missing value"),
    ("a,b,-NAN\nc,d,1\n", 1, "missing value"),
    ("a,b,-1x\nc,d,1\n", 1, "not a number"),
    ("a,b,1\nc,d,\n", 2, "field 3 is empty"),
    ("a,b,1\n,d,1\n", 2, "field 1 is empty"),
    ("a,b,1e999\n", 1, "a double can hold"),
    ("Title\na\tb\nc\td\n", 1, "1 field"),
    ("one\ntwo\n", 1, "1 field"),
    (b"a\tb\nK\xf6ln\tc\n", 2, r'"K\xf6ln", not UTF-8'),
    ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n", 1, "Matrix Market"),
]


class ReadingTest(ProgramTest):
    def test_files_that_have_one_meaning(self):
        for content, options, expected in READ:
            with self.subTest(content):
                self.assert_lines(self.trivet("convert", self.file("in", content), *options.split()), expected)
                self.assert_lines(
                    self.trivet("convert", self.file("in", gzip.compress(content.encode())), *options.split()), expected
                )

    def test_files_that_are_wrong_or_ambiguous(self):
        for content, line, cause in REFUSED:
            with self.subTest(content):
                self.assert_fails(["convert", self.file("in", content)], f"trivet: in:{line}: ", cause)

    def test_zeros_behind_gzip_are_padding(self):
        self.assert_lines(self.trivet("convert", self.file("in", gzip.compress(b"a,b\n") + bytes(700))), "a b 1")

    def test_other_kinds_of_file_are_named(self):
        self.assert_fails(["convert", self.file("in", "a\tb\n".encode("utf-16"))], "UTF-16")
        self.assert_fails(["convert", self.file("in", b"\x89HDF\r\n\x1a\n" + bytes(600))], "HDF5")
        self.assert_fails(["convert", "."], "folder")

    def test_the_first_bad_line_of_a_large_file_is_named(self):
        lines = [f"{i % 1000}\t{i}\t1\n" for i in range(200000)]
        lines[150000] = lines[190000] = "1\t2\tthree\n"
        content = "# note\nrow\tcol\tn\n" + "".join(lines)
        for data in (content, gzip.compress(content.encode(), 1)):
            self.assert_fails(["convert", self.file("in", data), "--threads", 7], "in:150003: ")

    def test_a_text_key_after_many_numbers_changes_no_key(self):
        content = "".join(f"{i % 20}\t1\n" for i in range(200000)) + "007\t1\n"
        rows = [line.split("\t")[0] for line in self.trivet("convert", self.file("in", content)).stdout.splitlines()]
        self.assertEqual(rows, [*map(str, range(20)), "007"])

    def test_the_account_says_what_was_read(self):
        account = self.trivet(
            "convert", self.file("in", "# note\nuser,item,n,when\na,x,1,0\n\na,x,2,0\nb,y,0,0\n")
        ).stderr
        for part in ("6 lines", "commas", '"user,item,n,when"', "1 comment", "1 blank", "1 field ignored"):
            self.assertIn(part, account)
        self.assertIn("1 entry in 2 rows and 2 columns; 1 repeat summed (--binary", account)


if __name__ == "__main__":
    unittest.main()

"""Delimited text as people have it."""

import bz2
import gzip
import lzma
import unittest

from support import ProgramTest

MARKET = "%%MatrixMarket matrix"

PIVOT = "shop,tea,jam,Grand Total\na,1,2,3\nb,4,,4\nGrand Total,5,2,7\n"
RING = "".join(f"n{i},n{(i + 1) % 30}\n" for i in range(30))

READ = [
    # Spreadsheets
    (PIVOT, "--wide --totals drop", "a jam 2 / a tea 1 / b tea 4"),
    ("k,x,Total\nTotal,1,2\n", "--wide --totals keep", "Total Total 2 / Total x 1"),
    ("row\\col,x,Total\nTotal,1,2\n", "", "Total Total 2 / Total x 1"),
    ("a,x,1\nb,y,2\nTotal,,3\n", "--totals drop", "a x 1 / b y 2"),
    ("a,x,1\nTotal,All,1\nb,y,2\nGrand Total,All,3\n", "--totals drop", "a x 1 / b y 2"),
    ('"a",x,1\nTOTAL,All,1\n"b",y,2\n', "--totals drop", "a x 1 / b y 2"),
    ('a,x,1\n"Total",y,2\ntotal,z,3\n', "", "Total y 2 / a x 1 / total z 3"),
    ("a\tx\t1\nTotal\ty\t2\n", "", "Total y 2 / a x 1"),
    ("a;x;1.234\nb;y;980\n", "--decimal .", "a x 1.234 / b y 980"),
    ("a;x;1.234\nb;y;0.5\n", "", "a x 1.234 / b y 0.5"),
    # Comments
    ("# from\tto\n1\t2\n2\t3", "", "1 2 1 / 2 3 1"),
    ("% asym unweighted\n% 2 3 3\n1 2\n\n  2   3 \n", "", "1 2 1 / 2 3 1"),
    ("#red\t#blue\t2\ngreen\t#red\t1\n", "", "#red #blue 2 / green #red 1"),
    ("%41\tb\nb\tc#d\n#note\n", "", "%41 b 1 / b c#d 1"),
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
    ('a,"two\r\nlines",1\r\nb,c,2\r\n', "", 'a "two / lines" 1 / b c 2'),
    ("sep=;\na;b,c;1\n", "", "a b,c 1"),
    # Wide tables
    (",x,y\na,1,0\nb,,2.5\n", "--wide", "a x 1 / b y 2.5"),
    ("gene\tx\ty\na\t1\t3\n", "--wide", "a x 1 / a y 3"),
    ('"x" "y"\n"a" 1 3\n', "--wide", "a x 1 / a y 3"),
    (",x,y,z\na,NA,0.00,-0\nb,0,,2.5\n", "--wide --binary", "a x 1 / b z 1"),
    # Matrix Market
    (f"{MARKET} array complex symmetric\n2 2\n0 0\n0 3\n0.0 0e0", "--binary", "1 2 1 / 2 1 1"),
    (f"{MARKET} array real skew-symmetric\n3 3\n4\n5\n6", "", "1 2 -4 / 1 3 -5 / 2 1 4 / 2 3 -6 / 3 1 5 / 3 2 6"),
    (f"{MARKET} array integer general\n2 2\n1\n2\n0\n4\n", "", "1 1 1 / 2 1 2 / 2 2 4"),
    (f"{MARKET} coordinate pattern symmetric\r\n%c\r\n\r\n 2 2 2\r\n2\t1\r\n2  2\r\n", "", "1 2 1 / 2 1 1 / 2 2 1"),
]

REFUSED = [
    ("a,x,1\nb,y,2\nTotal,,3\n", 3, "--totals drop"),
    ("a;x;1\r\nb;y;2\r\nTotal;All;3\r\n", 3, "--totals drop"),
    ("a;x;980\nb;y;1.234\n", 2, "decimals or thousands"),
    (PIVOT, 1, "--wide"),
    ("follower,followee\n" + RING, 1, "--header"),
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
    ('a,"b,1\nc,d,2\ne,f",3\ng,h,4\n', 1, "--quote none"),
    # Matrix Market
    (f"{MARKET} coordinate real general\n2 2 1\n3 1 1\n", 3, "row"),
    (f"{MARKET} coordinate real general\n2 2 1\n1 0 1\n", 3, "column"),
    (f"{MARKET} coordinate real general\n2 2 1\n1 1\n", 3, "2 fields"),
    (f"{MARKET} coordinate real sideways\n2 2 1\n1 1 1\n", 1, "sideways"),
    (f"{MARKET} coordinate real symmetric\n2 3 1\n1 1 1\n", 2, "square"),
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

    def test_a_key_named_total_reads_back_and_a_dropped_one_is_counted(self):
        self.trivet("convert", self.file("in", "a\tx\t1\nTotal\ty\t1\n"), "-o", "out.csv")
        self.assert_lines(self.trivet("convert", "out.csv"), "Total y 1 / a x 1")
        done = self.trivet("convert", self.file("in", "a,x,1\nTotal,y,1\n"), "--totals", "drop")
        self.assertIn("; 1 total dropped\n", done.stderr)

    def test_many_threads_number_text_keys_as_one_does(self):
        lines = (
            f"user {i * i % 150001}\t{i % 9 if i % 5 == 0 else f'a long item {i % 90001}'}\n" for i in range(400000)
        )
        self.file("in", "".join(lines))
        one, many = (self.trivet("convert", "in", "--threads", threads).stdout for threads in (1, 64))
        self.assertTrue(one == many)

    def test_totals_of_a_wide_table_are_not_taken_for_data(self):
        self.assert_fails(["convert", self.file("in", PIVOT), "--wide"], "in:1: the last column", "--totals")
        self.assert_fails(["convert", self.file("in", "k,x,y\na,1,2\nTOTAL,1,2\n"), "--wide"], "in:3: ", "--totals")

    def test_zeros_behind_gzip_are_padding(self):
        self.assert_lines(self.trivet("convert", self.file("in", gzip.compress(b"a,b\n") + bytes(700))), "a b 1")

    def test_other_kinds_of_file_are_named(self):
        self.assert_fails(["convert", self.file("in", b"\x89HDF\r\n\x1a\n" + bytes(600))], "in: ", "HDF5")
        self.assert_fails(["convert", self.file("in", bz2.compress(b"a,b\n"))], "bzip2")
        self.assert_fails(["convert", self.file("in", lzma.compress(b"a,b\n"))], "xz")

    def test_encodings(self):
        for encoding in ("utf-16", "cp1252"):
            self.file("in", "Köln\t€\n".encode(encoding))
            self.assert_lines(self.trivet("convert", "in", "--encoding", encoding), "Köln € 1")
            self.assert_fails(["convert", "in"], "--encoding")

    def test_globs_and_folders_of_parts(self):
        (self.folder / "job").mkdir()
        self.file("job/part-0.csv", "user,item,n\nu,x,1")
        self.file("job/part-1.csv", gzip.compress(b"user,item,n\nu,y,2\n") + gzip.compress(b"u,x,4\n"))
        self.file("job/part-2.csv", "")
        self.file("job/_SUCCESS", "done")
        self.file("job/.part-0.csv.crc", b"crc\0\xff")
        for name in ("job", "job/", "job/p*.csv", "j?b/*"):
            self.assert_lines(self.trivet("convert", name), "u x 5 / u y 2")
        self.assert_fails(["convert", "job/q*"], "job/q*")
        self.file("job/part-3.csv", "item,user,n\nx,u,1\n")
        self.assert_fails(["convert", "job"], "part-3.csv")
        (self.folder / "job/part-3.csv").rename(self.folder / "job/_2023.csv")
        self.assert_fails(["convert", "job"], "_2023.csv", "rename it")

    def test_a_matrix_market_file_must_have_the_entries_that_it_claims(self):
        for entries in ("1 1 1\n", "1 1 1\n1 2 1\n2 2 1\n"):
            content = f"{MARKET} coordinate real general\n2 2 2\n{entries}"
            self.assert_fails(["convert", self.file("in", content)], "trivet: in", "entries")

    def test_files_without_entries(self):
        for content in ("", "user,item,rating\n"):
            done = self.trivet("pagerank", self.file("in", content))
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, "(no|0) entries")

    def test_quoted_lines_far_into_a_large_file(self):
        lines = [f'k{i % 50},"{"-" * 20}",1\n' for i in range(150000)]
        lines[5000::3] = ['"a\nb\n\nc",z,1\n'] * len(lines[5000::3])
        found = self.trivet("eval", "row_sums(A')", "A=" + self.file("in", "".join(lines)), "--threads", 5)
        self.assert_lines(found, f"{'-' * 20} 101666 / z 48334")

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


class ManyThreadsTest(ProgramTest):
    def test_large_integers_share_one_set_of_bits(self):
        numbers = [i * 7919 % 1500000 for i in range(250000)]
        self.file("in.tsv", "".join(f"{n}\t{n + 1}\n" for n in numbers))
        done = self.trivet("convert", "in.tsv", "--threads", 512)
        self.assertEqual(done.stdout, "".join(f"{n}\t{n + 1}\t1\n" for n in sorted(numbers)))


if __name__ == "__main__":
    unittest.main()

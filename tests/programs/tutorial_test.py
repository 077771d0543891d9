"""Each lesson of the tutorial gives what working it by hand gives."""

import unittest

from support import ROOT, ProgramTest, table

DATA = ROOT / "examples/data"


class TutorialTest(ProgramTest):
    def assert_files(self, **expected):
        for name, lines in expected.items():
            rows = table(self.content(f"{name}.tsv"))
            self.assertEqual(" / ".join(" ".join([*row[:-1], f"{float(row[-1]):.3g}"]) for row in rows), lines, name)

    def test_lines(self):
        self.assert_lines(
            self.program("tutorial_1_lines", "--input", DATA / "kitchen.txt"),
            "0 Put the pot on the trivet. / 27 The pot is hot, the table is not. / 61 Hot tea, cold jam."
            " / .tevirt eht no top eht tuP / the 4 / hot 2 / is 2",
        )

    def test_joins(self):
        done = self.program("tutorial_2_joins", "--input", DATA / "kitchen.txt", "--scores", DATA / "warmth.tsv")
        self.assert_lines(done, "0 1 / 27 4 / 61 3")
        self.assertRegex(self.program("tutorial_2_joins", "--help").stdout, "--scores FILE +a word and its score")

    def test_named_fields(self):
        arguments = ("tutorial_3_named_fields", "--input", DATA / "orders.csv")
        self.assert_lines(
            self.program(*arguments),
            "shop tea jam pot / north 11 12 0 / south 15 0 20 / north jam 12 / south pot 20"
            " / small tea 3 / large tea 5",
        )
        self.assertIn("digraph", self.program(*arguments, "--explain-graph").stdout)
        self.assertIn("group by key", self.program(*arguments, "--explain").stdout)

    def test_executions(self):
        self.assertEqual(
            sorted(self.program("tutorial_4_executions").stdout.splitlines()),
            ["1", "2", "20 in 5", "3", "4", "a default"],
        )

    def test_matrices(self):
        self.program("tutorial_5_matrices", "--follows", DATA / "follows.tsv", "--likes", DATA / "likes.tsv")
        self.assert_files(
            degrees="a 2 / b 1 / c 1 / d 2",
            both_follow="a a 2 / a b 1 / a d 2 / b a 1 / b b 1 / b d 1 / c c 1 / d a 2 / d b 1 / d d 2",
            choosy="b c 1 / c a 1",
            common="a b 1 / d c 1",
            only_follows="a c 1 / b c 1 / c a 1 / d b 1",
            only_likes="b a 1",
        )

    def test_similarity(self):
        self.program("tutorial_6_similarity", "--follows", DATA / "follows.tsv", "--text", DATA / "kitchen.txt")
        self.assert_files(
            cosine="a b 0.707 / a d 1 / b d 0.707",
            jaccard="a b 0.5 / a d 1 / b d 0.5",
            top_words="0 on 1.58 / 27 is 3.17 / 61 cold 1.58",
        )

    def test_the_pipe_guide(self):
        self.assert_lines(
            self.program("pipe_guide"),
            "north 2 3.5 2 / south 1 5 1 / north jam 4 / south tea 5 / north 7"
            ' / south,tea,? orders/2024-03-09.csv:3: field 3 is "?", not a number',
        )


if __name__ == "__main__":
    unittest.main()

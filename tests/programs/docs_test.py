"""Each example in the docs is part of a program in examples/, or a command that prints here what is shown."""

import gzip
import os
import re
import subprocess
import unittest

from support import BIN, ROOT, ProgramTest, table

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        (page, text)
        for page in PAGES
        for text in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]


class DocsTest(ProgramTest):
    def test_code_is_taken_from_the_examples(self):
        sources = [path.read_text().split() for path in (ROOT / "examples").rglob("*.cpp")]
        self.assertTrue(blocks("cpp"))
        for page, code in blocks("cpp"):
            self.assertTrue(any(" ".join(code.split()) in " ".join(source) for source in sources), f"{page}:\n{code}")

    def test_cmake_is_taken_from_the_project_that_the_install_test_builds(self):
        project = " ".join((ROOT / "tests/install/consumer/CMakeLists.txt").read_text().split())
        self.assertTrue(blocks("cmake"))
        for page, code in blocks("cmake"):
            self.assertIn(" ".join(code.split()), project, page)

    def test_commands_print_what_is_shown(self):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        (self.folder / "scripts").symlink_to(BIN)
        self.assertTrue(blocks("console"))
        for page, session in blocks("console"):
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.M):
                env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
                done = subprocess.run(
                    ["sh", "-c", command],
                    cwd=self.folder,
                    env=env,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    check=False,
                )
                self.assertEqual(
                    *(re.sub(r"\.cpp:\d+", ".cpp", text).split() for text in (done.stdout, shown)), f"{page}: {command}"
                )

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:)([^)# ]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page}: {target}")

    def test_the_follows_example(self):
        self.file("follows.tsv.gz", gzip.compress(b"a\tc\nb\tc\nb\ta\nc\ta\n"))
        self.assertEqual([row[0] for row in table(self.program("follows").stdout)], ["a", "c", "b"])
        alike = table(self.trivet("convert", "alike.h5ad").stdout)
        self.assertEqual(
            [(a, b, round(float(score), 6)) for a, b, score in alike],
            [(a, b, 0.707107) for a, b in ("ab", "ba", "bc", "cb")],
        )

    def test_the_shortest_paths_example(self):
        self.assertEqual(self.program("shortest_paths").stdout, "a to d: 4\n")

    def test_the_algorithms_example(self):
        self.assertEqual(self.program("algorithms").stdout, "1 triangle\n4 tons to c\n")
        self.assertEqual(self.content("hops.tsv").split(), ["a", "0", "b", "1", "c", "1", "x", "inf", "y", "inf"])
        self.assertEqual(self.content("groups.tsv").split(), list("aabacaxxyx"))
        self.assertEqual([row[0] for row in table(self.content("ranks.tsv"))], ["c", "y", "b"])
        self.assertEqual([row[:2] for row in table(self.content("alike.tsv"))], [["a", "b"], ["b", "a"]])

    def test_the_clustering_example(self):
        (self.folder / "texts").mkdir()
        for name, text in {"a": "cat cat dog", "b": "cat cat dog", "c": "tea tea jam", "d": "tea tea jam"}.items():
            self.file(f"texts/{name}", "the " + text)
        done = self.program("cluster_texts", "--input", "texts", "--clusters", 2, "--output", "groups.tsv")
        group = dict(table(self.content("groups.tsv")))
        terms = {name: [term for own, term in table(done.stdout) if own == group[name]] for name in "bc"}
        self.assertEqual(terms, {"b": ["cat", "dog"], "c": ["tea", "jam"]})

    def test_markov_clustering_parts_two_cliques(self):
        edges = [(a, b) for group in ("abcd", "wxyz") for a in group for b in group if a < b] + [("d", "w")]
        self.file("g", "".join(f"{a}\t{b}\n" for a, b in edges))
        cluster = dict(table(self.program("markov_clusters", "--input", "g", "--output", "-").stdout))
        self.assertEqual(sorted(cluster), list("abcdwxyz"))
        for group in ("abcd", "wxyz"):
            self.assertEqual({cluster[node] for node in group}, {cluster[group[0]]})
            self.assertIn(cluster[group[0]], group)

    def test_a_ranking_from_a_log_follows_each_visitor_in_time(self):
        visits = [("p", 3, "/c"), ("q", 1, "/a"), ("p", 1, "/a?x=1"), ("q", 2, "/b"), ("p", 2, "/b"), ("q", 3, "/a")]
        line = '{} - - [09/Mar/2024:10:00:0{} +0000] "GET {} HTTP/1.1" 200 1\n'
        self.file("log", "restarting\n" + "".join(line.format(*visit) for visit in visits))
        done = self.program("log_ranking", "--input", "log", "--output", "-")
        self.assertEqual(done.stdout, self.trivet("pagerank", self.file("g", "/a /b 2\n/b /c 1\n/b /a 1\n")).stdout)
        self.assertIn("unparsed: 1", done.stderr)

    def test_the_matrix_guide(self):
        self.assertEqual(
            " / ".join(" ".join(line.split()) for line in self.program("matrix_guide").stdout.splitlines()),
            "ann bo 1 / bo ann 1 / cy bo 1 / ann 0.5 / cy 0.5 / 1 / a 3 bo 1 / c 2 ann 1 / ann 3 / bo 2 / cy 3"
            " / ann ann 1 / bo bo 1 / cy cy 2",
        )


if __name__ == "__main__":
    unittest.main()

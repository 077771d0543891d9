"""The commands for graphs, similarity and text, and the same algorithms in formulas."""

import gzip
import unittest

from support import ProgramTest, table


def lines(text):
    """From fields between spaces and lines between slashes."""
    return "".join("\t".join(line.split()) + "\n" for line in text.split("/"))


class AlgorithmTest(ProgramTest):
    def on(self, graph, command, *options, **more):
        return self.trivet(command, self.file("g.tsv", lines(graph)), *options, **more)

    def formula(self, graph, text, *options, **more):
        return self.trivet("eval", text, "G=" + self.file("g.tsv", lines(graph)), *options, **more)

    def assert_near(self, done, expected, digits=6):
        def rounded(field):
            return f"{round(float(field), digits):g}" if field[0].isdigit() or field[0] == "-" else field

        self.assertEqual(" / ".join(" ".join(map(rounded, row)) for row in table(done.stdout)), expected)


class RankingTest(AlgorithmTest):
    def test_hits_on_two_separate_edges(self):
        done = self.on("a b / c d", "hits", "--write-header")
        self.assert_lines(done, "node hub authority / b 0 0.5 / d 0 0.5 / a 0.5 0 / c 0.5 0")
        self.assertRegex(done.stderr, r"HITS took 2 steps; .* residual of 0")

    def test_degree_goes_by_the_total(self):
        self.assert_lines(self.on("a b 2 / c b 3 / c a -1 / d d 0", "degree"), "b 0 5 / c 2 0 / a 2 -1 / d 0 0")
        self.on("a b 2 / c b 3", "degree", "--top", 2, "-o", "out.h5ad")
        self.assert_lines(self.trivet("convert", "out.h5ad"), "b in 5 / c out 3")

    def test_a_wide_ranking_keeps_its_order_and_its_top(self):
        done = self.on("a b 2 / c b 3", "degree", "--top", 2, "--write-wide")
        self.assert_lines(done, "row\\col out in / b 0 5 / c 3 0")
        self.assert_lines(self.trivet("convert", self.file("wide", done.stdout)), "b in 5 / c out 3")

    def test_a_heavy_edge_does_not_hide_the_largest_eigenvalue(self):
        for heavy in ("a b 1e10", "a b 1e12", "a b 1e12 / b b 0.5"):
            done = self.on(f"{heavy} / c d 1 / d c 1", "eigenvector", "--top", 2)
            self.assert_near(done, "c 0.707107 / d 0.707107")
        self.assert_near(self.on("a b 1e6 / b c 1 / c d 5", "eigenvector", "--top", 1), "d 1")

    def test_a_cycle_of_decimals_that_add_up_to_zero_is_not_negative(self):
        self.assert_lines(self.on("a b 0.3 / b c -0.1 / c a -0.2", "sssp", "--source", "a"), "a 0 / b 0.3 / c 0.2")
        self.assertIn("negative", self.on("a b 0.3 / b a -0.31", "sssp", "--source", "a", status=1).stderr)

    def test_a_function_that_ignores_values_sees_the_edges_that_its_command_sees(self):
        graph = "a b 0 / b c 1 / c a 2 / c a -2"
        self.assertEqual(self.formula(graph, "triangles(G)").stdout, self.on(graph, "triangles").stdout)
        self.assert_lines(self.formula(graph, 'bfs(G, "a")'), "b 1 / c 2")

    def test_options_that_would_be_ignored_are_refused(self):
        for words in (
            "pagerank --steps 3 --tolerance 1e-3",
            "katz --steps 3 --max-steps 5",
            "degree --label-options=--header",
            "svd --rank 1 --write-header",
        ):
            self.on("a b", *words.split(), status=2)

    def test_counted_steps_follow_the_definitions(self):
        self.assert_near(self.on("a b / b c", "eigenvector", "--steps", 1), "b 0.666667 / c 0.666667 / a 0.333333")
        self.assert_near(self.on("a b", "katz", "--factor", 2, "--steps", 1), "b 0.948683 / a 0.316228")

    def test_an_iteration_that_does_not_converge_still_writes(self):
        for command in ("pagerank", "hits", "katz", "eigenvector"):
            done = self.on("a b / b c / c a / a c", command, "--max-steps", 2, "--quiet", status=3)
            self.assertEqual(len(table(done.stdout)), 3)
            self.assertIn("did not converge in 2 steps", done.stderr)
        done = self.on("a b / b a", "katz", "--factor", 1e30, status=3)
        self.assertIn("grows without bound", done.stderr)
        self.assert_near(done, "a 0.707107 / b 0.707107")
        self.formula("a b / b a", "katz(G, 1e30)", status=3)

    def test_katz_picks_a_factor_that_converges(self):
        done = self.on("/".join(f"{a} {b}" for a in range(20) for b in range(20) if a != b), "katz", "--steps", 2)
        self.assertEqual({round(float(score), 9) for _, score in table(done.stdout)}, {round(20**-0.5, 9)})
        self.assertIn("factor 0.03 ", done.stderr)

    def test_negative_weights_are_refused(self):
        for command in ("hits", "katz", "eigenvector"):
            self.assert_fails([command, self.file("g.tsv", "a\tb\t-1\n")], '"a" to "b"', "--binary")

    def test_a_warm_start(self):
        self.file("old.tsv", lines("a 1 / b 1.85 / gone 5"))
        done = self.on("a b", "pagerank", "--start", "old.tsv")
        self.assert_near(done, "b 0.649123 / a 0.350877")
        self.assertIn("took 1 step;", done.stderr)
        self.assert_fails(["pagerank", "g.tsv", "--start", self.file("other.tsv", "x\t1\n")], "starting node")


class StructureTest(AlgorithmTest):
    def test_lengths_of_zero_and_repeats(self):
        graph = "s a 0 / a b 5 / a b 2 / s b 3 / z s 1"
        self.assert_lines(self.on(graph, "sssp", "--source", "s"), "a 0 / b 2 / s 0 / z inf")
        self.assert_lines(self.on(graph, "sssp", "--source", "s", "--top", 3), "a 0 / s 0 / b 2")
        self.assert_lines(self.on(graph, "sssp", "--source", "b", "--undirected"), "a 2 / b 0 / s 2 / z 3")
        self.assert_lines(self.on(graph, "bfs", "--source", "z"), "a 2 / b 2 / s 1 / z 0")
        self.assert_lines(self.formula(graph, 'sssp(G, "s")'), "b 2 / z inf")
        self.assert_lines(self.formula(graph, 'sssp(G, "s")', "--semiring", "min-plus"), "a 0 / b 2 / s 0")
        self.assert_fails(["eval", """sssp(G', "b")""", "G=g.tsv"], "--semiring min-plus", status=2)
        self.trivet("sssp", "g.tsv", "--source", "s", "-o", "out.mtx")
        self.assertEqual(
            [row[::2] for row in table(self.trivet("convert", "out.mtx").stdout)], [["b", "2"], ["z", "inf"]]
        )
        script = b'sssp(G, "s")\n'
        self.assert_fails(["shell", "G=g.tsv", "--quiet"], "--semiring min-plus", status=2, stdin=script)
        self.assert_lines(self.trivet("shell", "G=" + self.file("plain.tsv", "s\ta\t2\n"), stdin=script), "a 2")

    def test_negative_lengths(self):
        graph = "s a 1 / s b 3 / b a -4 / a t 1"
        self.assert_lines(self.on(graph, "sssp", "--source", "s"), "a -1 / b 3 / s 0 / t 0")
        self.file("g.tsv", lines(graph + "/ a b 1"))
        self.assert_fails(["sssp", "g.tsv", "--source", "s"], "negative cycle")
        self.assert_lines(self.trivet("sssp", "g.tsv", "--source", "t"), "a inf / b inf / s inf / t 0")

    def test_an_unknown_source_is_named(self):
        self.file("g.tsv", "7\t8\n")
        for command in ("bfs", "sssp"):
            self.assert_fails([command, "g.tsv", "--source", "007"], 'the source "007" is not a node')
            self.assert_fails([command, "g.tsv"], "--source", status=2)

    def test_groups_are_named_by_their_smallest_key(self):
        graph = "b 10 x / 10 b y / 10 9 z / c d 0"
        nodes = ["--nodes", self.file("nodes.txt", "lone\n")]
        self.assert_lines(self.on(graph, "components", *nodes), "9 9 / 10 9 / b 9 / c c / d c / lone lone")
        self.assert_lines(self.on(graph, "components", "--strong"), "9 9 / 10 10 / b 10 / c c / d d")
        done = self.on(graph, "communities", "--steps", 1, *nodes)
        self.assert_lines(done, "9 10 / 10 b / b 10 / c d / d c / lone lone")

    def test_loops_and_mutual_edges_make_no_triangles(self):
        graph = "1 2 / 2 1 / 2 3 / 3 1 / 2 2"
        self.assert_lines(self.on(graph, "triangles"), "1")
        self.assert_lines(self.on(graph, "clustering", "--undirected"), "1 1 / 2 1 / 3 1")
        self.assert_lines(self.on(graph, "clustering"), "1 0.5 / 2 0.5 / 3 1")
        self.assert_lines(self.on(graph + "/ 3 4", "triangles", "--per-node"), "1 1 / 2 1 / 3 1 / 4 0")
        self.assert_lines(self.on(graph + "/ 0 3 / 5 5", "cores"), "0 1 / 1 2 / 2 2 / 3 2 / 5 0")
        self.assert_lines(self.trivet("cores", "g.tsv", "--top", 2), "1 2 / 2 2")

    def test_a_graph_without_nodes(self):
        self.file("g.csv", "user,item,rating\n")
        self.assert_lines(self.trivet("triangles", "g.csv"), "0")
        names = "hits katz eigenvector degree components communities clustering cores similar recommend"
        for command in [*names.split(), "components --strong", "triangles --per-node", "tfidf --counts"]:
            self.assertEqual(self.trivet(*command.split(), "g.csv").stdout, "")

    def test_explain_computes_and_writes_nothing(self):
        names = "hits katz eigenvector degree components communities triangles clustering cores similar recommend"
        self.file("g.tsv", "a\tb\n")
        for command in [*names.split(), "components --strong", "bfs --source x", "svd --rank 1", "tfidf"]:
            self.assertIn("stage 1", self.trivet(*command.split(), "g.tsv", "--explain", "-o", "out.tsv").stdout)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["g.tsv"])


class SimilarityTest(AlgorithmTest):
    SETS = "p x 1 / p y 1 / p z 2 / q x 3 / r y 1 / r z 2 / s w 1"

    def test_metrics(self):
        self.assert_near(self.on(self.SETS, "similar", "--only", "p", "s"), "p r 0.912871 / p q 0.408248")
        done = self.on(self.SETS, "similar", "--metric", "jaccard", "--top", 1)
        self.assert_lines(done, "p r 0.666666666667 / q p 0.333333333333 / r p 0.666666666667")
        self.assert_lines(self.on(self.SETS, "similar", "--metric", "overlap", "--only", "p"), "p q 1 / p r 1")
        self.assert_lines(self.on(self.SETS, "similar", "--by", "cols", "--min-score", 1), "y z 1 / z y 1")
        self.assert_near(
            self.on(self.SETS, "similar", "--min-overlap", 2, "--top", "all"), "p r 0.912871 / r p 0.912871"
        )
        self.assert_fails(["similar", "g.tsv", "--only", "x"], 'the key "x"')

    def test_rows_that_cancel_are_not_neighbours(self):
        self.assert_lines(self.on("a x 0.1 / a y 0.2 / a z -0.3 / b x 7 / b y 7 / b z 7", "similar"), "")

    def test_ties_on_a_hub_go_to_the_smaller_key(self):
        rows = table(
            self.on("/".join(f"{row} hot {row / 7}" for row in range(300, 0, -1)), "similar", "--top", 2).stdout
        )
        expected = [(row, other) for row in range(1, 301) for other in [key for key in (1, 2, 3) if key != row][:2]]
        self.assertEqual(rows, [[str(row), str(other), "1"] for row, other in expected])

    def test_recommend(self):
        self.assert_near(self.on(self.SETS, "recommend", "--only", "q"), "q y 0.67082 / q z 0.67082")
        self.assert_near(self.on(self.SETS, "recommend", "--top", 1), "q y 0.67082 / r x 0.67082")

    def test_tfidf(self):
        texts = [self.file("d1", "I saw a cat"), self.file("d2", "A cat, a CAT, a dog"), self.file("d3", "1 2")]
        done = self.trivet("tfidf", *texts)
        self.assert_near(done, "d1 saw 0.795961 / d1 cat 0.605349 / d2 cat 0.835592 / d2 dog 0.549351")
        self.assertIn('"d3" has no term', done.stderr)
        self.assert_lines(self.trivet("tfidf", *texts, "--min-df", 2), "d1 cat 1 / d2 cat 1")
        self.assert_lines(self.trivet("tfidf", *texts, "--max-df", 0.5), "d1 saw 1 / d2 dog 1")
        counts = self.file("counts.tsv", lines("d1 aa 2 / d1 bb 1 / d2 bb 1 / d2 cc 1 / d3 aa 0"))
        self.assert_near(self.trivet("tfidf", "--counts", counts, "--top", 1), "d1 aa 0.934702 / d2 cc 0.795961")
        self.assert_fails(["tfidf", *texts, "--max-df", 5], "share", status=2)

    def test_documents_and_terms_keep_their_names(self):
        (self.folder / "texts/old").mkdir(parents=True)
        self.file("texts/old/a.txt.gz", gzip.compress("\ufeffDon't a x_1 3.14\r\n000 ΟΔΟΣ Ée\u0301te İki".encode()))
        self.file("texts/b.txt", "Über")
        self.file("texts/_draft.txt", "left out")
        self.assertIn("skipped 1 name", self.trivet("tfidf", "texts").stderr)
        self.assert_fails(["tfidf", "texts", "--transpose"], "--counts", status=2)
        self.assertIn("οδοσ", self.trivet("tfidf", self.file("greek", "ΟΔΟΣ.ΚΑΙ")).stdout)
        terms = ["14", "000", "don", "ki", "te", "x_1", "ée", "οδος"]
        for folder in ("texts", "texts/", self.folder / "texts"):
            found = [row[:2] for row in table(self.trivet("tfidf", folder).stdout)]
            self.assertEqual(found, [["b.txt", "über"], *(["old/a.txt.gz", term] for term in terms)])
        self.assert_fails(["tfidf", "texts", self.file("b.txt", "more")], 'the document "b.txt"')
        self.assert_fails(["tfidf", self.file("latin.txt", b"fine\nK\xf6ln\n")], "latin.txt:2", "--encoding")
        self.assert_near(
            self.trivet("tfidf", "latin.txt", "--encoding", "cp1252", "--top", 1), "latin.txt fine 0.707107"
        )

    def test_svd(self):
        matrix = "a x 3 / b y -4 / c z 1"
        self.assert_near(self.on(matrix, "svd", "--rank", 2, "-o", "f.csv.gz"), "4 / 3")
        self.assert_near(self.trivet("eval", "at_least(abs(U), 0.5) .* U", "U=f.u.csv.gz"), "a 2 1 / b 1 -1")
        self.assert_near(self.trivet("eval", "at_least(V, 0.5)", "V=f.v.csv.gz"), "x 2 1 / y 1 1")
        self.assert_fails(["svd", "g.tsv", "--rank", 4], "at most 3")
        self.trivet("svd", "g.tsv", "--rank", 1, "-o", "f.hdf5")
        self.assertTrue((self.folder / "f.u.hdf5").exists())


class LabelsTest(AlgorithmTest):
    def test_names_go_in_a_last_column(self):
        names = ["--labels", self.file("names.csv", 'id,name\n1,"One, the"\n2,\n,none\n1,other\nx,=1+1\n')]
        done = self.on("1 2", "degree", *names, "--write-header")
        self.assertEqual(done.stdout, "node\tout\tin\tname\n1\t1\t0\tOne, the\n2\t0\t1\t\n")
        self.assertIn("names for 1 of 2 keys; 1 has none; 1 has several", done.stderr)
        self.assertEqual(self.on("2 1", "components", *names).stdout, "1\t1\tOne, the\n2\t1\t\n")
        self.on("1 x / 1 y / 2 y", "recommend", *names, "--label-fields", "id,name", "-o", "out.csv")
        self.assertEqual(self.content("out.csv"), '2,x,0.707106781187,"\'=1+1"\n')

    def test_labels_have_their_own_options_for_reading(self):
        names = ["--labels", self.file("names.txt", "b\tCafé\r\n".encode("utf-16"))]
        self.assert_fails(["cores", self.file("g.tsv", "é\tb\n"), *names], "--encoding", "--label-options")
        self.assert_lines(self.on("é b", "cores", *names, "--label-options=--encoding UTF-16"), "b 1 Café / é 1 ")

    def test_labels_that_cannot_be_used(self):
        self.file("g.tsv", "1\t2\n")
        self.assert_fails(["cores", "g.tsv", "--labels", self.file("a.tsv", "a\tb\n")], "--label-fields KEY,NAME")
        self.assert_fails(["cores", "g.tsv", "--labels", self.file("b.txt", "1 New York\n2 Los Angeles\n")], "spaces")
        self.assert_fails(["cores", "g.tsv", "--labels", "g.tsv", "-o", "out.h5ad"], "labels", status=2)


class FormulaTest(AlgorithmTest):
    GRAPH = "a b 1 / b c 1 / c a 1 / c d 1 / e e 1"

    def test_functions_give_what_commands_give(self):
        for text, command in {
            "triangles(G)": "triangles",
            "triangles_per_node(G)": "triangles --per-node",
            "clustering(G)": "clustering",
            "cores(G)": "cores",
            'bfs(G, "b")': "bfs --source b",
            "components(G)": "components",
            "strong_components(G)": "components --strong",
            "communities(G, 2)": "communities --steps 2",
            "pagerank(G, 0)": "pagerank --damping 0",
            "katz(G, 0)": "katz --factor 0",
            'similar(G\', 1, "jaccard")': "similar --by cols --top 1 --metric jaccard",
            "recommend(G)": "recommend",
            "tfidf(G)": "tfidf --counts",
        }.items():
            with self.subTest(text):
                found = table(self.formula(self.GRAPH, text).stdout)
                rows = table(self.trivet(*command.split(), "g.tsv").stdout)
                width = len(rows[0]) if rows else 0
                self.assertEqual(sorted(row[:width] for row in found), sorted(row for row in rows if row[-1] != "0"))

    def test_functions_without_such_a_command(self):
        self.assert_lines(self.formula("a b 2", "degree(G)"), "a out 2 / b in 2")
        self.assert_lines(self.formula("a b 2", "hits(G)"), "a hub 1 / b authority 1")
        self.assert_near(self.formula("a b / b a", "eigenvector(G)"), "a 0.707107 / b 0.707107")
        self.assert_near(self.formula("a x 3 / b y 4", "svd(G, 2)"), "1 4 / 2 3")
        self.assert_near(self.formula("a x 3 / a y 4", "svd_u(G, 1) * diag(svd(G, 1)) * svd_v(G, 1)'"), "a x 3 / a y 4")
        self.assert_lines(self.formula("a x 1 / b x 1.1 / c y 9", 'K = kmeans(G, 2); row(K * K\', "a")'), "a 1 / b 1")
        self.assert_lines(self.formula("a b / b a / a a", "strictly_lower(G) - strictly_upper(G)"), "a b -1 / b a 1")
        self.assert_lines(self.trivet("eval", 'term_counts("d")', "G=" + self.file("d", "aa bb aa")), "d aa 2 / d bb 1")

    def test_a_fixpoint(self):
        graph = "s a 5 / a b 2 / s b 1"
        self.assert_lines(self.formula(graph, 'fixpoint(row(G, "s"), G)', "--semiring", "max-min"), "a 5 / b 2")
        self.assert_fails(["eval", 'fixpoint(row(G, "s"), G)', "G=g.tsv"], "--semiring", status=2)


if __name__ == "__main__":
    unittest.main()

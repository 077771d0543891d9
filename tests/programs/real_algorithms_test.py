"""The algorithms on public data sets, against results of other tools. Skipped without TRIVET_TEST_DATA."""

import collections
import math
import os
import sys
import unittest
from pathlib import Path

from support import ProgramTest, table

DATA = Path(os.environ.get("TRIVET_TEST_DATA", "")).resolve()
SKIPPED = 77

VOTES = [DATA / "wiki-vote/wiki-Vote.txt.gz"]
AUTHORS = [DATA / "ca-grqc/ca-GrQc.txt.gz"]
ROUTES = [DATA / "openflights/routes.dat.gz", "--fields", "3,5"]
PAPERS = [DATA / "cora/cora.cites", "--transpose"]
RATINGS = [DATA / "movielens-small/ratings.csv.gz"]
AIRPORTS = ["--labels", DATA / "openflights/airports.dat.gz"]
MOVIES = ["--labels", DATA / "movielens-small/movies.csv.gz"]
ESSAYS = DATA / "federalist"


class RealAlgorithmsTest(ProgramTest):
    def rows(self, *arguments, **options):
        return table(self.trivet(*arguments, **options).stdout)

    def assert_best(self, rows, key, expected, tolerance=1e-8):
        self.assert_scores("".join(f"{b}\t{score}\n" for a, b, score, *_ in rows if a == key), expected, tolerance)

    def test_pagerank(self):
        for graph, expected in [
            (VOTES, {"4037": 0.004607174, "15": 0.003679864, "6634": 0.003586852}),
            ([*AUTHORS, "--undirected"], {"14265": 0.001442759, "13801": 0.001340786, "13929": 0.001305406}),
            (ROUTES, {"ATL": 0.009311677, "ORD": 0.005861372, "LAX": 0.005653630}),
            ([*ROUTES, "--binary"], {"ATL": 0.004679753, "IST": 0.004412645, "ORD": 0.004291247}),
            (PAPERS, {"15429": 0.025940513, "10177": 0.025160727, "35": 0.024971625}),
        ]:
            self.assert_scores(self.trivet("pagerank", *graph, "--top", 3).stdout, expected)

    def test_hits(self):
        best = "".join(f"{node}\t{score}\n" for node, _, score in self.rows("hits", *VOTES, "--top", 3))
        self.assert_scores(best, {"2398": 0.002580147, "4037": 0.002573241, "3352": 0.002328415})

    def test_triangles(self):
        for graph, count in [(VOTES, 608389), (AUTHORS, 48260), (ROUTES, 101117), (PAPERS, 1630)]:
            self.assertEqual(self.trivet("triangles", *graph).stdout, f"{count}\n")
            self.assertEqual(sum(int(own) for _, own in self.rows("triangles", *graph, "--per-node")), 3 * count)

    def test_components(self):
        for graph, count, largest, label in [
            (VOTES, 24, 7066, "3"),
            ([*VOTES, "--strong"], 5816, 1300, "3"),
            (AUTHORS, 355, 4158, "22"),
            ([*AUTHORS, "--strong"], 355, 4158, "22"),
            (ROUTES, 8, 3397, "AAE"),
            ([*ROUTES, "--strong"], 44, 3354, "AAE"),
            (PAPERS, 78, 2485, "35"),
            ([*PAPERS, "--strong"], 2526, 13, None),
        ]:
            sizes = collections.Counter(group for _, group in self.rows("components", *graph))
            self.assertEqual((len(sizes), max(sizes.values())), (count, largest))
            self.assertIn(label, (sizes.most_common(1)[0][0], None))

    def test_bfs(self):
        for graph, source, reached, farthest in [(VOTES, 30, 2316, 5), (ROUTES, "GKA", 3378, 10)]:
            hops = [int(hops) for _, hops in self.rows("bfs", *graph, "--source", source) if hops != "inf"]
            self.assertEqual((len(hops), max(hops)), (reached, farthest))

    def test_cores(self):
        for graph, largest, holders in [(VOTES, 53, 336), (AUTHORS, 43, 44)]:
            cores = [int(core) for _, core in self.rows("cores", *graph)]
            self.assertEqual((max(cores), cores.count(largest)), (largest, holders))

    def test_graphalytics(self):
        for name, source, options in (("directed", 1, []), ("undirected", 2, ["--undirected"])):
            base = DATA / f"graphalytics/example-{name}"
            for result, (command, *own) in {
                "BFS": ["bfs", "--source", source],
                "SSSP": ["sssp", "--source", source],
                "PR": ["pagerank", "--binary", "--steps", 2],
                "CDLP": ["communities", "--steps", 2],
                "LCC": ["clustering"],
                "WCC": ["components"],
            }.items():
                with self.subTest(f"{name} {result}"):
                    found = dict(self.rows(command, f"{base}.e", "--nodes", f"{base}.v", *own, *options))
                    text = Path(f"{base}-{result}").read_text().replace(str(2**63 - 1), "inf")
                    expected = dict(line.split() for line in text.splitlines())
                    self.assertEqual(found.keys(), expected.keys())
                    for node, value in expected.items():
                        self.assertTrue(math.isclose(float(found[node]), float(value), rel_tol=1e-12), node)

    def test_similar(self):
        one = ["--only", 1, "--top", 3]
        for arguments, expected in [
            ([], {"266": 0.357407710, "313": 0.351561518, "368": 0.345127052}),
            (["--by", "cols"], {"3114": 0.572601260, "480": 0.565636804, "780": 0.564261694}),
            (["--by", "cols", "--metric", "jaccard"], {"780": 0.413559322, "480": 0.411214953, "260": 0.403614458}),
        ]:
            self.assert_best(self.rows("similar", *RATINGS, *one, *arguments), "1", expected)
        cited = self.rows("similar", *PAPERS, "--by", "cols", "--metric", "jaccard", "--only", 35, "--top", 3)
        self.assert_best(cited, "35", {"82920": 0.086206897, "85352": 0.070588235, "287787": 0.060240964})

    def test_svd(self):
        values = self.trivet("svd", *RATINGS, "--rank", 3, "-o", "factors").stdout.split()
        for found, expected in zip(values, (534.4198978, 231.2366114, 191.1508762), strict=True):
            self.assertAlmostEqual(float(found), expected, delta=1e-6)
        self.assertEqual(len(table(self.content("factors.u.tsv"))), 3 * 610)
        self.assertEqual(len(table(self.content("factors.v.tsv"))), 3 * 9724)

    def test_rank_airports_with_names(self):
        self.assert_fails(["pagerank", ROUTES[0]], '"AER"', "--fields")
        self.assert_fails(["pagerank", *ROUTES, *AIRPORTS], "--label-fields KEY,NAME")
        done = self.trivet("pagerank", *ROUTES, *AIRPORTS, "--label-fields", "5,2")
        rows = table(done.stdout)
        self.assertEqual(rows[0][::2], ["ATL", "Hartsfield Jackson Atlanta International Airport"])
        self.assertEqual((len(rows), sum(name == "" for *_, name in rows)), (3425, 163))
        self.assertIn("163 have none", done.stderr)
        by_id = self.trivet("pagerank", ROUTES[0], "--fields", "4,6", *AIRPORTS)
        self.assertEqual(table(by_id.stdout)[15][::2], ["\\N", ""])
        self.assertIn("looks like a missing value", by_id.stderr)

    def test_movie_neighbours_and_recommendations(self):
        movies = ["similar", *RATINGS, "--by", "cols", "--top", 3]
        self.assertEqual(
            [name for *_, name in self.rows(*movies, "--only", 1, *MOVIES)],
            ["Toy Story 2 (1999)", "Jurassic Park (1993)", "Independence Day (a.k.a. ID4) (1996)"],
        )
        self.assert_best(self.rows(*movies), "478", {"806": 1, "1114": 1, "1426": 1}, 0)
        self.assertEqual(self.rows(*movies, "--only", 478, "--min-overlap", 2), [])
        advice = self.rows("recommend", *RATINGS, "--top", 3, *MOVIES)
        self.assert_best(advice, "1", {"2918": 352.68401, "1036": 330.94988, "1968": 328.18051}, 1e-5)
        self.assertEqual(advice[2][3], "Breakfast Club, The (1985)")

    def test_similar_essays(self):
        account = self.trivet("tfidf", ESSAYS, "-o", "weights.h5ad").stderr
        self.assertIn("85 documents, 8547 terms, 59027 entries", account)
        usual = {"the": 0.644247675, "of": 0.385553628, "and": 0.300980574}
        self.assert_best(self.rows("tfidf", ESSAYS, "--top", 3), "fp10.txt", usual)
        alike = self.rows("similar", "weights.h5ad", "--top", 3)
        self.assert_best(alike, "fp10.txt", {"fp43.txt": 0.887450272, "fp37.txt": 0.886625206, "fp22.txt": 0.886195320})
        self.assertEqual(
            self.rows("similar", "-", "--top", 3, stdin=self.trivet("tfidf", ESSAYS).stdout.encode()), alike
        )

        telling = self.trivet("tfidf", ESSAYS, "--max-df", 0.5).stdout
        best = [row for row in table(telling) if row[0] == "fp10.txt"][:3]
        self.assert_best(best, "fp10.txt", {"faction": 0.3024611, "majority": 0.1991565, "parties": 0.1806415}, 1e-7)
        nearest = self.rows("similar", "-", "--top", 1, stdin=telling.encode())
        self.assert_best(nearest, "fp10.txt", {"fp51.txt": 0.2470468}, 1e-7)


if __name__ == "__main__":
    if not os.environ.get("TRIVET_TEST_DATA"):
        sys.exit(SKIPPED)
    unittest.main()

"""NetworKit."""

from collections.abc import Callable

import networkit as nk
import numpy as np
import polars as pl
import scipy.sparse as sp

from peers import graphs
from peers.case import Case, Work
from peers.graphs import DAMPING, TOLERANCE, Method, Run, least_members

VERSION = nk.__version__


def imported(a: sp.coo_array, *, directed: bool = True, weighted: bool = False) -> nk.Graph:
    graph = nk.Graph(a.shape[0], weighted=weighted, directed=directed)
    ends = (a.row.astype(np.uint64), a.col.astype(np.uint64))
    graph.addEdges((a.data, ends) if weighted else ends)
    return graph


def simple(a: sp.coo_array) -> nk.Graph:
    once = graphs.pattern(np.minimum(a.row, a.col), np.maximum(a.row, a.col), a.shape[0])
    return imported(once.tocoo(), directed=False)


def distances(search: Callable[..., nk.distance.SSSP], weighted: bool) -> Method:
    def prepare(a: sp.coo_array, source: int) -> Run:
        graph = imported(a, weighted=weighted)

        def run() -> np.ndarray:
            found = np.asarray(search(graph, source, storePaths=False).run().getDistances(asarray=True))
            return np.where(found > 1e300, np.inf, found)

        return run

    return prepare


def components(a: sp.coo_array, _: int) -> Run:
    graph = imported(a, directed=False)
    return lambda: least_members(np.array(nk.components.ConnectedComponents(graph).run().getPartition().getVector()))


def strong(a: sp.coo_array, _: int) -> Run:
    graph = imported(a)

    def run() -> np.ndarray:
        search = nk.components.StronglyConnectedComponents(graph)
        search.run()
        return least_members(np.array(search.getPartition().getVector()))

    return run


def triangles(a: sp.coo_array, _: int) -> Run:
    graph = simple(a)
    graph.indexEdges()
    return lambda: np.array([sum(nk.sparsification.TriangleEdgeScore(graph).run().scores()) // 3])


def clustering(a: sp.coo_array, _: int) -> Run:
    graph = simple(a)
    return lambda: np.array(nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores())


def cores(a: sp.coo_array, _: int) -> Run:
    graph = simple(a)
    return lambda: np.array(nk.centrality.CoreDecomposition(graph).run().scores())


def pagerank(case: Case) -> tuple[pl.Series, np.ndarray]:
    incoming, keys = graphs.compact_incoming(case.read())
    graph = imported(incoming.tocoo().T, weighted=True)
    rank = nk.centrality.PageRank(graph, DAMPING, TOLERANCE, distributeSinks=nk.centrality.SinkHandling.DistributeSinks)
    rank.norm = nk.centrality.Norm.L1_NORM
    return keys, np.array(rank.run().scores())


WORKS: dict[str, Work] = {
    "pagerank-file": graphs.pagerank_file(pagerank),
    **graphs.works(
        {"bfs": distances(nk.distance.BFS, weighted=False), "sssp": distances(nk.distance.Dijkstra, weighted=True)}
        | {method.__name__: method for method in (components, strong, triangles, clustering, cores)}
    ),
}

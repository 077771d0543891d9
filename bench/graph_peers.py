"""The peers' side of the graph algorithms.

Each function takes the entries and a source, and builds the library's own graph. What it returns computes a value for
each index, or one count. A row through the C++ API times only that second part.
"""

from collections.abc import Callable

import graphblas as gb
import networkit as nk
import numpy as np
import scipy.sparse as sp
from scipy.linalg.blas import dasum
from scipy.sparse import csgraph

Run = Callable[[], np.ndarray]
Method = Callable[[sp.coo_array, int], Run]
Move = Callable[[np.ndarray], np.ndarray]
STEPS = 30
KATZ_FACTOR = 1e-5


def to_graphblas(matrix: sp.csr_array) -> gb.Matrix:
    return gb.Matrix.ss.import_csr(
        nrows=matrix.shape[0],
        ncols=matrix.shape[1],
        indptr=matrix.indptr,
        col_indices=matrix.indices,
        values=matrix.data,
        sorted_cols=True,
        take_ownership=True,
    )


def to_networkit(a: sp.coo_array, *, directed: bool = True, weighted: bool = False) -> nk.Graph:
    graph = nk.Graph(a.shape[0], weighted=weighted, directed=directed)
    ends = (a.row.astype(np.uint64), a.col.astype(np.uint64))
    graph.addEdges((a.data, ends) if weighted else ends)
    return graph


def present(a: sp.coo_array) -> np.ndarray:
    """Which indices are nodes."""
    flags = np.zeros(a.shape[0], bool)
    flags[a.row] = flags[a.col] = True
    return flags


def pattern(rows: np.ndarray, cols: np.ndarray, size: int) -> sp.csr_array:
    """Without loops and repeats."""
    keep = rows != cols
    return sp.csr_array((np.ones(keep.sum(), bool), (rows[keep], cols[keep])), (size, size))


def one_way(a: sp.coo_array) -> sp.csr_array:
    """Each edge of the simple graph once, toward the higher degree, with the nodes still under their own indices."""
    size = a.shape[0]
    degrees = np.bincount(a.row, minlength=size) + np.bincount(a.col, minlength=size)
    place = degrees * size + np.arange(size)
    up = place[a.row] < place[a.col]
    return pattern(np.where(up, a.row, a.col), np.where(up, a.col, a.row), size)


def simple_networkit(a: sp.coo_array) -> nk.Graph:
    once = pattern(np.minimum(a.row, a.col), np.maximum(a.row, a.col), a.shape[0])
    return to_networkit(once.tocoo(), directed=False)


def least_members(labels: np.ndarray) -> np.ndarray:
    first = np.zeros(labels.max() + 1, np.int64)
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    return np.asarray(first[labels])


def distances_networkit(search: Callable[..., nk.distance.SSSP], weighted: bool) -> Method:
    def prepare(a: sp.coo_array, source: int) -> Run:
        graph = to_networkit(a, weighted=weighted)

        def run() -> np.ndarray:
            found = np.asarray(search(graph, source, storePaths=False).run().getDistances(asarray=True))
            return np.where(found > 1e300, np.inf, found)

        return run

    return prepare


def distances_scipy(unweighted: bool) -> Method:
    def prepare(a: sp.coo_array, source: int) -> Run:
        graph = a.tocsr()
        return lambda: csgraph.dijkstra(graph, indices=source, unweighted=unweighted)

    return prepare


def bfs_graphblas(a: sp.coo_array, source: int) -> Run:
    graph = to_graphblas(a.tocsr())

    def run() -> np.ndarray:
        levels = gb.Vector(gb.dtypes.INT32, graph.nrows)
        frontier = gb.Vector.from_coo([source], True, size=graph.nrows)
        level = 0
        while frontier.nvals:
            levels(frontier.S) << level
            frontier(~levels.S, replace=True) << frontier.vxm(graph, gb.semiring.any_pair[bool])
            level += 1
        return np.asarray(levels.to_dense(np.inf, dtype=float))

    return run


def sssp_graphblas(a: sp.coo_array, source: int) -> Run:
    graph = to_graphblas(a.tocsr())

    def run() -> np.ndarray:
        best = gb.Vector.from_scalar(np.inf, graph.nrows)
        frontier = gb.Vector.from_coo([source], [0.0], size=graph.nrows)
        while frontier.nvals:
            best(gb.binary.min) << frontier
            offers = frontier.vxm(graph, gb.semiring.min_plus).new()
            frontier = offers.dup(mask=offers.ewise_mult(best, gb.binary.lt).new().V)
        return np.asarray(best.to_dense())

    return run


def components_networkit(a: sp.coo_array, _: int) -> Run:
    graph = to_networkit(a, directed=False)
    return lambda: least_members(np.array(nk.components.ConnectedComponents(graph).run().getPartition().getVector()))


def strong_networkit(a: sp.coo_array, _: int) -> Run:
    graph = to_networkit(a)

    def run() -> np.ndarray:
        search = nk.components.StronglyConnectedComponents(graph)
        search.run()
        return least_members(np.array(search.getPartition().getVector()))

    return run


def components_scipy(connection: str) -> Method:
    def prepare(a: sp.coo_array, _: int) -> Run:
        graph = a.tocsr()
        return lambda: least_members(csgraph.connected_components(graph, connection=connection)[1])

    return prepare


def components_graphblas(a: sp.coo_array, _: int) -> Run:
    """FastSV."""
    graph = to_graphblas(a.tocsr())
    graph << graph.ewise_add(graph.T, gb.monoid.any)

    def run() -> np.ndarray:
        parents = above = np.arange(graph.nrows, dtype=np.int32)
        while True:
            least = gb.Vector.from_dense(above)
            least(gb.binary.min) << graph.mxv(gb.Vector.from_dense(above), gb.semiring.min_second[gb.dtypes.INT32])
            offers = least.to_dense()
            hooked = np.minimum(parents, offers)
            np.minimum.at(hooked, parents, offers)
            parents, before, above = hooked, above, hooked[hooked]
            if np.array_equal(before, above):
                return np.asarray(above)

    return run


def triangles_graphblas(a: sp.coo_array, _: int) -> Run:
    """As LAGraph does it: the nodes are renumbered by degree, and each edge is one dot product."""
    edges = one_way(a).tocoo()
    size = a.shape[0]
    places = np.argsort(np.argsort(np.bincount(edges.row, minlength=size) + np.bincount(edges.col, minlength=size)))
    ends = places[edges.row], places[edges.col]
    upper = to_graphblas(pattern(np.minimum(*ends), np.maximum(*ends), size))

    def run() -> np.ndarray:
        shared = upper.mxm(upper.T, gb.semiring.plus_pair[gb.dtypes.INT64]).new(mask=upper.S)
        return np.array([shared.reduce_scalar().new().get(0)])

    return run


def triangles_networkit(a: sp.coo_array, _: int) -> Run:
    graph = simple_networkit(a)
    graph.indexEdges()
    return lambda: np.array([sum(nk.sparsification.TriangleEdgeScore(graph).run().scores()) // 3])


def clustering_networkit(a: sp.coo_array, _: int) -> Run:
    graph = simple_networkit(a)
    return lambda: np.array(nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores())


def cores_networkit(a: sp.coo_array, _: int) -> Run:
    graph = simple_networkit(a)
    return lambda: np.array(nk.centrality.CoreDecomposition(graph).run().scores())


def communities_graphblas(a: sp.coo_array, _: int) -> Run:
    """NetworKit's label propagation is asynchronous, and gives other labels."""
    size = a.shape[0]
    edges = to_graphblas(pattern(a.row, a.col, size).astype(np.int64))
    votes = edges.ewise_add(edges.T).new()

    def run() -> np.ndarray:
        labels = np.arange(size)
        for _step in range(10):
            members = to_graphblas(sp.csr_array((np.full(size, size), labels, np.arange(size + 1)), (size, size)))
            counts = votes.mxm(members).new()
            ranks = counts.ewise_mult(counts.apply(gb.indexunary.colindex, 0), gb.binary.minus).new()
            nodes, best = ranks.reduce_rowwise(gb.monoid.max).new().to_coo()
            labels = labels.copy()
            labels[nodes] = -best % size
        return labels

    return run


def degree_numpy(a: sp.coo_array, _: int) -> Run:
    return lambda: np.stack([np.bincount(ends, a.data, a.shape[0]) for ends in (a.row, a.col)])


def moves_scipy(a: sp.coo_array) -> tuple[Move, Move]:
    """Along the edges and against them. SciPy multiplies by the entries as listed, which saves sorting them."""
    incoming = a.T
    return (lambda x: incoming @ x), (lambda x: a @ x)


def moves_graphblas(a: sp.coo_array) -> tuple[Move, Move]:
    incoming = to_graphblas(a.T.tocsr())
    return (
        lambda x: incoming.mxv(gb.Vector.from_dense(x)).new().to_dense(0.0),
        lambda x: gb.Vector.from_dense(x).vxm(incoming).new().to_dense(0.0),
    )


def measured(last: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Takes the change of a step, as a test for convergence must, and returns the new scores."""
    last -= scores
    dasum(last)
    return scores


def hits(along: Move, against: Move, ones: np.ndarray) -> np.ndarray:
    hubs, authorities = ones, ones.copy()
    for _step in range(STEPS):
        moved = along(hubs)
        authorities = measured(authorities, np.multiply(moved, 1 / moved.sum(), out=moved))
        moved = against(authorities)
        hubs = measured(hubs, np.multiply(moved, 1 / moved.sum(), out=moved))
    return np.stack([hubs, authorities])


def katz(along: Move, _: Move, ones: np.ndarray) -> np.ndarray:
    scores = ones.copy()
    for _step in range(STEPS):
        moved = along(scores)
        moved *= KATZ_FACTOR
        moved += ones
        scores = measured(scores, moved)
    scores /= np.linalg.norm(scores)
    return scores


def eigenvector(along: Move, _: Move, ones: np.ndarray) -> np.ndarray:
    scores = ones
    for _step in range(STEPS):
        moved = along(scores)
        moved += scores
        scores = measured(scores, np.multiply(moved, 1 / np.linalg.norm(moved), out=moved))
    return scores


def ranking(
    iterate: Callable[[Move, Move, np.ndarray], np.ndarray], moves: Callable[[sp.coo_array], tuple[Move, Move]]
) -> Method:
    def prepare(a: sp.coo_array, _: int) -> Run:
        along, against = moves(a)
        return lambda: iterate(along, against, present(a).astype(float))

    return prepare


METHODS: dict[str, Method] = {
    "bfs-networkit": distances_networkit(nk.distance.BFS, False),
    "bfs-scipy": distances_scipy(True),
    "bfs-graphblas": bfs_graphblas,
    "sssp-networkit": distances_networkit(nk.distance.Dijkstra, True),
    "sssp-scipy": distances_scipy(False),
    "sssp-graphblas": sssp_graphblas,
    "components-networkit": components_networkit,
    "components-scipy": components_scipy("weak"),
    "components-graphblas": components_graphblas,
    "strong-networkit": strong_networkit,
    "strong-scipy": components_scipy("strong"),
    "triangles-graphblas": triangles_graphblas,
    "triangles-networkit": triangles_networkit,
    "clustering-networkit": clustering_networkit,
    "cores-networkit": cores_networkit,
    "communities-graphblas": communities_graphblas,
    "degree-scipy": degree_numpy,
} | {
    f"{iterate.__name__}-{library}": ranking(iterate, moves)
    for iterate in (hits, katz, eigenvector)
    for library, moves in (("scipy", moves_scipy), ("graphblas", moves_graphblas))
}

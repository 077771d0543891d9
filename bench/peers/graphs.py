"""What the peers share in the graph algorithms.

A method takes the entries and a source, and builds the library's own graph. What it returns computes a value for each
index, or one count. A row in memory times only that second part.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
import scipy.sparse as sp
from scipy.linalg.blas import dasum

from peers.case import Case, Listed, Work
from peers.measuring import Sample, measured

Run = Callable[[], np.ndarray]
Method = Callable[[sp.coo_array, int], Run]
Move = Callable[[np.ndarray], np.ndarray]
STEPS = 30
KATZ_FACTOR = 1e-5
DAMPING = 0.85
TOLERANCE = 1e-9


def present(a: sp.coo_array) -> np.ndarray:
    """Which indices are nodes."""
    flags = np.zeros(a.shape[0], bool)
    flags[a.row] = flags[a.col] = True
    return flags


def pattern(rows: np.ndarray, cols: np.ndarray, size: int) -> sp.csr_array:
    """Without loops and repeats."""
    keep = rows != cols
    return sp.csr_array((np.ones(keep.sum(), bool), (rows[keep], cols[keep])), (size, size))


def least_members(labels: np.ndarray) -> np.ndarray:
    first = np.zeros(labels.max() + 1, np.int64)
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    return np.asarray(first[labels])


def stepped(last: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Takes the change of a step, as a test for convergence must, and returns the new scores."""
    last -= scores
    dasum(last)
    return scores


def hits(along: Move, against: Move, ones: np.ndarray) -> np.ndarray:
    hubs, authorities = ones, ones.copy()
    for _step in range(STEPS):
        moved = along(hubs)
        authorities = stepped(authorities, np.multiply(moved, 1 / moved.sum(), out=moved))
        moved = against(authorities)
        hubs = stepped(hubs, np.multiply(moved, 1 / moved.sum(), out=moved))
    return np.stack([hubs, authorities])


def katz(along: Move, _: Move, ones: np.ndarray) -> np.ndarray:
    scores = ones.copy()
    for _step in range(STEPS):
        moved = along(scores)
        moved *= KATZ_FACTOR
        moved += ones
        scores = stepped(scores, moved)
    scores /= np.linalg.norm(scores)
    return scores


def eigenvector(along: Move, _: Move, ones: np.ndarray) -> np.ndarray:
    scores = ones
    for _step in range(STEPS):
        moved = along(scores)
        moved += scores
        scores = stepped(scores, np.multiply(moved, 1 / np.linalg.norm(moved), out=moved))
    return scores


def rankings(moves: Callable[[sp.coo_array], tuple[Move, Move]]) -> dict[str, Method]:
    """`moves` gives the products with a vector along the edges and against them."""

    def method(iterate: Callable[[Move, Move, np.ndarray], np.ndarray]) -> Method:
        def prepare(a: sp.coo_array, _: int) -> Run:
            along, against = moves(a)
            return lambda: iterate(along, against, present(a).astype(float))

        return prepare

    return {iterate.__name__: method(iterate) for iterate in (hits, katz, eigenvector)}


def compact_incoming(listed: Listed) -> tuple[sp.csr_array, pl.Series]:
    """The transposed graph without the indices that never occur, and the key of each node."""
    incoming = listed.entries.T.tocsr()
    if listed.names is not None:
        return incoming, listed.names
    used = np.diff(incoming.indptr) > 0
    used[incoming.indices] = True
    nodes = np.flatnonzero(used)
    position = np.zeros(incoming.shape[0], np.int32)
    position[nodes] = np.arange(len(nodes))
    starts = np.append(incoming.indptr[nodes], incoming.indptr[-1])
    return sp.csr_array((incoming.data, position[incoming.indices], starts), (len(nodes),) * 2), pl.Series(nodes)


def pagerank_file(rank: Callable[[Case], tuple[pl.Series, np.ndarray]]) -> Work:
    def ranked(case: Case) -> pl.DataFrame:
        keys, scores = rank(case)
        return pl.DataFrame({"node": keys, "score": scores}).sort("score", "node", descending=[True, False])

    return lambda case: case.written(lambda: ranked(case))


def in_memory(name: str, method: Method) -> Work:
    def work(case: Case) -> Sample:
        given = case.compact(square=True)
        with case.file.open() as text:
            source = int(np.searchsorted(given.rows, int(text.readline().split()[0])))
        sample, values = measured(method(given.a.tocoo(), source))
        return sample.checked_by([(given.rows[values] if name == "components" else values[np.isfinite(values)]).sum()])

    return work


def file_to_file(name: str, method: Method) -> Work:
    def result(case: Case) -> pl.DataFrame:
        entries = case.read().entries
        values = method(entries, int(entries.row[0]))()
        if name == "triangles":
            return pl.DataFrame(values)
        keys = np.flatnonzero(present(entries))
        columns = np.atleast_2d(values)[:, keys]
        frame = pl.DataFrame([keys, *columns])
        if name in ("hits", "katz", "eigenvector", "degree"):
            return frame.sort(pl.Series(columns.sum(0) if name == "degree" else columns[-1]), descending=True)
        return frame

    return lambda case: case.written(lambda: result(case))


def works(methods: dict[str, Method]) -> dict[str, Work]:
    return {name: in_memory(name, method) for name, method in methods.items()} | {
        f"{name}-file": file_to_file(name, method) for name, method in methods.items()
    }

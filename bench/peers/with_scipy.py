"""SciPy and NumPy."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import scipy.io
import scipy.sparse as sp
from scipy.sparse import csgraph
from scipy.sparse.linalg import svds

from peers import algebra, graphs
from peers.algebra import Operands
from peers.case import Case, Work, checks_of
from peers.graphs import DAMPING, TOLERANCE, Method, Move, Run
from peers.measuring import Sample, measured, until_flushed
from peers.similarity import best_of, by_row, unit_rows, with_rows

VERSION = scipy.__version__
RANK = 10
# SciPy's Matrix Market code takes every core, whatever the environment says.
scipy.io._fast_matrix_market.PARALLELISM = int(os.environ["OMP_NUM_THREADS"])


def load(case: Case) -> Sample:
    def work() -> tuple[sp.csr_array, Callable[[], np.ndarray]]:
        listed = case.read()
        return listed.entries.tocsr(), listed.numbers

    sample, (a, numbers) = measured(work)
    return sample.checked_by(checks_of(a, *[numbers() * (case.keys != "text")] * 2))


def read_market(case: Case) -> sp.csr_array:
    return scipy.io.mmread(case.file, spmatrix=False).tocsr()


def load_market(case: Case) -> Sample:
    sample, a = measured(lambda: read_market(case))
    return sample.checked_by(checks_of(a, *(np.arange(size) + 1 for size in a.shape)))


def write_market(case: Case) -> Sample:
    """Naming the symmetry spares SciPy a search for it."""
    a = read_market(case)
    return until_flushed(case.output, lambda: scipy.io.mmwrite(case.output, a, symmetry="general"))


def formula_file(formula: Callable[[sp.csr_array], sp.csr_array]) -> Work:
    def result(case: Case) -> pl.DataFrame:
        listed = case.read()
        c = formula(listed.entries.tocsr())
        c.sort_indices()
        c = c.tocoo()
        return pl.DataFrame({"row": listed.keys(c.row), "col": listed.keys(c.col), "value": c.data})

    return lambda case: case.written(lambda: result(case))


def with_values(a: sp.csr_array, values: np.ndarray) -> sp.csr_array:
    return sp.csr_array((values, a.indices, a.indptr), a.shape)


def kept(a: sp.csr_array, keep: np.ndarray) -> sp.csr_array:
    result = sp.csr_array((a.data * keep, a.indices.copy(), a.indptr.copy()), a.shape)
    result.eliminate_zeros()
    return result


def row_of_entries(a: sp.csr_array) -> np.ndarray:
    return np.repeat(np.arange(a.shape[0], dtype=np.int32), np.diff(a.indptr))


def row_means(a: sp.csr_array) -> np.ndarray:
    return np.asarray(by_row(np.add, a, a.data) / np.diff(a.indptr))


def row_deviations(a: sp.csr_array) -> np.ndarray:
    offsets = with_rows(np.subtract, a, row_means(a)).data
    return np.asarray(np.sqrt(row_means(with_values(a, np.square(offsets, out=offsets)))))


def merge_rows(o: Operands) -> sp.csr_array:
    """The keys are in order, so rows that meet lie side by side."""
    firsts = np.flatnonzero(np.diff(o.given.rows // 2, prepend=-1))
    starts = np.append(o.a.indptr[firsts], o.a.indptr[-1])
    merged = sp.csr_array((o.a.data.copy(), o.a.indices.copy(), starts), (len(firsts), o.a.shape[1]))
    merged.sum_duplicates()
    return merged


def normalize_cols(a: sp.csr_array) -> sp.csr_array:
    norms = np.sqrt(with_values(a, a.data * a.data).sum(axis=0))[a.indices]
    return with_values(a, np.divide(a.data, norms, out=norms))


def of_rows(a: sp.csr_array, values: np.ndarray) -> np.ndarray:
    return np.repeat(values, np.diff(a.indptr))


def ascending(o: Operands) -> sp.csr_array:
    places = np.argsort(np.argsort(o.x, kind="stable")).astype(np.int32)
    return kept(o.a, of_rows(o.a, places) < places[o.a.indices])


def odd_cells(o: Operands) -> np.ndarray:
    rows, cols = (keys % 2 == 1 for keys in (o.given.rows, o.given.cols))
    return np.asarray(of_rows(o.a, rows) != cols[o.a.indices])


def merge_cols(o: Operands) -> sp.csr_array:
    places = np.cumsum(np.diff(o.given.cols // 2, prepend=-1) > 0, dtype=np.int32) - 1
    merged = sp.csr_array((o.a.data.copy(), places[o.a.indices], o.a.indptr.copy()), (o.a.shape[0], places[-1] + 1))
    merged.sum_duplicates()
    return merged


FORMULAS: dict[str, Callable[[Operands], Any]] = {
    "zip-rows": lambda o: with_rows(np.add, o.a, o.x),
    "zip-cols": lambda o: with_values(o.a, o.a.data + o.y[o.a.indices]),
    "zip-both": lambda o: with_values(o.a, o.a.data + of_rows(o.a, o.x) * o.y[o.a.indices]),
    "keep-rows": lambda o: kept(o.a, of_rows(o.a, o.x > 3)),
    "keep-cols": lambda o: kept(o.a, (o.y > 3)[o.a.indices]),
    "ascending": ascending,
    "map-entries": lambda o: with_values(o.a, o.a.data + odd_cells(o)),
    "filter-entries": lambda o: kept(o.a, ~odd_cells(o)),
    "even-cols": lambda o: o.a[:, o.given.cols % 2 == 0],
    "merge-cols": merge_cols,
    "col-norms": lambda o: np.sqrt(with_values(o.a, o.a.data * o.a.data).sum(axis=0)),
    "col-means": lambda o: o.a.sum(axis=0) / np.bincount(o.a.indices, minlength=o.a.shape[1]),
    "norm": lambda o: np.linalg.norm(o.a.data),
    "divide": lambda o: with_values(o.a, o.a.data / o.a.data.sum()),
    "propagate": lambda o: with_values(o.a, np.ones(o.a.nnz)) @ o.y,
    "square": lambda o: o.a @ o.a,
    "gram": lambda o: o.a.T @ o.a,
    "times-vector": lambda o: o.a @ o.y,
    "vector-times": lambda o: o.x @ o.a,
    "cube-vector": lambda o: o.a @ (o.a @ (o.a @ o.y)),
    "scale": lambda o: with_values(o.a, 3 * o.a.data),
    "scale-rows": lambda o: with_rows(np.multiply, o.a, o.x),
    "transpose": lambda o: o.a.T.tocsr(),
    "add": lambda o: o.a + o.b,
    "subtract": lambda o: o.a - o.b,
    "hadamard": lambda o: o.a.multiply(o.b),
    "zip": lambda o: o.a.maximum(o.b),
    "keep-cells": lambda o: o.a.multiply(with_values(o.b, np.ones(o.b.nnz))),
    "remove-cells": lambda o: o.a - o.a.multiply(with_values(o.b, np.ones(o.b.nnz))),
    "map": lambda o: with_values(o.a, o.a.data + 1),
    "filter": lambda o: kept(o.a, o.a.data > 5),
    "without-diagonal": lambda o: kept(o.a, o.a.indices != row_of_entries(o.a)),
    "lower": lambda o: kept(o.a, o.a.indices < row_of_entries(o.a)),
    "even-rows": lambda o: o.a[o.given.rows % 2 == 0],
    "merge-rows": merge_rows,
    "diagonal": lambda o: o.a.diagonal(),
    "sum": lambda o: o.a.data.sum(),
    "row-sums": lambda o: o.a.sum(axis=1),
    "col-sums": lambda o: o.a.sum(axis=0),
    "row-maxima": lambda o: by_row(np.maximum, o.a, o.a.data),
    "row-norms": lambda o: np.sqrt(by_row(np.add, o.a, o.a.data * o.a.data)),
    "row-means": lambda o: row_means(o.a),
    "row-deviations": lambda o: row_deviations(o.a),
    "center": lambda o: with_rows(np.subtract, o.a, row_means(o.a)),
    "normalize": lambda o: unit_rows(o.a),
    "normalize-cols": lambda o: normalize_cols(o.a),
}


def distances(unweighted: bool) -> Method:
    def prepare(a: sp.coo_array, source: int) -> Run:
        graph = a.tocsr()
        return lambda: csgraph.dijkstra(graph, indices=source, unweighted=unweighted)

    return prepare


def components(connection: str) -> Method:
    def prepare(a: sp.coo_array, _: int) -> Run:
        graph = a.tocsr()
        return lambda: graphs.least_members(csgraph.connected_components(graph, connection=connection)[1])

    return prepare


def degree(a: sp.coo_array, _: int) -> Run:
    return lambda: np.stack([np.bincount(ends, a.data, a.shape[0]) for ends in (a.row, a.col)])


def moves(a: sp.coo_array) -> tuple[Move, Move]:
    """SciPy multiplies by the entries as they are listed, which saves sorting them."""
    incoming = a.T
    return (lambda x: incoming @ x), (lambda x: a @ x)


def pagerank(case: Case) -> tuple[pl.Series, np.ndarray]:
    listed = case.read()
    entries, size = listed.entries, listed.entries.shape[0]
    degrees = np.bincount(entries.row, entries.data, size)
    present = degrees > 0
    present[entries.col] = True
    shares = np.divide(DAMPING, degrees, out=np.zeros(size), where=degrees > 0)
    along = moves(entries)[0]
    rank = teleport = present / present.sum()
    change = np.inf
    while change > TOLERANCE:
        moved = along(rank * shares)
        moved += (1 - moved.sum()) * teleport
        rank, change = moved, np.abs(moved - rank).sum()
    return listed.keys(np.flatnonzero(present)), rank[present]


def recommend(a: sp.csr_array) -> pl.DataFrame:
    unit = normalize_cols(a)
    alike = (unit.T @ unit).toarray()

    def strip(first: int, last: int) -> np.ndarray:
        own = a[first:last]
        scores = np.asarray(own @ alike)
        scores[own.nonzero()] = 0
        return scores

    return best_of(strip, a.shape)


def svd(solver: str, tolerance: float) -> Work:
    """scikit-learn's default solver is approximate, and its other one is this ARPACK."""

    def work(case: Case) -> Sample:
        sample, (_left, values, _right) = measured(
            lambda: svds(case.rectangular(), RANK, tol=tolerance, solver=solver, rng=0, maxiter=300)
        )
        return sample.checked_by(sorted(values, reverse=True))

    return work


WORKS: dict[str, Work] = {
    "load": load,
    "load-market": load_market,
    "write-market": write_market,
    "convert-file": formula_file(lambda a: a),
    "transpose-file": formula_file(lambda a: a.T.tocsr()),
    "normalize-file": formula_file(lambda a: with_rows(np.divide, a, by_row(np.add, a, np.abs(a.data)))),
    "symmetrize-file": formula_file(lambda a: a + a.T),
    "multiply-file": formula_file(lambda a: a @ a),
    "pagerank-file": graphs.pagerank_file(pagerank),
    "recommend-file": lambda case: case.written(lambda: recommend(case.rectangular())),
    "svd-arpack": svd("arpack", 1e-3),
    "svd-propack": svd("propack", 1e-6),
    **algebra.works(FORMULAS, lambda a: a, lambda x: x, lambda result: result),
    **graphs.works(
        {
            "bfs": distances(unweighted=True),
            "sssp": distances(unweighted=False),
            "components": components("weak"),
            "strong": components("strong"),
            "degree": degree,
            **graphs.rankings(moves),
        }
    ),
}

"""SuiteSparse:GraphBLAS, through python-graphblas. A result's rows may be left unsorted."""

from collections.abc import Callable
from typing import Any

import graphblas as gb
import numpy as np
import polars as pl
import scipy.sparse as sp

from peers import algebra, graphs
from peers.algebra import Operands
from peers.case import Case, Work
from peers.graphs import DAMPING, TOLERANCE, Move, Run, pattern
from peers.measuring import Sample, measured
from peers.similarity import TOP, best_of, unit_rows, without_own

VERSION = ".".join(map(str, gb.ss.about["library_version"]))


def imported(a: sp.csr_array) -> gb.Matrix:
    return gb.Matrix.ss.import_csr(
        nrows=a.shape[0], ncols=a.shape[1], indptr=a.indptr, col_indices=a.indices, values=a.data, sorted_cols=True
    )


def exported(result: gb.Matrix | gb.Vector | gb.Scalar) -> sp.csr_array | np.ndarray | float:
    if isinstance(result, gb.Matrix):
        starts, cols, values = result.to_csr(sort=False)
        return sp.csr_array((values, cols.view(np.int64), starts.view(np.int64)), result.shape)
    return np.asarray(result.to_dense(0.0)) if isinstance(result, gb.Vector) else float(result.get(0.0))


def row_norms(a: gb.Matrix) -> gb.Vector:
    return a.ewise_mult(a).new().reduce_rowwise().new().apply(gb.unary.sqrt).new()


def normalize_cols(a: gb.Matrix) -> gb.Matrix:
    norms = a.ewise_mult(a).new().reduce_columnwise().new().apply(gb.unary.sqrt).new()
    return a.mxm(norms.diag(), gb.semiring.any_truediv).new()


def top(a: gb.Matrix) -> gb.Matrix:
    values, places = (part.select("col<=", TOP - 1).new() for part in a.ss.sort(gb.binary.gt))
    starts, _, best = values.to_csr()
    return gb.Matrix.from_csr(starts, places.to_csr()[2], best, ncols=a.ncols)


FORMULAS: dict[str, Callable[[Operands], Any]] = {
    "zip-rows": lambda o: o.x.diag().mxm(o.a, gb.semiring.any_plus).new(),
    "zip-cols": lambda o: o.a.mxm(o.y.diag(), gb.semiring.any_plus).new(),
    "keep-rows": lambda o: o.x.select(">", 3.0).new().diag().mxm(o.a, gb.semiring.any_second).new(),
    "keep-cols": lambda o: o.a.mxm(o.y.select(">", 3.0).new().diag(), gb.semiring.any_first).new(),
    "even-cols": lambda o: o.a[:, np.flatnonzero(o.given.cols % 2 == 0)].new(),
    "top-cols": lambda o: top(o.a.T.new()).T.new(),
    "propagate": lambda o: o.a.mxv(o.y, gb.semiring.plus_second).new(),
    "square": lambda o: o.a.mxm(o.a).new(),
    "gram": lambda o: o.a.T.mxm(o.a).new(),
    "times-vector": lambda o: o.a.mxv(o.y).new(),
    "vector-times": lambda o: o.x.vxm(o.a).new(),
    "cube-vector": lambda o: o.a.mxv(o.a.mxv(o.a.mxv(o.y).new()).new()).new(),
    "scale": lambda o: o.a.apply(gb.binary.times, right=3.0).new(),
    "scale-rows": lambda o: o.x.diag().mxm(o.a).new(),
    "transpose": lambda o: o.a.T.new(),
    "add": lambda o: o.a.ewise_add(o.b).new(),
    "subtract": lambda o: o.a.ewise_union(o.b, gb.binary.minus, 0.0, 0.0).new(),
    "hadamard": lambda o: o.a.ewise_mult(o.b).new(),
    "zip": lambda o: o.a.ewise_add(o.b, gb.monoid.max).new(),
    "keep-cells": lambda o: o.a.ewise_mult(o.b, gb.binary.first).new(),
    "remove-cells": lambda o: o.a.dup(mask=~o.b.S),
    "map": lambda o: o.a.apply(gb.binary.plus, right=1.0).new(),
    "filter": lambda o: o.a.select(">", 5.0).new(),
    "without-diagonal": lambda o: o.a.select("offdiag").new(),
    "lower": lambda o: o.a.select("tril", -1).new(),
    "top": lambda o: top(o.a),
    "even-rows": lambda o: o.a[np.flatnonzero(o.given.rows % 2 == 0), :].new(),
    "diagonal": lambda o: o.a.diag(),
    "sum": lambda o: o.a.reduce_scalar().new(),
    "row-sums": lambda o: o.a.reduce_rowwise().new(),
    "col-sums": lambda o: o.a.reduce_columnwise().new(),
    "row-maxima": lambda o: o.a.reduce_rowwise(gb.monoid.max).new(),
    "row-norms": lambda o: row_norms(o.a),
    "normalize": lambda o: row_norms(o.a).diag().mxm(o.a, gb.semiring.any_rdiv).new(),
    "normalize-cols": lambda o: normalize_cols(o.a),
}


def multiply(case: Case) -> pl.DataFrame:
    listed = case.read()
    entries, size = listed.entries, listed.entries.shape[0]
    a = gb.Matrix.from_coo(entries.row, entries.col, entries.data, nrows=size, ncols=size, dup_op=gb.binary.plus)
    rows, cols, values = a.mxm(a).new().to_coo()
    if (entries.data == 1).all():  # whole numbers are written faster as integers
        values = values.astype(np.int64)
    return pl.DataFrame({"row": listed.keys(rows), "col": listed.keys(cols), "value": values})


class PageRank:
    """As LAGraph does it: pull along the transpose, with the ranks divided by the out-degrees first."""

    def __init__(self, case: Case) -> None:
        incoming, self.keys = graphs.compact_incoming(case.read())
        size = incoming.shape[0]
        degrees = np.bincount(incoming.indices, incoming.data, size)
        self.shares = gb.Vector.from_dense(np.divide(DAMPING, degrees, out=np.zeros(size), where=degrees > 0))
        self.dead_ends = gb.Vector.from_coo(np.flatnonzero(degrees == 0), True, size=size)
        self.incoming = imported(incoming)
        self.rank = gb.Vector.from_dense(np.full(size, 1 / size))
        self.previous = self.rank.dup()
        self.weights = self.rank.dup()

    def step(self) -> float:
        self.rank, self.previous = self.previous, self.rank
        stuck = self.previous.inner(self.dead_ends, gb.semiring.plus_first).new().get(0.0)
        self.weights << self.previous.ewise_mult(self.shares)
        self.rank[:] << (1 - DAMPING + DAMPING * stuck) / self.rank.size
        self.rank(gb.binary.plus) << self.incoming.mxv(self.weights)
        self.previous(gb.binary.minus) << self.rank
        self.previous << self.previous.apply(gb.unary.abs)
        return float(self.previous.reduce().new().value)


def pagerank_step(case: Case) -> Sample:
    steps = 100
    rank = PageRank(case)
    for _step in range(5):
        rank.step()
    sample = measured(lambda: [rank.step() for _ in range(steps)])[0]
    return Sample(sample.seconds / steps, 0, [float(np.linalg.norm(rank.rank.to_dense()))])


def pagerank(case: Case) -> tuple[pl.Series, np.ndarray]:
    rank = PageRank(case)
    while rank.step() > TOLERANCE:
        pass
    return rank.keys, rank.rank.to_dense()


def bfs(a: sp.coo_array, source: int) -> Run:
    graph = imported(a.tocsr())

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


def sssp(a: sp.coo_array, source: int) -> Run:
    graph = imported(a.tocsr())

    def run() -> np.ndarray:
        best = gb.Vector.from_scalar(np.inf, graph.nrows)
        frontier = gb.Vector.from_coo([source], [0.0], size=graph.nrows)
        while frontier.nvals:
            best(gb.binary.min) << frontier
            offers = frontier.vxm(graph, gb.semiring.min_plus).new()
            frontier = offers.dup(mask=offers.ewise_mult(best, gb.binary.lt).new().V)
        return np.asarray(best.to_dense())

    return run


def components(a: sp.coo_array, _: int) -> Run:
    """FastSV."""
    graph = imported(a.tocsr())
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


def triangles(a: sp.coo_array, _: int) -> Run:
    """As LAGraph does it: the nodes are renumbered by degree, and each edge is one dot product."""
    size = a.shape[0]
    places = np.argsort(np.argsort(np.bincount(a.row, minlength=size) + np.bincount(a.col, minlength=size)))
    ends = places[a.row], places[a.col]
    upper = imported(pattern(np.minimum(*ends), np.maximum(*ends), size))

    def run() -> np.ndarray:
        shared = upper.mxm(upper.T, gb.semiring.plus_pair[gb.dtypes.INT64]).new(mask=upper.S)
        return np.array([shared.reduce_scalar().new().get(0)])

    return run


def communities(a: sp.coo_array, _: int) -> Run:
    """NetworKit's label propagation is asynchronous, and gives other labels."""
    size = a.shape[0]
    edges = imported(pattern(a.row, a.col, size).astype(np.int64))
    votes = edges.ewise_add(edges.T).new()

    def run() -> np.ndarray:
        labels = np.arange(size)
        for _step in range(10):
            members = imported(sp.csr_array((np.full(size, size), labels, np.arange(size + 1)), (size, size)))
            counts = votes.mxm(members).new()
            ranks = counts.ewise_mult(counts.apply(gb.indexunary.colindex, 0), gb.binary.minus).new()
            nodes, best = ranks.reduce_rowwise(gb.monoid.max).new().to_coo()
            labels = labels.copy()
            labels[nodes] = -best % size
        return labels

    return run


def moves(a: sp.coo_array) -> tuple[Move, Move]:
    incoming = imported(a.T.tocsr())
    return (
        lambda x: incoming.mxv(gb.Vector.from_dense(x)).new().to_dense(0.0),
        lambda x: gb.Vector.from_dense(x).vxm(incoming).new().to_dense(0.0),
    )


def all_cosines(case: Case) -> Sample:
    """In strips that are thrown away."""
    step = 250
    unit = unit_rows(case.rectangular())
    left, right = imported(unit), imported(unit.T.tocsr())
    strips = [slice(first, min(first + step, left.nrows)) for first in range(0, left.nrows, step)]
    return measured(lambda: [left[rows, :].new().mxm(right).new().clear() for rows in strips])[0]


def similar(a: sp.csr_array) -> pl.DataFrame:
    unit = unit_rows(a)
    left, right = imported(unit), imported(unit.T.tocsr())
    product = gb.Matrix(float, 1, right.ncols)

    def strip(first: int, last: int) -> np.ndarray:
        product.resize(last - first, right.ncols)
        product << left[first:last, :].new().mxm(right)
        return without_own(product.to_dense(0.0), first)

    return best_of(strip, (a.shape[0],) * 2)


WORKS: dict[str, Work] = {
    "multiply-file": lambda case: case.written(lambda: multiply(case)),
    "step": pagerank_step,
    "pagerank-file": graphs.pagerank_file(pagerank),
    "similar": all_cosines,
    "similar-file": lambda case: case.written(lambda: similar(case.rectangular())),
    **algebra.works(FORMULAS, imported, gb.Vector.from_dense, exported),
    **graphs.works(
        {method.__name__: method for method in (bfs, sssp, components, triangles, communities)} | graphs.rankings(moves)
    ),
}

# python-graphblas sets up its operators on first use. This is too small to start a thread, which a fork would lose.
_ONE = gb.Matrix.from_coo([0], [0], [1.0])
for _formula in ("square", "subtract", "filter", "normalize"):
    FORMULAS[_formula](Operands(_ONE, _ONE, None, None, None))  # type: ignore[arg-type]

"""The peers' side of the benchmarks:  peers.py WORK FILE OUTPUT

It prints the seconds, the peak memory in bytes, and numbers to compare with Trivet's. Starting Python and importing
the libraries count toward neither. Integer keys serve as indices directly, which is the peers' best case.
"""

import csv
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import eigen_peer
import graph_peers
import graphblas as gb
import h5ad
import learning_peers
import mkl_sparse
import networkit as nk
import numpy as np
import polars as pl
import scipy.io
import scipy.sparse as sp
from graph_peers import to_graphblas
from measuring import flushed, memory

T = TypeVar("T")
Result = tuple[float, ...]
DAMPING = 0.85
TOLERANCE = 1e-9


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def summary(values: np.ndarray) -> Result:
    return len(values), float(np.linalg.norm(values))


def read(file: str) -> tuple[sp.coo_array, pl.Series | None]:
    """The entries by Polars, and the names of the indices if the keys are text."""
    separator = "," if file.endswith(".csv") else "\t"
    with open(file) as text:
        first = next(csv.reader(text, delimiter=separator))
    key = pl.Int32 if first[0].isdigit() else pl.String
    schema = dict(zip(("row", "col", "value"), (key, key, pl.Float64)[: len(first)], strict=False))
    frame = pl.read_csv(file, separator=separator, has_header=False, schema=schema)
    names = None
    if key == pl.String:  # quicker than reading as Categorical, a join or an Enum
        frame = frame.cast({"row": pl.Categorical, "col": pl.Categorical})
        names = pl.Categories().to_series()
    rows, cols = (frame[axis].to_physical().to_numpy().view(np.int32) for axis in ("row", "col"))
    values = frame["value"].to_numpy() if len(first) > 2 else np.ones(len(frame))
    size = max(rows.max(), cols.max()) + 1
    return sp.coo_array((values, (rows, cols)), shape=(size, size)), names


def load(file: str, _: str) -> Result:
    seconds, matrix = timed(lambda: read(file)[0].tocsr())
    return seconds, *summary(matrix.data)


def load_market(file: str, _: str) -> Result:
    seconds, matrix = timed(lambda: scipy.io.mmread(file, spmatrix=False).tocsr())
    return seconds, *summary(matrix.data)


def load_h5ad(file: str, _: str) -> Result:
    seconds, keyed = timed(lambda: h5ad.read(file))
    return seconds, *summary(keyed.matrix.data)


def time_write(output: str, write: Callable[[], object]) -> Result:
    """Until the file is on the disk, as Trivet's is."""

    def work() -> None:
        write()
        flushed(output)

    return timed(work)[:1]


def write_market(file: str, output: str) -> Result:
    """Naming the symmetry spares SciPy a search for it."""
    a = scipy.io.mmread(file, spmatrix=False).tocsr()
    return time_write(output, lambda: scipy.io.mmwrite(output, a, symmetry="general"))


def write_tsv(file: str, output: str) -> Result:
    """The entries are already in a frame, in the order in which Trivet writes them."""
    entries = read(file)[0].tocsr().tocoo()
    frame = pl.DataFrame({"row": entries.row, "col": entries.col, "value": entries.data})
    return time_write(output, lambda: frame.write_csv(output, separator="\t", include_header=False))


def write_h5ad(file: str, output: str) -> Result:
    keyed = h5ad.read(file)
    return time_write(output, lambda: h5ad.write(output, keyed))


def square_scipy(file: str, _: str) -> Result:
    a = read(file)[0].tocsr()
    seconds, product = timed(lambda: a @ a)
    return seconds, *summary(product.data)


def square_mkl(file: str, _: str) -> Result:
    small = sp.eye_array(1000, format="csr")
    mkl_sparse.square(mkl_sparse.handle_of(small))  # loads its kernels and starts its threads
    a = read(file)[0].tocsr()
    handle = mkl_sparse.handle_of(a)
    seconds, product = timed(lambda: mkl_sparse.square(handle))
    return seconds, *summary(mkl_sparse.values_of(product))


def time_graphblas(file: str, formula: Callable[[gb.Matrix], Any]) -> Result:
    """The result's rows may be left unsorted."""
    a = to_graphblas(read(file)[0].tocsr())
    seconds, result = timed(lambda: formula(a).new())
    return seconds, *summary(result.to_coo(rows=False, columns=False, sort=False)[2])


def compact(file: str, square: bool = False) -> tuple[sp.csr_array, np.ndarray]:
    """Without the indices that never occur, which Trivet does not have either; and those of the columns."""
    a = read(file)[0].tocsr()
    rows, cols = (nodes_of(a),) * 2 if square else (np.flatnonzero(np.diff(a.indptr)), np.unique(a.indices))
    a = a[rows][:, cols]
    a.sort_indices()
    return sp.csr_array((a.data, a.indices.astype(np.int32), a.indptr.astype(np.int32)), a.shape), cols


def on_scipy(formula: Callable[..., Any], operands: int = 1) -> Callable[[str, str], Result]:
    """A second operand is the transpose of the first."""

    def work(file: str, _: str) -> Result:
        a = compact(file, operands == 2)[0]
        given = (a, a.T.tocsr())[:operands]
        seconds, result = timed(lambda: formula(*given))
        return seconds, *summary(result.data if sp.issparse(result) else result)

    return work


def on_graphblas(formula: Callable[..., Any], operands: int = 1) -> Callable[[str, str], Result]:
    def work(file: str, _: str) -> Result:
        a = compact(file, operands == 2)[0]
        given = [to_graphblas(matrix) for matrix in (a, a.T.tocsr())[:operands]]
        formula(*[gb.Matrix.from_coo([0], [0], [1.0])] * operands).new()  # python-graphblas sets up on first use
        seconds, result = timed(lambda: formula(*given).new())
        return seconds, *summary(result.to_coo()[-1])

    return work


def normalize_scipy(a: sp.csr_array) -> sp.csr_array:
    """Quicker than a product with a diagonal matrix."""
    norms = np.sqrt(np.add.reduceat(a.data * a.data, a.indptr[:-1]))
    values = np.repeat(norms, np.diff(a.indptr))
    return sp.csr_array((np.divide(a.data, values, out=values), a.indices, a.indptr), a.shape)


def normalize_graphblas(a: gb.Matrix) -> gb.core.matrix.MatrixExpression:
    norms = a.ewise_mult(a).new().reduce_rowwise().new().apply(gb.unary.sqrt).new()
    return norms.diag().mxm(a, gb.semiring.any_rdiv)


def dense_values(keys: np.ndarray, width: int) -> np.ndarray:
    return ((keys[:, None] * 31 + np.arange(width) * 17) % 101 + 1) / 101


def times_dense_mkl(file: str, _: str) -> Result:
    small = sp.eye_array(1000, format="csr")
    mkl_sparse.times_dense(mkl_sparse.handle_of(small), 1000, np.ones((1000, 64)))
    a, cols = compact(file)
    handle, x = mkl_sparse.handle_of(a), dense_values(cols, 64)
    mkl_sparse.prepare_for_dense(handle, 64)
    seconds, product = timed(lambda: mkl_sparse.times_dense(handle, a.shape[0], x))
    return seconds, *summary(product.ravel())


def times_dense_eigen(file: str, _: str) -> Result:
    a, cols = compact(file)
    eigen, x = eigen_peer.library(Path(file).parent), dense_values(cols, 64)
    seconds, product = timed(lambda: eigen_peer.sparse_times_dense(eigen, a, x))
    return seconds, *summary(product.ravel())


def dense_square_eigen(file: str, _: str) -> Result:
    eigen, a = eigen_peer.library(Path(file).parent), dense_values(np.arange(3000), 3000)
    seconds, product = timed(lambda: eigen_peer.square_on_one_thread(eigen, a))
    return seconds, *summary(product.ravel())


def nodes_of(matrix: sp.csr_array) -> np.ndarray:
    """The indices that occur, from the transposed graph."""
    present = np.diff(matrix.indptr) > 0
    present[matrix.indices] = True
    return np.flatnonzero(present)


def iterate(move: Callable[[np.ndarray], np.ndarray], teleport: np.ndarray) -> np.ndarray:
    rank = teleport
    while True:
        moved = move(rank)
        moved *= DAMPING
        moved += (1 - moved.sum()) * teleport
        change = np.abs(moved - rank).sum()
        rank = moved
        if change <= TOLERANCE:
            return rank


class GraphBlasRank:
    """PageRank as LAGraph does it: pull along the transpose, with the ranks divided by the out-degrees first."""

    def __init__(self, incoming: sp.csr_array, nodes: np.ndarray) -> None:
        size = incoming.shape[0]
        degrees = np.bincount(incoming.indices, incoming.data, size)
        self.shares = gb.Vector.from_dense(np.divide(DAMPING, degrees, out=np.zeros(size), where=degrees > 0))
        self.dead_ends = gb.Vector.from_coo(nodes[degrees[nodes] == 0], True, size=size)
        self.incoming = to_graphblas(incoming)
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


def compact_incoming(file: str) -> tuple[sp.csr_array, pl.Series]:
    """The transposed graph without the indices that never occur, and the key of each node."""
    entries, names = read(file)
    incoming = entries.T.tocsr()
    del entries
    nodes = nodes_of(incoming)
    if names is not None:
        return incoming, names
    position = np.zeros(incoming.shape[0], np.int32)
    position[nodes] = np.arange(len(nodes))
    starts = np.append(incoming.indptr[nodes], incoming.indptr[-1])
    return sp.csr_array((incoming.data, position[incoming.indices], starts), (len(nodes),) * 2), pl.Series(nodes)


def step_graphblas(file: str, _: str) -> Result:
    steps = 50
    incoming, keys = compact_incoming(file)
    rank = GraphBlasRank(incoming, np.arange(len(keys)))
    for _step in range(5):
        rank.step()
    seconds, _changes = timed(lambda: [rank.step() for _ in range(steps)])
    return seconds / steps, float(np.linalg.norm(rank.rank.to_dense()))


def rank_graphblas(file: str) -> tuple[pl.Series, np.ndarray]:
    incoming, keys = compact_incoming(file)
    rank = GraphBlasRank(incoming, np.arange(len(keys)))
    del incoming
    while rank.step() > TOLERANCE:
        pass
    return keys, rank.rank.to_dense()


def rank_scipy(file: str) -> tuple[pl.Series, np.ndarray]:
    """SciPy multiplies by the entries as they are listed, which saves sorting them."""
    entries, names = read(file)
    size = entries.shape[0]
    degrees = np.bincount(entries.row, entries.data, size)
    present = degrees > 0
    present[entries.col] = True
    shares = np.divide(1, degrees, out=np.zeros(size), where=degrees > 0)
    incoming = entries.T
    rank = iterate(lambda scores: incoming @ (scores * shares), present / present.sum())
    return pl.Series(np.flatnonzero(present)) if names is None else names, rank[present]


def rank_networkit(file: str) -> tuple[pl.Series, np.ndarray]:
    incoming, keys = compact_incoming(file)
    entries = incoming.tocoo()
    graph = nk.Graph(len(keys), weighted=True, directed=True)
    graph.addEdges((entries.data, (entries.col.astype(np.uint64), entries.row.astype(np.uint64))))
    rank = nk.centrality.PageRank(graph, DAMPING, TOLERANCE, distributeSinks=nk.centrality.SinkHandling.DistributeSinks)
    rank.norm = nk.centrality.Norm.L1_NORM
    return keys, np.array(rank.run().scores())


def rank_file(rank: Callable[[str], tuple[pl.Series, np.ndarray]]) -> Callable[[str, str], Result]:
    def write(file: str, output: str) -> None:
        keys, scores = rank(file)
        frame = pl.DataFrame({"node": keys, "score": scores}).sort("score", "node", descending=[True, False])
        frame.write_csv(output, separator="\t", include_header=False)

    return lambda file, output: timed(lambda: write(file, output))[:1]


def multiply_file(file: str, output: str) -> None:
    entries = read(file)[0]
    a = gb.Matrix.from_coo(
        entries.row, entries.col, entries.data, nrows=entries.shape[0], ncols=entries.shape[1], dup_op=gb.binary.plus
    )
    rows, cols, values = a.mxm(a).new().to_coo()
    if (entries.data == 1).all():  # whole numbers are written faster as integers
        values = values.astype(np.int64)
    pl.DataFrame({"row": rows, "col": cols, "value": values}).write_csv(output, separator="\t", include_header=False)


def write_frame(frame: pl.DataFrame, output: str) -> None:
    frame.write_csv(output, separator="\t", include_header=False)


def in_memory(method: graph_peers.Method) -> Callable[[str, str], Result]:
    """Trivet's graph has no repeats, and no indices that never occur, so this one has none either."""

    def work(file: str, _: str) -> Result:
        listed = read(file)[0]
        keys = np.flatnonzero(graph_peers.present(listed))
        entries = listed.tocsr()[keys][:, keys].tocoo()
        seconds, values = timed(method(entries, int(np.searchsorted(keys, listed.row[0]))))
        is_label = method in (graph_peers.components_networkit, graph_peers.components_graphblas)
        return seconds, float((keys[values] if is_label else values[np.isfinite(values)]).sum())

    return work


def file_to_file(name: str, method: graph_peers.Method) -> Callable[[str, str], Result]:
    def write(file: str, output: str) -> None:
        entries = read(file)[0]
        values = method(entries, int(entries.row[0]))()
        if len(values) == 1:
            return write_frame(pl.DataFrame(values), output)
        keys = np.flatnonzero(graph_peers.present(entries))
        columns = np.atleast_2d(values)[:, keys]
        frame = pl.DataFrame([keys, *columns])
        if name.startswith(("hits", "katz", "eigenvector", "degree")):
            frame = frame.sort(pl.Series(columns.sum(0) if name.startswith("degree") else columns[-1]), descending=True)
        return write_frame(frame, output)

    return lambda file, output: time_write(output, lambda: write(file, output))


def rectangular(file: str) -> sp.csr_array:
    entries = read(file)[0]
    return sp.csr_array((entries.data, (entries.row, entries.col)))


def frame_to_file(make: Callable[[sp.csr_array], pl.DataFrame]) -> Callable[[str, str], Result]:
    return lambda file, output: time_write(output, lambda: write_frame(make(rectangular(file)), output))


def cosines_graphblas(file: str, _: str) -> Result:
    """All of them, in strips that are thrown away."""
    step = 250
    unit = learning_peers.unit_rows(rectangular(file))
    left, right = to_graphblas(unit.copy()), to_graphblas(unit.T.tocsr())
    strips = [slice(first, min(first + step, left.nrows)) for first in range(0, left.nrows, step)]
    return timed(lambda: [left[rows, :].new().mxm(right).new().clear() for rows in strips])[:1]


def svd(solver: str) -> Callable[[str, str], Result]:
    def work(file: str, _: str) -> Result:
        seconds, (_left, values, _right) = timed(lambda: learning_peers.svd_scipy(rectangular(file), solver))
        return seconds, *values

    return work


WORKS: dict[str, Callable[[str, str], Result]] = {
    "load": load,
    "load-market": load_market,
    "load-h5ad": load_h5ad,
    "write-market": write_market,
    "write-tsv": write_tsv,
    "write-h5ad": write_h5ad,
    "square-scipy": square_scipy,
    "square-mkl": square_mkl,
    "square-graphblas": lambda file, _: time_graphblas(file, lambda a: a.mxm(a)),
    "transpose-graphblas": lambda file, _: time_graphblas(file, lambda a: a.T),
    "add-scipy": on_scipy(lambda a, b: a + b, 2),
    "add-graphblas": on_graphblas(lambda a, b: a.ewise_add(b), 2),
    "hadamard-scipy": on_scipy(lambda a, b: a.multiply(b), 2),
    "hadamard-graphblas": on_graphblas(lambda a, b: a.ewise_mult(b), 2),
    "normalize-scipy": on_scipy(normalize_scipy),
    "normalize-graphblas": on_graphblas(normalize_graphblas),
    "row-sums-scipy": on_scipy(lambda a: a.sum(axis=1)),
    "row-sums-graphblas": on_graphblas(lambda a: a.reduce_rowwise()),
    "col-sums-scipy": on_scipy(lambda a: a.sum(axis=0)),
    "col-sums-graphblas": on_graphblas(lambda a: a.reduce_columnwise()),
    "times-dense-mkl": times_dense_mkl,
    "times-dense-eigen": times_dense_eigen,
    "dense-square-eigen": dense_square_eigen,
    "step-graphblas": step_graphblas,
    "rank-graphblas": rank_file(rank_graphblas),
    "rank-scipy": rank_file(rank_scipy),
    "rank-networkit": rank_file(rank_networkit),
    "multiply-graphblas": lambda file, output: timed(lambda: multiply_file(file, output))[:1],
    "cosines-graphblas": cosines_graphblas,
    "similar-graphblas-file": frame_to_file(learning_peers.similar_graphblas),
    "similar-sklearn-file": frame_to_file(learning_peers.similar_sklearn),
    "recommend-scipy-file": frame_to_file(learning_peers.recommend_scipy),
    "tfidf-sklearn-file": lambda folder, output: time_write(
        output, lambda: write_frame(learning_peers.tfidf_sklearn(Path(folder)), output)
    ),
    "svd-arpack": svd("arpack"),
    "svd-propack": svd("propack"),
    **{name: in_memory(method) for name, method in graph_peers.METHODS.items()},
    **{f"{name}-file": file_to_file(name, method) for name, method in graph_peers.METHODS.items()},
}


def main() -> None:
    work, file, output = sys.argv[1:]
    small = gb.Matrix.from_coo([0], [0], [1.0])
    small.mxm(small).new()  # python-graphblas sets up its operators on first use
    # SciPy's Matrix Market code takes every core, whatever the environment says.
    scipy.io._fast_matrix_market.PARALLELISM = pl.thread_pool_size()
    before = memory("VmRSS")
    seconds, *checks = WORKS[work](file, output)
    print(seconds, memory("VmHWM") - before, *checks)


if __name__ == "__main__":
    main()

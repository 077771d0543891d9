"""What the peers share in similarity and recommendations: a product comes in dense strips, and the best are kept."""

from collections.abc import Callable

import numpy as np
import polars as pl
import scipy.sparse as sp

TOP = 10
STRIP_CELLS = 1 << 23


def best_of(strip: Callable[[int, int], np.ndarray], shape: tuple[int, int]) -> pl.DataFrame:
    frames = []
    step, top = max(1, STRIP_CELLS // shape[1]), min(TOP, shape[1])
    for first in range(0, shape[0], step):
        scores = strip(first, min(first + step, shape[0]))
        cols = np.argpartition(scores, -top, axis=1)[:, -top:]
        rows = np.repeat(np.arange(first, first + len(scores)), top)
        values = np.take_along_axis(scores, cols, axis=1)
        frames.append(pl.DataFrame({"row": rows, "col": cols.ravel(), "score": values.ravel()}))
    return pl.concat(frames).filter(pl.col("score") > 0).sort("row", "score", descending=[False, True])


def by_row(ufunc: np.ufunc, a: sp.csr_array, values: np.ndarray) -> np.ndarray:
    """Reduces `values`, one for each entry. An empty row gives 0."""
    filled = np.diff(a.indptr) > 0
    if filled.all():
        return ufunc.reduceat(values, a.indptr[:-1])
    result = np.zeros(a.shape[0])
    result[filled] = ufunc.reduceat(values, a.indptr[:-1][filled])
    return result


def with_rows(ufunc: np.ufunc, a: sp.csr_array, x: np.ndarray) -> sp.csr_array:
    """`ufunc(value, x[row])`, which is quicker than a product with a diagonal matrix."""
    values = np.repeat(x, np.diff(a.indptr))
    return sp.csr_array((ufunc(a.data, values, out=values), a.indices, a.indptr), a.shape)


def unit_rows(a: sp.csr_array) -> sp.csr_array:
    return with_rows(np.divide, a, np.sqrt(by_row(np.add, a, a.data * a.data)))


def without_own(scores: np.ndarray, first: int) -> np.ndarray:
    np.fill_diagonal(scores[:, first:], 0)
    return scores

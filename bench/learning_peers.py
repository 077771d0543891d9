"""The peers' side of similarity, recommendations, TF-IDF and the SVD."""

from collections.abc import Callable
from pathlib import Path

import graphblas as gb
import numpy as np
import polars as pl
import scipy.sparse as sp
from graph_peers import to_graphblas
from scipy.sparse.linalg import svds
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

TOP = 10
RANK = 10
STRIP_CELLS = 1 << 23
Strips = Callable[[int, int], np.ndarray]


def best_of(strips: Strips, shape: tuple[int, int]) -> pl.DataFrame:
    """The best columns of each row of a matrix that comes in dense strips."""
    frames = []
    step = max(1, STRIP_CELLS // shape[1])
    for first in range(0, shape[0], step):
        scores = strips(first, min(first + step, shape[0]))
        cols = np.argpartition(scores, -TOP, axis=1)[:, -TOP:]
        rows = np.repeat(np.arange(first, first + len(scores)), TOP)
        values = np.take_along_axis(scores, cols, axis=1)
        frames.append(pl.DataFrame({"row": rows, "col": cols.ravel(), "score": values.ravel()}))
    return pl.concat(frames).filter(pl.col("score") > 0).sort("row", "score", descending=[False, True])


def unit_rows(a: sp.csr_array) -> sp.csr_array:
    return normalize(a)


def without_own(scores: np.ndarray, first: int) -> np.ndarray:
    np.fill_diagonal(scores[:, first:], 0)
    return scores


def similar_graphblas(a: sp.csr_array) -> pl.DataFrame:
    unit = unit_rows(a)
    left, right = to_graphblas(unit.copy()), to_graphblas(unit.T.tocsr())
    product = gb.Matrix(float, 1, right.ncols)

    def strip(first: int, last: int) -> np.ndarray:
        product.resize(last - first, right.ncols)
        product << left[first:last, :].new().mxm(right)
        return without_own(product.to_dense(0.0), first)

    return best_of(strip, (a.shape[0],) * 2)


def similar_sklearn(a: sp.csr_array) -> pl.DataFrame:
    """This is the product behind its cosine_similarity and NearestNeighbors, with the normalizing done once."""
    unit = unit_rows(a)
    right = unit.T.tocsr()
    return best_of(
        lambda first, last: without_own(safe_sparse_dot(unit[first:last], right, dense_output=True), first),
        (a.shape[0],) * 2,
    )


def recommend_scipy(a: sp.csr_array) -> pl.DataFrame:
    unit = normalize(a, axis=0)
    alike = (unit.T @ unit).toarray()

    def strip(first: int, last: int) -> np.ndarray:
        own = a[first:last]
        scores = np.asarray(own @ alike)
        scores[own.nonzero()] = 0
        return scores

    return best_of(strip, a.shape)


def tfidf_sklearn(folder: Path) -> pl.DataFrame:
    files = sorted(folder.iterdir())
    vectorizer = TfidfVectorizer(input="filename")
    weights = vectorizer.fit_transform(files).tocoo()
    frame = pl.DataFrame({"row": weights.row, "col": weights.col, "weight": weights.data})
    return frame.sort("row", "weight", descending=[False, True]).select(
        pl.lit(pl.Series([file.name for file in files])).gather(pl.col("row")).alias("document"),
        pl.lit(pl.Series(vectorizer.get_feature_names_out().tolist())).gather(pl.col("col")).alias("term"),
        "weight",
    )


def svd_scipy(a: sp.csr_array, solver: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """scikit-learn's default solver is approximate, and its other one is this ARPACK."""
    left, values, right = svds(a, RANK, tol=1e-6 if solver == "propack" else 1e-3, solver=solver, rng=0, maxiter=300)
    order = np.argsort(-values)
    return left[:, order], values[order], right[order].T

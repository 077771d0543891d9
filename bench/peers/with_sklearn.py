"""scikit-learn."""

from pathlib import Path

import polars as pl
import scipy.sparse as sp
import sklearn
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from peers.case import Work
from peers.similarity import best_of, without_own

VERSION = sklearn.__version__


def similar(a: sp.csr_array) -> pl.DataFrame:
    """This is the product behind its cosine_similarity and NearestNeighbors, with the normalizing done once."""
    unit = normalize(a)
    right = unit.T.tocsr()
    return best_of(
        lambda first, last: without_own(safe_sparse_dot(unit[first:last], right, dense_output=True), first),
        (a.shape[0],) * 2,
    )


def tfidf(folder: Path) -> pl.DataFrame:
    files = sorted(folder.iterdir())
    vectorizer = TfidfVectorizer(input="filename")
    weights = vectorizer.fit_transform(files).tocoo()
    frame = pl.DataFrame({"row": weights.row, "col": weights.col, "weight": weights.data})
    return frame.sort("row", "weight", descending=[False, True]).select(
        pl.lit(pl.Series([file.name for file in files])).gather(pl.col("row")).alias("document"),
        pl.lit(pl.Series(vectorizer.get_feature_names_out().tolist())).gather(pl.col("col")).alias("term"),
        "weight",
    )


WORKS: dict[str, Work] = {
    "similar-file": lambda case: case.written(lambda: similar(case.rectangular())),
    "tfidf-file": lambda case: case.written(lambda: tfidf(case.file)),
}

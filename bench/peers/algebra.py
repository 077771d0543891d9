"""What the peers share in the rows of single operations. algebra_side.cpp has Trivet's formulas, by the same names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from peers.case import Case, Compact, Work, checks_of
from peers.measuring import Sample, measured

DENSE_WIDTH = 64
DENSE_SIDE = 3000
BINARY = ("add", "subtract", "hadamard", "zip", "keep-cells", "remove-cells")
SQUARE = (*BINARY, "square", "cube-vector", "diagonal", "without-diagonal", "lower", "ascending")
ROW_VECTORS = ("row-sums", "row-norms", "row-means", "row-deviations", "row-maxima", "times-vector", "diagonal")


@dataclass
class Operands:
    """In a library's own types. `b` is the transpose, and `x` and `y` are full vectors over the rows and columns."""

    a: Any
    b: Any
    x: Any
    y: Any
    given: Compact


def dense_values(keys: np.ndarray, width: int) -> np.ndarray:
    return ((keys[:, None] % 101 * 31 + np.arange(width) * 17) % 101 + 1) / 101


def keys_of_result(name: str, given: Compact) -> tuple[np.ndarray, ...]:
    rows, cols = given.rows, given.cols
    return {
        **dict.fromkeys((*ROW_VECTORS, "cube-vector", "propagate"), (rows,)),
        **dict.fromkeys(("col-sums", "col-norms", "col-means", "vector-times"), (cols,)),
        **dict.fromkeys(("sum", "norm"), ()),
        "even-cols": (rows, cols[cols % 2 == 0]),
        "merge-cols": (rows, np.unique(cols // 2)),
        "transpose": (cols, rows),
        "gram": (cols, cols),
        "even-rows": (rows[rows % 2 == 0], cols),
        "merge-rows": (np.unique(rows // 2), cols),
        "times-dense": (rows, np.arange(DENSE_WIDTH)),
    }.get(name, (rows, cols))


def works(
    formulas: dict[str, Callable[[Operands], Any]],
    matrix: Callable[[sp.csr_array], Any],
    vector: Callable[[np.ndarray], Any],
    exported: Callable[[Any], Any],
) -> dict[str, Work]:
    """`matrix` and `vector` make the library's operands, and `exported` turns its result back. None is timed."""

    def work_for(name: str) -> Work:
        def work(case: Case) -> Sample:
            given = case.compact(name in SQUARE)
            b = matrix(given.a.T.tocsr()) if name in BINARY else None
            x, y = (vector(keys % 7 + 1.0) for keys in (given.rows, given.cols))
            operands = Operands(matrix(given.a), b, x, y, given)
            sample, result = measured(lambda: formulas[name](operands))
            return sample.checked_by(checks_of(exported(result), *keys_of_result(name, given)) if case.checked else [])

        return work

    return {name: work_for(name) for name in formulas}

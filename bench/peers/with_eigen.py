"""Eigen's products, compiled for this processor and called directly."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from peers.algebra import DENSE_SIDE, DENSE_WIDTH, dense_values
from peers.case import Case, Work, checks_of
from peers.measuring import Sample, measured


def compiled() -> ctypes.CDLL:
    include = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    options = ["-O3", "-DNDEBUG", "-march=native", "-fopenmp", "-shared", "-fPIC", "-w"]
    with tempfile.NamedTemporaryFile(suffix=".so") as built:
        subprocess.run(["g++", *options, *include, Path(__file__).with_suffix(".cpp"), "-o", built.name], check=True)
        return ctypes.CDLL(built.name)


VERSION = subprocess.check_output(["pkg-config", "--modversion", "eigen3"], text=True).strip()
library = compiled()


def filled(shape: tuple[int, int], function: str, sizes: tuple[int, ...], *arrays: np.ndarray) -> np.ndarray:
    out = np.empty(shape)
    getattr(library, function)(*sizes, *(ctypes.c_void_p(array.ctypes.data) for array in (*arrays, out)))
    return out


def times_dense(case: Case) -> Sample:
    given = case.compact(square=False)
    a, x = given.a, dense_values(given.cols, DENSE_WIDTH)
    sample, result = measured(
        lambda: filled(
            (a.shape[0], DENSE_WIDTH), "sparse_times_dense", (*a.shape, DENSE_WIDTH), a.indptr, a.indices, a.data, x
        )
    )
    return sample.checked_by(checks_of(result, given.rows, np.arange(DENSE_WIDTH)))


def dense_square(_: Case) -> Sample:
    keys = np.arange(DENSE_SIDE)
    a = dense_values(keys, DENSE_SIDE)
    sample, result = measured(lambda: filled((DENSE_SIDE, DENSE_SIDE), "square_on_one_thread", (DENSE_SIDE,), a))
    return sample.checked_by(checks_of(result, keys, keys))


WORKS: dict[str, Work] = {"times-dense": times_dense, "dense-square": dense_square}

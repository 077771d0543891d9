"""Eigen's products, compiled for this processor and called directly."""

import ctypes
import functools
import subprocess
from pathlib import Path

import numpy as np
import scipy.sparse as sp

SOURCE = Path(__file__).with_suffix(".cpp")


@functools.cache
def library(folder: Path) -> ctypes.CDLL:
    built = folder / "eigen_peer.so"
    if not built.exists() or built.stat().st_mtime < SOURCE.stat().st_mtime:
        include = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
        options = ["-O3", "-DNDEBUG", "-march=native", "-fopenmp", "-shared", "-fPIC", "-w"]
        subprocess.run(["g++", *options, *include, SOURCE, "-o", built], check=True)
    return ctypes.CDLL(str(built))


def pointers(*arrays: np.ndarray) -> list[ctypes.c_void_p]:
    return [ctypes.c_void_p(array.ctypes.data) for array in arrays]


def square_on_one_thread(eigen: ctypes.CDLL, a: np.ndarray) -> np.ndarray:
    out = np.empty_like(a)
    eigen.square_on_one_thread(len(a), *pointers(a, out))
    return out


def sparse_times_dense(eigen: ctypes.CDLL, a: sp.csr_array, x: np.ndarray) -> np.ndarray:
    out = np.empty((a.shape[0], x.shape[1]))
    eigen.sparse_times_dense(*a.shape, x.shape[1], *pointers(a.indptr, a.indices, a.data, x, out))
    return out

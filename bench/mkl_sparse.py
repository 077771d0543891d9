"""MKL's sparse product, called directly so that no wrapper's copies are timed."""

import ctypes
import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp

NON_TRANSPOSE = 10
GENERAL = 20
ROW_MAJOR = 101
library = ctypes.CDLL(str(Path(sys.prefix) / "lib" / "libmkl_rt.so"))


def call(name: str, *arguments: object) -> None:
    status = getattr(library, name)(*arguments)
    if status != 0:
        raise RuntimeError(f"{name} returned {status}")


def handle_of(matrix: sp.csr_array) -> ctypes.c_void_p:
    """A view of `matrix`, which has 32-bit indices and must outlive it."""
    handle = ctypes.c_void_p()
    arrays = (matrix.indptr, matrix.indptr[1:], matrix.indices, matrix.data)
    pointers = (ctypes.c_void_p(array.ctypes.data) for array in arrays)
    call("mkl_sparse_d_create_csr", ctypes.byref(handle), 0, *matrix.shape, *pointers)
    return handle


def square(handle: ctypes.c_void_p) -> ctypes.c_void_p:
    """The product, with its rows left unsorted."""
    product = ctypes.c_void_p()
    call("mkl_sparse_spmm", NON_TRANSPOSE, handle, handle, ctypes.byref(product))
    return product


def values_of(handle: ctypes.c_void_p) -> np.ndarray:
    base, rows, cols = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    starts, ends, indices = (ctypes.POINTER(ctypes.c_int)() for _ in range(3))
    values = ctypes.POINTER(ctypes.c_double)()
    call("mkl_sparse_d_export_csr", handle, *map(ctypes.byref, (base, rows, cols, starts, ends, indices, values)))
    return np.ctypeslib.as_array(values, (ends[rows.value - 1],))


class Description(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int), ("mode", ctypes.c_int), ("diag", ctypes.c_int))


def prepare_for_dense(handle: ctypes.c_void_p, width: int) -> None:
    call("mkl_sparse_set_mm_hint", handle, NON_TRANSPOSE, Description(GENERAL), ROW_MAJOR, width, 100)
    call("mkl_sparse_optimize", handle)


def times_dense(handle: ctypes.c_void_p, rows: int, x: np.ndarray) -> np.ndarray:
    out = np.empty((rows, x.shape[1]))
    one, zero, width = ctypes.c_double(1), ctypes.c_double(0), x.shape[1]
    source, target = (ctypes.c_void_p(array.ctypes.data) for array in (x, out))
    general = Description(GENERAL)
    call("mkl_sparse_d_mm", NON_TRANSPOSE, one, handle, general, ROW_MAJOR, source, width, width, zero, target, width)
    return out

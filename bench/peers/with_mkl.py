"""MKL's sparse products, called directly so that no wrapper's copies are timed. Rows are left unsorted."""

import ctypes
import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from peers import algebra
from peers.algebra import DENSE_WIDTH, Operands
from peers.case import Case, Work, checks_of
from peers.measuring import Sample, measured

NON_TRANSPOSE, TRANSPOSE = 10, 11
GENERAL = 20
ROW_MAJOR = 101
ONE, ZERO = ctypes.c_double(1), ctypes.c_double(0)
Handle = ctypes.c_void_p
library = ctypes.CDLL(str(Path(sys.prefix) / "lib" / "libmkl_rt.so"))
_about = ctypes.create_string_buffer(200)
library.MKL_Get_Version_String(_about, len(_about))
VERSION = _about.value.decode().split("Version ")[1].split("-")[0]


class Description(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int), ("mode", ctypes.c_int), ("diag", ctypes.c_int))


def call(name: str, *arguments: object) -> None:
    pointed = (ctypes.c_void_p(given.ctypes.data) if isinstance(given, np.ndarray) else given for given in arguments)
    if status := getattr(library, f"mkl_sparse_{name}")(*pointed):
        raise RuntimeError(f"{name} returned {status}")


def view_of(a: sp.csr_array) -> Handle:
    """`a` has 32-bit indices, and must outlive it."""
    handle = Handle()
    call("d_create_csr", ctypes.byref(handle), 0, *a.shape, a.indptr, a.indptr[1:], a.indices, a.data)
    return handle


def product(operation: int, a: Handle) -> Handle:
    result = Handle()
    call("spmm", operation, a, a, ctypes.byref(result))
    return result


def imported(a: sp.csr_array) -> tuple[Handle, sp.csr_array]:
    small = sp.eye_array(1000, format="csr")
    product(NON_TRANSPOSE, view_of(small))  # loads its kernels and starts its threads
    return view_of(a), a


def exported(result: Handle | np.ndarray) -> sp.csr_array | np.ndarray:
    if isinstance(result, np.ndarray):
        return result
    base, rows, cols = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    starts, ends, indices = (ctypes.POINTER(ctypes.c_int)() for _ in range(3))
    values = ctypes.POINTER(ctypes.c_double)()
    call("d_export_csr", result, *map(ctypes.byref, (base, rows, cols, starts, ends, indices, values)))
    offsets = np.append(0, np.ctypeslib.as_array(ends, (rows.value,))).astype(np.int32)
    entries = (np.ctypeslib.as_array(array, (offsets[-1],)) for array in (values, indices))
    return sp.csr_array((*entries, offsets), (rows.value, cols.value))


def add(o: Operands) -> Handle:
    result = Handle()
    call("d_add", NON_TRANSPOSE, o.a[0], ONE, o.b[0], ctypes.byref(result))
    return result


def times_vector(operation: int, a: Handle, x: np.ndarray, size: int) -> np.ndarray:
    out = np.empty(size)
    call("d_mv", operation, ONE, a, Description(GENERAL), x, ZERO, out)
    return out


def times_dense(case: Case) -> Sample:
    given, width = case.compact(square=False), DENSE_WIDTH
    a, x, general = imported(given.a)[0], algebra.dense_values(given.cols, width), Description(GENERAL)
    call("set_mm_hint", a, NON_TRANSPOSE, general, ROW_MAJOR, width, 100)
    call("optimize", a)

    def work() -> np.ndarray:
        out = np.empty((len(given.rows), width))
        call("d_mm", NON_TRANSPOSE, ONE, a, general, ROW_MAJOR, x, width, width, ZERO, out, width)
        return out

    sample, result = measured(work)
    return sample.checked_by(checks_of(result, given.rows, np.arange(width)))


WORKS: dict[str, Work] = {"times-dense": times_dense} | algebra.works(
    {
        "square": lambda o: product(NON_TRANSPOSE, o.a[0]),
        "gram": lambda o: product(TRANSPOSE, o.a[0]),
        "add": add,
        "times-vector": lambda o: times_vector(NON_TRANSPOSE, o.a[0], o.y, len(o.x)),
        "vector-times": lambda o: times_vector(TRANSPOSE, o.a[0], o.x, len(o.y)),
    },
    imported,
    lambda x: x,
    exported,
)

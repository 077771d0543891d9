"""AnnData files by h5py, with the chunks and filters that Trivet writes. Like Trivet, it handles the keys too."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse as sp

from peers.case import Case, Work, checks_of
from peers.measuring import Sample, measured, until_flushed

VERSION = h5py.__version__
CHUNK = 1 << 16
FILTERS = {"shuffle": True, "compression": "gzip", "compression_opts": 1, "fletcher32": True}


@dataclass
class Keyed:
    """The keys are `bytes` objects, which h5py reads and writes without converting them."""

    matrix: sp.csr_array
    rows: np.ndarray
    cols: np.ndarray


def encoding(kind: str, version: str) -> dict[str, str]:
    return {"encoding-type": kind, "encoding-version": version}


def read(path: Path) -> Keyed:
    with h5py.File(path) as file:
        x = file["X"]
        matrix = sp.csr_array((x["data"][:], x["indices"][:], x["indptr"][:]), tuple(x.attrs["shape"]))
        return Keyed(matrix, file["obs/_index"][:], file["var/_index"][:])


def write(path: Path, keyed: Keyed) -> None:
    with h5py.File(path, "w") as file:
        file.attrs.update(encoding("anndata", "0.1.0"))
        x = file.create_group("X")
        x.attrs.update(encoding("csr_matrix", "0.1.0"), shape=keyed.matrix.shape)
        for name in ("indptr", "indices", "data"):
            array = getattr(keyed.matrix, name)
            x.create_dataset(name, data=array, chunks=(min(CHUNK, len(array)),), **FILTERS)
        for name, keys in (("obs", keyed.rows), ("var", keyed.cols)):
            frame = file.create_group(name)
            frame.attrs.update(encoding("dataframe", "0.2.0") | {"_index": "_index", "column-order": []})
            index = frame.create_dataset("_index", data=keys, dtype=h5py.string_dtype())
            index.attrs.update(encoding("string-array", "0.2.0"))


def time_read(case: Case) -> Sample:
    sample, keyed = measured(lambda: read(case.file))
    return sample.checked_by(checks_of(keyed.matrix, keyed.rows.astype(np.int64), keyed.cols.astype(np.int64)))


def time_write(case: Case) -> Sample:
    keyed = read(case.file)
    return until_flushed(case.output, lambda: write(case.output, keyed))


WORKS: dict[str, Work] = {"load": time_read, "write": time_write}

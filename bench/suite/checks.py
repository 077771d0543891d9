"""A few numbers from an output file, on which all sides must agree."""

import hashlib
from pathlib import Path

import numpy as np
import polars as pl
import scipy.io

from peers.case import checks_of


def fields_of(path: Path) -> pl.LazyFrame:
    return pl.scan_csv(path, separator="\t", has_header=False, infer_schema=False, raise_if_empty=False)


def of_entries(path: Path) -> list[float]:
    """Their number, and the sum of the last field, with each value weighted by the text of the others."""
    if path.suffix == ".mtx":
        a = scipy.io.mmread(path, spmatrix=False).tocsr()
        return checks_of(a, *map(np.arange, a.shape))
    if path.suffix == ".h5ad":
        from peers import with_h5py  # it may be missing

        keyed = with_h5py.read(path)
        return checks_of(keyed.matrix, keyed.rows.astype(np.int64), keyed.cols.astype(np.int64))
    return of_fields(path, -1)


def of_fields(path: Path, keys: int = 1) -> list[float]:
    """The same for lines of so many keys, and then numbers."""
    fields = fields_of(path)
    names = fields.collect_schema().names()
    if not names:
        return [0]
    weight = pl.sum_horizontal(pl.lit(1), *(pl.col(name).hash(i) % 1009 for i, name in enumerate(names[:keys])))
    values = (pl.col(name).cast(pl.Float64).replace(np.inf, -1) for name in names[keys:])
    sums = ((value * weight).sum().alias(f"sum{i}") for i, value in enumerate(values))
    return list(fields.select(pl.len(), weight.sum().alias("keys"), *sums).collect(engine="streaming").row(0))


def of_best(path: Path) -> list[float]:
    """Without the neighbours, among which the sides break ties differently."""
    fields = fields_of(path).select(pl.nth(0).hash() % 1009 * pl.nth(2).cast(pl.Float64))
    return list(fields.select(pl.len(), pl.first().sum()).collect().row(0))


def of_sorted(path: Path) -> list[float]:
    """And the order of the first field."""
    order = fields_of(path).select((pl.first().hash() % 1009 * (pl.int_range(pl.len()) % 1013)).sum())
    return [*of_fields(path), order.collect().item()]


def of_bytes(path: Path) -> list[float]:
    """For outputs that are the same byte for byte. It comes in small numbers, since those are compared to rounding."""
    with path.open("rb") as file:
        return list(hashlib.file_digest(file, "sha256").digest())

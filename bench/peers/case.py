"""A peer's input, which Polars reads for all of them, and the numbers by which a result is checked."""

import csv
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse as sp

from peers.measuring import Sample, until_flushed


@dataclass
class Listed:
    """A square matrix as its file lists it. Without `names`, the keys are the indices."""

    entries: sp.coo_array
    names: pl.Series | None

    def keys(self, indices: np.ndarray) -> pl.Series:
        return pl.Series(indices) if self.names is None else self.names.gather(indices)

    def numbers(self) -> np.ndarray:
        """Of each index: its key if that is an integer, or else 0."""
        return self.keys(np.arange(self.entries.shape[0])).cast(pl.Int64, strict=False).fill_null(0).to_numpy()


@dataclass
class Compact:
    """Sorted, and without indices that never occur, as Trivet's matrices are."""

    a: sp.csr_array
    rows: np.ndarray
    cols: np.ndarray


@dataclass
class Case:
    file: Path
    output: Path
    keys: str  # "index" where they serve as indices, which is the peers' best case
    checked: bool  # whether the result's numbers are wanted
    mebibytes: int = 0  # a limit on memory

    def schema(self) -> tuple[str, dict[str, type[pl.DataType]]]:
        """And the separator. A user would know both."""
        separator = "," if self.file.suffix == ".csv" else "\t"
        with self.file.open() as text:
            width = len(next(csv.reader(text, delimiter=separator)))
        key = pl.Int32 if self.keys == "index" else pl.String
        return separator, dict(zip(("row", "col", "value"), (key, key, pl.Float64)[:width], strict=False))

    def read(self) -> Listed:
        separator, schema = self.schema()
        frame = pl.read_csv(self.file, separator=separator, has_header=False, schema=schema)
        names = None
        if self.keys != "index":  # quicker than reading as Categorical, a join or an Enum
            frame = frame.cast({"row": pl.Categorical, "col": pl.Categorical})
            names = pl.Categories().to_series()
        rows, cols = (frame[axis].to_physical().to_numpy().view(np.int32) for axis in ("row", "col"))
        values = frame["value"].to_numpy() if "value" in schema else np.ones(len(frame))
        size = max(rows.max(), cols.max()) + 1
        return Listed(sp.coo_array((values, (rows, cols)), shape=(size, size)), names)

    def rectangular(self) -> sp.csr_array:
        entries = self.read().entries
        return sp.csr_array((entries.data, (entries.row, entries.col)))

    def compact(self, square: bool) -> Compact:
        """Kept beside the input, since making it is not timed."""
        kept = self.file.with_name(f"{self.file.name}.{'square' if square else 'compact'}.pickle")
        if not kept.exists():
            listed = self.read()
            a, numbers = listed.entries.tocsr(), listed.numbers()
            rows, cols = (np.flatnonzero(np.bincount(ends)) for ends in listed.entries.coords)
            if square:
                rows = cols = np.union1d(rows, cols)
            rows, cols = (used[np.argsort(numbers[used], kind="stable")] for used in (rows, cols))
            a = a[rows][:, cols].sorted_indices()
            a = sp.csr_array((a.data, a.indices.astype(np.int32), a.indptr.astype(np.int32)), a.shape)
            partial = kept.with_suffix(".partial")
            partial.write_bytes(pickle.dumps(Compact(a, numbers[rows], numbers[cols])))
            partial.rename(kept)
        with kept.open("rb") as file:
            compact: Compact = pickle.load(file)
        return compact

    def written(self, make: Callable[[], pl.DataFrame]) -> Sample:
        return until_flushed(self.output, lambda: make().write_csv(self.output, separator="\t", include_header=False))


Work = Callable[[Case], Sample]


def checks_of(result: sp.sparray | np.ndarray | float, *keys: np.ndarray) -> list[float]:
    """The L2 norm, and the sum of the absolute values, each weighted by its keys. `keys` has an array for each axis."""
    sizes = abs(result)
    weighted = float(np.sum(sizes))
    for axis, some in enumerate(keys):
        sums = sizes if len(keys) == 1 else sizes.sum(axis=1 - axis)
        weighted += (axis + 1) * float(sums @ (some % 1009))
    return [float(np.linalg.norm(result.data if isinstance(result, sp.sparray) else np.ravel(result))), weighted]

"""The files that rows read. Each is made once, and kept under a name that says how."""

import hashlib
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
import scipy.io
import scipy.sparse as sp

from suite.shapes import SHAPES

SMALL = 1000
KEYS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "index": lambda key: key,
    "id": lambda key: (key.hash(1) // 16).cast(pl.Int64),  # 60 bits
    "short": lambda key: pl.format("user_{}", key),
    "long": lambda key: pl.format("user_{}", key + 10**8),
    "URL": lambda key: pl.format("https://www.site{}.example/articles/{}/index.html", key % 5003, key),
    "comma": lambda key: pl.format("user{}{}", pl.when(key % 8 == 0).then(pl.lit(", ")).otherwise(pl.lit("_")), key),
}


def write_tsv(frame: pl.DataFrame, path: Path) -> None:
    frame.write_csv(path, separator="\t", include_header=False)


def write_market(frame: pl.DataFrame, path: Path) -> None:
    rows, cols, values = (column.to_numpy() for column in frame)
    scipy.io.mmwrite(path, sp.coo_array((values, (rows, cols))), symmetry="general")


def write_h5ad(frame: pl.DataFrame, path: Path) -> None:
    from peers import with_h5py  # it may be missing

    axes = ("row", "col")
    rows, cols = ((frame[axis].rank("dense") - 1).cast(pl.Int32).to_numpy() for axis in axes)
    keys = (frame[axis].unique().sort().cast(pl.String).cast(pl.Binary).to_numpy() for axis in axes)
    with_h5py.write(path, with_h5py.Keyed(sp.csr_array((frame["value"].to_numpy(), (rows, cols))), *keys))


def as_words(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.group_by("row", maintain_order=True).agg(pl.format("u{}", "col").str.join(" "))


def write_documents(frame: pl.DataFrame, folder: Path) -> None:
    folder.mkdir()
    for row, words in as_words(frame).iter_rows():
        (folder / str(row)).write_text(words)


def write_sides(frame: pl.DataFrame, folder: Path) -> None:
    """For a join: the records, and each key once more, in another order."""
    folder.mkdir()
    write_tsv(frame, folder / "left.tsv")
    write_tsv(frame.unique("row").sort("col", "row"), folder / "right.tsv")


WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    ".tsv": write_tsv,
    ".csv": lambda frame, path: frame.write_csv(path, include_header=False, quote_style="non_numeric"),
    ".mtx": write_market,
    ".h5ad": write_h5ad,
    ".txt": lambda frame, path: write_tsv(as_words(frame).drop("row"), path),
    ".documents": write_documents,
    ".sides": write_sides,
}


def made_once(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        partial = path.with_name("partial" + path.suffix)  # some writers go by the suffix
        shutil.rmtree(partial, ignore_errors=True)
        write(partial)
        partial.rename(path)
    return path


@dataclass(frozen=True)
class Generated:
    shape: str
    entries: int
    keys: str = "index"
    values: str = ""  # none, "short" with two decimal places, "long" with 17 digits, or "tfidf"
    order: str = ""  # as the shape makes them, "sorted" or "shuffled"
    format: str = ".tsv"

    @property
    def key_type(self) -> str:
        return "text" if self.format == ".txt" or self.keys not in ("index", "id") else self.keys

    def __str__(self) -> str:
        parts = (self.shape, self.entries, self.keys, self.values, self.order)
        return "-".join(str(part).replace(" ", "-") for part in parts if part) + self.format

    def shrunk(self, times: int) -> "Generated":
        return replace(self, entries=max(self.entries >> times, min(self.entries, SMALL)))

    def frame(self, seed: int) -> pl.DataFrame:
        random = np.random.default_rng(seed)
        frame = pl.DataFrame(dict(zip(("row", "col"), SHAPES[self.shape](random, self.entries), strict=True)))
        if self.values == "tfidf":
            rarity = ((1 + pl.col("row").n_unique()) / (1 + pl.len().over("col"))).log() + 1
            frame = frame.group_by("row", "col", maintain_order=True).len()
            frame = frame.select("row", "col", value=pl.col("len") * rarity)
        elif self.values:
            frame = frame.unique(maintain_order=True)
            values = random.random(len(frame)) if self.values == "long" else random.integers(1, 1000, len(frame)) / 100
            frame = frame.with_columns(value=values)
        if self.order:
            frame = frame.sort("row", "col") if self.order == "sorted" else frame[random.permutation(len(frame))]
        keyed = ("row",) if self.format == ".sides" else ("row", "col")
        return frame.with_columns(KEYS[self.keys](pl.col(axis)).alias(axis) for axis in keyed)

    def path(self, folder: Path, seed: int) -> Path:
        return made_once(folder / f"seed{seed}-{self}", lambda path: WRITERS[self.format](self.frame(seed), path))


@dataclass(frozen=True)
class Own:
    """A user's matrix, as clean TSV that the peers can read too: with its own keys as text, or with them numbered."""

    file: Path
    command: Path
    options: tuple[str, ...]
    key_type: str

    def __str__(self) -> str:
        return f"{self.file.name}-{self.key_type}"

    def shrunk(self, _: int) -> "Own":
        return self

    def write(self, path: Path) -> None:
        subprocess.run([self.command, "convert", self.file, *self.options, "-o", path, "--quiet"], check=True)
        if self.key_type == "index":
            schema = {"row": pl.String, "col": pl.String, "value": pl.Float64}
            frame = pl.read_csv(path, separator="\t", has_header=False, schema=schema)
            keys = pl.Enum(pl.concat([frame["row"], frame["col"]]).unique(maintain_order=True))
            write_tsv(frame.with_columns(pl.col("row", "col").cast(keys).to_physical()), path)

    def path(self, folder: Path, _: int) -> Path:
        version = repr((self.file.resolve(), self.file.stat().st_mtime_ns, self.options)).encode()
        return made_once(folder / f"own-{hashlib.sha256(version).hexdigest()[:16]}-{self.key_type}.tsv", self.write)


Input = Generated | Own

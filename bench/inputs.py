"""Seeded inputs for the benchmarks, as tab-separated files unless their name ends in another format's suffix."""

from collections.abc import Callable
from pathlib import Path

import h5ad
import numpy as np
import polars as pl
import scipy.io
import scipy.sparse as sp
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Edges = tuple[Ids, Ids]


def rmat(random: np.random.Generator, scale: int) -> Edges:
    """Graph 500's skewed graph: 16 edges a node, repeats included, with the ids shuffled."""
    count = 16 << scale
    rows = np.zeros(count, np.int64)
    cols = np.zeros(count, np.int64)
    for _ in range(scale):
        draw = random.random(count, dtype=np.float32)
        rows = 2 * rows + (draw >= 0.76)
        cols = 2 * cols + (((draw >= 0.57) & (draw < 0.76)) | (draw >= 0.95))
    names = random.permutation(1 << scale)
    return names[rows], names[cols]


def uniform(random: np.random.Generator, nodes: int, degree: int) -> Edges:
    rows = np.repeat(np.arange(nodes), degree)
    return rows, random.integers(0, nodes, len(rows))


def stencil(side: int) -> Edges:
    """Each point of a cube with its 26 neighbours and itself."""
    line = np.array([(i, j) for i in range(side) for j in range(max(i - 1, 0), min(i + 2, side))])
    rows, cols = (((end[:, None] * side + end).reshape(-1, 1) * side + end).ravel() for end in line.T)
    return rows, cols


def grid(side: int) -> Edges:
    """Each point with its four neighbours."""
    points = np.arange(side * side).reshape(side, side)
    ends = [
        np.concatenate([part.ravel() for part in parts])
        for parts in ((points[:-1], points[:, :-1]), (points[1:], points[:, 1:]))
    ]
    return np.concatenate(ends), np.concatenate(ends[::-1])


def star(nodes: int) -> Edges:
    """Edges run both ways."""
    ends = [np.zeros(nodes - 1, np.int64), np.arange(1, nodes)]
    return np.concatenate(ends), np.concatenate(ends[::-1])


def cycles(nodes: int) -> Edges:
    """A path with an edge back around every three nodes."""
    firsts = np.arange(0, nodes - 2, 3)
    return np.concatenate([np.arange(nodes - 1), firsts + 2]), np.concatenate([np.arange(1, nodes), firsts])


def zipf(random: np.random.Generator, rows: int, length: int, cols: int, flatness: int) -> Edges:
    """Column k is drawn in proportion to 1 / (k + flatness), as words and best-sellers are."""
    shares = 1 / (np.arange(cols) + flatness)
    return np.repeat(np.arange(rows), length), random.choice(cols, rows * length, p=shares / shares.sum())


def term_weights(words: Edges) -> pl.DataFrame:
    counts = pattern(words).group_by("row", "col", maintain_order=True).len()
    rarity = ((1 + pl.col("row").n_unique()) / (1 + pl.len().over("col"))).log() + 1
    return counts.select("row", "col", value=pl.col("len") * rarity)


def write_documents(frame: pl.DataFrame, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for row, words in frame.group_by("row").agg(pl.format("u{}", "col").str.join(" ")).iter_rows():
        (folder / str(row)).write_text(words)


def pattern(edges: Edges) -> pl.DataFrame:
    return pl.DataFrame({"row": edges[0], "col": edges[1]})


def weighted(random: np.random.Generator, edges: Edges) -> pl.DataFrame:
    cells = pattern(edges).unique(maintain_order=True)
    return cells.with_columns(value=random.integers(1, 1000, len(cells)) / 100)


def named(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(pl.format("user_{}", key).alias(key) for key in ("row", "col"))


def with_commas(frame: pl.DataFrame) -> pl.DataFrame:
    """As `named`, but one key in eight has a comma."""
    return frame.select(
        pl.format("user{}{}", pl.when(pl.col(key) % 8 == 0).then(pl.lit(", ")).otherwise(pl.lit("_")), key).alias(key)
        for key in ("row", "col")
    )


def write_market(frame: pl.DataFrame, path: Path) -> None:
    rows, cols, values = (column.to_numpy() for column in frame)
    scipy.io.mmwrite(path, sp.coo_array((values, (rows, cols))), symmetry="general")


def write_h5ad(frame: pl.DataFrame, path: Path) -> None:
    axes = ("row", "col")
    rows, cols = ((frame[axis].rank("dense") - 1).cast(pl.Int32).to_numpy() for axis in axes)
    keys = (frame[axis].unique().sort().cast(pl.String).cast(pl.Binary).to_numpy() for axis in axes)
    h5ad.write(path, h5ad.Keyed(sp.csr_array((frame["value"].to_numpy(), (rows, cols))), *keys))


def pairs(random: np.random.Generator, count: int, keys: int, are_text: bool) -> pl.DataFrame:
    """Each of `keys` scattered keys comes about equally often."""
    key = (random.permutation(count) % keys + 1) * 2654435761 % 4294967291
    frame = pl.DataFrame({"k": key, "v": random.integers(0, 1_000_000, count)})
    return frame.with_columns(k=pl.format("user_{}", "k")) if are_text else frame


def write_sides(frame: pl.DataFrame, folder: Path) -> None:
    """For a join: the records, and each key once more, in another order."""
    folder.mkdir(exist_ok=True)
    WRITERS[".tsv"](frame, folder / "left.tsv")
    WRITERS[".tsv"](frame.unique("k").sort("v", "k"), folder / "right.tsv")


def lines_of(words: Edges) -> pl.DataFrame:
    return pattern(words).group_by("row", maintain_order=True).agg(pl.format("u{}", "col").str.join(" ")).drop("row")


WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    ".tsv": lambda frame, path: frame.write_csv(path, separator="\t", include_header=False),
    ".csv": lambda frame, path: frame.write_csv(path, include_header=False, quote_style="non_numeric"),
    ".mtx": write_market,
    ".h5ad": write_h5ad,
    ".d": write_documents,
    ".sides": write_sides,
}


def path_of(name: str, folder: Path, seed: int, shrink: int) -> Path:
    """The input called `name`, made if it is missing. Each step of `shrink` halves it."""
    random = np.random.default_rng(seed)
    makers: dict[str, Callable[[], pl.DataFrame]] = {
        "graph": lambda: pattern(rmat(random, 20 - shrink)),
        "weighted-graph": lambda: weighted(random, rmat(random, 20 - shrink)),
        "large-graph": lambda: named(pattern(rmat(random, 22 - shrink)) + 10**8),
        "wide-square": lambda: pattern(uniform(random, 125_000 >> shrink, 41)),
        "hubs": lambda: pattern(rmat(random, 18 - shrink)),
        "named-graph": lambda: named(pattern(rmat(random, 20 - shrink))),
        "comma-graph": lambda: with_commas(pattern(rmat(random, 20 - shrink))),
        "rmat": lambda: weighted(random, rmat(random, 15 - shrink)),
        "rmat-pattern": lambda: pattern(rmat(random, 15 - shrink)),
        "uniform": lambda: weighted(random, uniform(random, 1_000_000 >> shrink, 6)),
        "stencil": lambda: weighted(random, stencil(round(70 / 2 ** (shrink / 3)))),
        "hundred": lambda: pattern(uniform(random, 25, 4)),
        "terms": lambda: term_weights(zipf(random, 40_000 >> shrink, 80, 100_000, 10)),
        "ratings": lambda: weighted(random, zipf(random, 20_000 >> shrink, 100, 5000, 30)),
        "documents": lambda: pattern(zipf(random, 10_000 >> shrink, 1000, 100_000, 2)),
    }
    records = 8_000_000 >> shrink
    makers |= {
        "few-integers": lambda: pairs(random, records, 1000, False),
        "few-strings": lambda: pairs(random, records, 1000, True),
        "distinct-integers": lambda: pairs(random, records, records, False),
        "distinct-strings": lambda: pairs(random, records, records, True),
        "prose": lambda: lines_of(zipf(random, records // 4, 12, 50_000, 2)),
        "distinct-words": lambda: lines_of((np.arange(records) // 12, random.permutation(records))),
    }
    nodes = 1_000_000 >> shrink
    shapes: dict[str, Callable[[], Edges]] = {
        "grid": lambda: grid(round(nodes**0.5)),
        "path": lambda: (np.arange(nodes - 1), np.arange(1, nodes)),
        "star": lambda: star(nodes),
        "cycles": lambda: cycles(nodes),
    }
    if shape := shapes.get(name.removeprefix("weighted-")):
        makers[name] = lambda: pattern(shape()) if name in shapes else weighted(random, shape())
    stem, suffix = Path(name).stem, Path(name).suffix or ".tsv"
    path = folder / f"{stem}-{seed}-{shrink}{suffix}"
    if not path.exists():
        partial = path.with_suffix(f".partial{suffix}")  # mmwrite insists on its suffix
        WRITERS[suffix](makers[stem](), partial)
        partial.rename(path)
    return path

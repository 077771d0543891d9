"""Seeded generators. Each takes about the number of entries to make, and returns their rows and columns."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Edges = tuple[NDArray[np.int64], NDArray[np.int64]]
Shape = Callable[[Generator, int], Edges]


def rmat(random: Generator, count: int) -> Edges:
    """Graph 500's skewed graph: 16 edges a node, repeats included, with the ids shuffled."""
    scale = max(round(math.log2(count / 16)), 2)
    rows, cols = np.zeros((2, count), np.int64)
    for _ in range(scale):
        draw = random.random(count, dtype=np.float32)
        rows = 2 * rows + (draw >= 0.76)
        cols = 2 * cols + (((draw >= 0.57) & (draw < 0.76)) | (draw >= 0.95))
    names = random.permutation(1 << scale)
    return names[rows], names[cols]


def uniform(degree: int, width: int = 0) -> Shape:
    def make(random: Generator, count: int) -> Edges:
        rows = np.repeat(np.arange(count // degree), degree)
        return rows, random.integers(0, width or count // degree, len(rows))

    return make


def banded(_: Generator, count: int) -> Edges:
    """The 27-point stencil: each point of a cube with its neighbours and itself."""
    side = round((count / 27) ** (1 / 3))
    line = np.array([(i, j) for i in range(side) for j in range(max(i - 1, 0), min(i + 2, side))])
    rows, cols = (((end[:, None] * side + end).reshape(-1, 1) * side + end).ravel() for end in line.T)
    return rows, cols


def hypersparse(random: Generator, count: int) -> Edges:
    return random.integers(0, count, count), random.integers(0, count, count)


def dense(_: Generator, count: int) -> Edges:
    rows, cols = np.divmod(np.arange(math.isqrt(count) ** 2), math.isqrt(count))
    return rows, cols


def both_ways(a: np.ndarray, b: np.ndarray) -> Edges:
    return np.concatenate([a, b]), np.concatenate([b, a])


def grid(_: Generator, count: int) -> Edges:
    """Each point with its four neighbours."""
    side = math.isqrt(count // 4)
    points = np.arange(side * side).reshape(side, side)
    return both_ways(np.append(points[:-1], points[:, :-1]), np.append(points[1:], points[:, 1:]))


def path(_: Generator, count: int) -> Edges:
    return np.arange(count), np.arange(count) + 1


def star(_: Generator, count: int) -> Edges:
    return both_ways(np.zeros(count // 2, np.int64), np.arange(count // 2) + 1)


def cycles(random: Generator, count: int) -> Edges:
    """A path with an edge back around every three nodes."""
    rows, cols = path(random, count * 3 // 4)
    firsts = rows[:-1:3]
    return np.append(rows, firsts + 2), np.append(cols, firsts)


def zipf(length: int, cols: int, flatness: int) -> Shape:
    """Column k is drawn in proportion to 1 / (k + flatness), as words and best-sellers are."""

    def make(random: Generator, count: int) -> Edges:
        shares = 1 / (np.arange(cols) + flatness)
        rows = np.repeat(np.arange(max(count // length, 12)), length)
        return rows, random.choice(cols, len(rows), p=shares / shares.sum())

    return make


def records(keys: int = 0) -> Shape:
    """Each of so many scattered keys comes about equally often, or else each comes once."""
    return lambda random, count: (
        (random.permutation(count) % (keys or count) + 1) * 2654435761 % 4294967291,
        random.integers(0, 1_000_000, count),
    )


SHAPES: dict[str, Shape] = {
    "R-MAT": rmat,
    "uniform": uniform(6),
    "wide": uniform(41),
    "tall": uniform(8, 200),
    "terms": zipf(80, 100_000, 10),
    "ratings": zipf(100, 5000, 30),
    "documents": zipf(1000, 100_000, 2),
    "prose": zipf(12, 50_000, 2),
    "distinct words": lambda random, count: (np.arange(count) // 12, random.permutation(count)),
    "few": records(1000),
    "distinct": records(),
    **{shape.__name__: shape for shape in (banded, hypersparse, dense, grid, path, star, cycles)},
}

"""Compiler options and single-row loops shared by the CPU kernels."""

from numba import njit
from numpy import ndarray

Layout = tuple[ndarray, ndarray, ndarray, ndarray]
"""The tokens, offsets, sentence and spans of `Inputs`."""

# Only some fastmath flags, so that NaN still propagates.
FAST = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
}
# No reference counting, so slicing an array is free. Such code cannot allocate.
INNER = FAST | {"_nrt": False}


@njit(**INNER)
def longest(offsets: ndarray) -> int:
    length = 0
    for row in range(len(offsets) - 1):
        length = max(length, offsets[row + 1] - offsets[row])
    return length


@njit(inline="always", **INNER)
def distance(place: int, start: int, end: int) -> int:
    return place - min(max(place, start), end - 1)


@njit(inline="always", **INNER)
def distance_row(place: int, start: int, end: int, n_distances: int) -> int:
    return min(max(distance(place, start, end) + n_distances // 2, 0), n_distances - 1)


@njit(**INNER)
def fill(row: ndarray, value: float) -> None:
    for f in range(len(row)):
        row[f] = value


@njit(**INNER)
def copy(target: ndarray, row: ndarray) -> None:
    for f in range(len(target)):
        target[f] = row[f]


@njit(**INNER)
def add(total: ndarray, row: ndarray) -> None:
    for f in range(len(total)):
        total[f] += row[f]


@njit(**INNER)
def add_scaled(total: ndarray, row: ndarray, scale: float) -> None:
    for f in range(len(total)):
        total[f] += scale * row[f]

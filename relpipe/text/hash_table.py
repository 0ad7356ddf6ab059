"""A map from 64-bit hashes to row numbers that is one flat array, so it can be memory-mapped."""

import numpy as np
from numba import njit

MISSING = -1


@njit(cache=True, nogil=True)
def build(keys: np.ndarray) -> np.ndarray:
    """Return an open-addressing table of (key, the key's first position in `keys`)."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    slots = np.full((size, 2), MISSING, np.int64)
    for row, key in enumerate(keys):
        slot = _slot(slots, key)
        if slots[slot, 1] == MISSING:
            slots[slot, 0], slots[slot, 1] = key, row
    return slots


@njit(cache=True, nogil=True)
def find(slots: np.ndarray, key: int) -> int:
    return slots[_slot(slots, key), 1]


@njit(cache=True, nogil=True)
def find_all(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    rows = np.empty(len(keys), np.int32)
    for i, key in enumerate(keys):
        rows[i] = find(slots, key)
    return rows


@njit(cache=True, nogil=True)
def chain(so_far: int, token: int) -> np.int64:
    """Extend the hash of a token sequence by one token."""
    mixed = (np.uint64(so_far) ^ np.uint64(token)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed ^ (mixed >> np.uint64(29)))


@njit(cache=True, nogil=True, inline="always")
def _slot(slots: np.ndarray, key: int) -> int:
    last = len(slots) - 1
    slot = (key ^ (key >> 32)) & last
    while slots[slot, 1] != MISSING and slots[slot, 0] != key:
        slot = (slot + 1) & last
    return slot

"""The pooled convolution's backward pass on a CPU.

Only the window that gave a maximum gets a gradient, so no matrix product is needed.
"""

import numpy as np
from numba import njit, prange
from numpy import ndarray

from relpipe.models.kernels.cpu_lanes import count, load, repeated, store
from relpipe.models.kernels.cpu_rows import (
    FAST,
    INNER,
    Layout,
    add,
    copy,
    distance_row,
    fill,
    longest,
)


@njit(parallel=True, **FAST)
def backward(
    gradient: ndarray,  # [instances, banks, pieces, filters]
    winners: ndarray,
    layout: Layout,
    window: int,
    vectors: ndarray,
    positions: ndarray,
    filters: ndarray,  # one row per filter, zero-padded to a multiple of the SIMD width
    d_vectors: ndarray,  # these three accumulate the gradients, with one copy per thread
    d_positions: ndarray,
    d_filters: ndarray,
) -> None:
    threads, width = len(d_filters), vectors.shape[1] + 2 * positions.shape[2]
    room = (longest(layout[1]) + 2 * window) * width + filters.shape[1]
    for thread in prange(threads):
        rows, d_rows = np.zeros(room, np.float32), np.zeros(room, np.float32)
        for i in range(thread * len(gradient) // threads, (thread + 1) * len(gradient) // threads):
            _gather_rows(i, layout, vectors, positions, window, rows, d_rows)
            _spread_gradient(
                gradient[i], winners[i], filters, d_filters[thread], width, rows, d_rows
            )
            _scatter_rows(i, layout, d_vectors[thread], d_positions[thread], window, d_rows)


@njit(**INNER)
def _gather_rows(
    i: int,
    layout: Layout,
    vectors: ndarray,
    positions: ndarray,
    window: int,
    rows: ndarray,
    d_rows: ndarray,
) -> None:
    """Write instance i's padded input to `rows`, so that every window is contiguous."""
    tokens, offsets, sentence, spans = layout
    first, n = offsets[sentence[i]], offsets[sentence[i] + 1] - offsets[sentence[i]]
    word_dim, (_, n_distances, position_dim) = vectors.shape[1], positions.shape
    width = word_dim + 2 * position_dim
    fill(rows[: (n + 2 * window) * width], 0)
    fill(d_rows[: (n + 2 * window) * width], 0)
    for place in range(n):
        at = (place + window - 1) * width
        copy(rows[at : at + word_dim], vectors[tokens[first + place]])
        for role in range(2):
            row = distance_row(place, spans[i, 2 * role], spans[i, 2 * role + 1], n_distances)
            part = at + word_dim + role * position_dim
            copy(rows[part : part + position_dim], positions[role, row])


@njit(**INNER)
def _spread_gradient(
    gradient: ndarray,
    winners: ndarray,
    filters: ndarray,
    d_filters: ndarray,
    width: int,
    rows: ndarray,
    d_rows: ndarray,
) -> None:
    (n_banks, n_pieces, n_filters), size = gradient.shape, filters.shape[1]
    for bank in range(n_banks):
        for f in range(n_filters):
            own = (bank * n_filters + f) * size
            for piece in range(n_pieces):
                share, at = gradient[bank, piece, f], winners[bank, piece, f] * width
                if share == 0 or at < 0:  # ReLU and dropout leave most of these zero.
                    continue
                shares = repeated(share, rows)
                for n in range(0, size, count(rows)):
                    store(
                        d_filters, own + n, load(d_filters, own + n) + shares * load(rows, at + n)
                    )
                    store(d_rows, at + n, load(d_rows, at + n) + shares * load(filters, own + n))


@njit(**INNER)
def _scatter_rows(
    i: int, layout: Layout, d_vectors: ndarray, d_positions: ndarray, window: int, d_rows: ndarray
) -> None:
    tokens, offsets, sentence, spans = layout
    word_dim, (_, n_distances, position_dim) = d_vectors.shape[1], d_positions.shape
    for place, token in enumerate(tokens[offsets[sentence[i]] : offsets[sentence[i] + 1]]):
        at = (place + window - 1) * (word_dim + 2 * position_dim)
        add(d_vectors[token], d_rows[at:])
        for role in range(2):
            row = distance_row(place, spans[i, 2 * role], spans[i, 2 * role + 1], n_distances)
            add(d_positions[role, row], d_rows[at + word_dim + role * position_dim :])

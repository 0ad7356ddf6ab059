"""The pooled convolution's backward pass on a CPU.

Only the window that won a maximum gets a gradient, so no matrix product is needed.
"""

import numpy as np
from numba import njit, prange
from numpy import ndarray

from relpipe.models.kernels.cpu_rows import (
    FAST,
    INNER,
    Layout,
    add,
    add_scaled,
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
    vectors: ndarray,
    positions: ndarray,
    weight: ndarray,
    d_vectors: ndarray,  # these three are summed into, a copy per thread
    d_positions: ndarray,
    d_weight: ndarray,
) -> None:
    threads, n_filters, window, width = d_weight.shape
    room = (longest(layout[1]) + 2 * window) * width
    for thread in prange(threads):
        rows, d_rows = np.empty(room, np.float32), np.empty(room, np.float32)
        filters, d_filters = weight.reshape(n_filters, -1), d_weight[thread].reshape(n_filters, -1)
        for i in range(thread * len(gradient) // threads, (thread + 1) * len(gradient) // threads):
            _gather_rows(i, layout, vectors, positions, window, rows, d_rows)
            _spread_gradient(gradient[i], winners[i], filters, d_filters, width, rows, d_rows)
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
    """Lay out the padded input of instance i, so that any window is one contiguous stretch."""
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
    n_banks, n_pieces, n_filters = gradient.shape
    for bank in range(n_banks):
        for f in range(n_filters):
            own = bank * n_filters + f
            for piece in range(n_pieces):
                share, at = gradient[bank, piece, f], winners[bank, piece, f] * width
                if share != 0 and at >= 0:  # ReLU and dropout leave most of these zero.
                    add_scaled(d_filters[own], rows[at:], share)
                    add_scaled(d_rows[at : at + filters.shape[1]], filters[own], share)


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

"""CPU kernels that fuse the word and position lookups of a convolution with its max-pooling."""

import numpy as np
from numba import njit, prange
from numpy import ndarray

Layout = tuple[ndarray, ndarray, ndarray, ndarray]
"""The tokens, offsets, sentence and spans of `Inputs`."""

# Not all of fastmath: a NaN must still come out as one.
_FAST = {"cache": True, "nogil": True, "fastmath": {"contract", "reassoc", "nsz"}}
# Without reference counts a row of an array costs nothing to take. Such code cannot allocate.
_INNER = _FAST | {"_nrt": False}


@njit(parallel=True, **_FAST)
def forward(
    word_part: ndarray,  # [distinct words, window, filters]
    position_part: ndarray,  # [2, distances, window, filters]
    layout: Layout,
    cuts: ndarray,  # [instances, pieces - 1]
    pooled: ndarray,  # [instances, pieces, filters], written
    winners: ndarray,  # the output that won each maximum, or -1; left alone if empty
    threads: int,
) -> None:
    _, window, n_filters = word_part.shape
    whole_windows = _sum_windows(position_part)
    n_outputs = _longest(layout[1]) + window - 1
    for thread in prange(threads):
        words, spare = (
            np.empty((n_outputs, n_filters), np.float32),
            np.empty((2, n_filters), np.float32),
        )
        first, stop = thread * len(cuts) // threads, (thread + 1) * len(cuts) // threads
        _pool(
            first,
            stop,
            word_part,
            position_part,
            whole_windows,
            layout,
            cuts,
            pooled,
            winners,
            words,
            spare,
        )


@njit(parallel=True, **_FAST)
def backward(
    gradient: ndarray,  # [instances, pieces, filters]
    winners: ndarray,
    layout: Layout,
    vectors: ndarray,
    positions: ndarray,
    weight: ndarray,
    d_vectors: ndarray,  # these three are summed into, a copy per thread
    d_positions: ndarray,
    d_weight: ndarray,
) -> None:
    """Only the window that won a maximum gets a gradient, so no matrix product is needed."""
    threads, n_filters, window, width = d_weight.shape
    room = (_longest(layout[1]) + 2 * window) * width
    for thread in prange(threads):
        rows, d_rows = np.empty(room, np.float32), np.empty(room, np.float32)
        filters, d_filters = weight.reshape(n_filters, -1), d_weight[thread].reshape(n_filters, -1)
        for i in range(thread * len(gradient) // threads, (thread + 1) * len(gradient) // threads):
            _gather_rows(i, layout, vectors, positions, window, rows, d_rows)
            _spread_gradient(gradient[i], winners[i], filters, d_filters, width, rows, d_rows)
            _scatter_rows(i, layout, d_vectors[thread], d_positions[thread], window, d_rows)


@njit(**_FAST)
def _longest(offsets: ndarray) -> int:
    return np.diff(offsets).max() if len(offsets) > 1 else 0


@njit(**_FAST)
def _sum_windows(position_part: ndarray) -> ndarray:
    """The position part of a window of consecutive distances, by the distance of its last token."""
    _, n_distances, window, n_filters = position_part.shape
    sums = np.zeros((2, n_distances + window - 1, n_filters), np.float32)
    for role in range(2):
        for last in range(n_distances + window - 1):
            for tap in range(window):
                row = min(max(last - window + 1 + tap, 0), n_distances - 1)
                _add(sums[role, last], position_part[role, row, tap])
    return sums


@njit(**_INNER)
def _pool(
    first: int,
    stop: int,
    word_part: ndarray,
    position_part: ndarray,
    whole_windows: ndarray,
    layout: Layout,
    cuts: ndarray,
    pooled: ndarray,
    winners: ndarray,
    words: ndarray,
    spare: ndarray,
) -> None:
    tokens, offsets, sentence, spans = layout
    window, n_pieces = word_part.shape[1], pooled.shape[1]
    for i in range(first, stop):
        n = offsets[sentence[i] + 1] - offsets[sentence[i]]
        if i == first or sentence[i] != sentence[i - 1]:  # A sentence's pairs share this part.
            _convolve_words(
                tokens[offsets[sentence[i]] : offsets[sentence[i] + 1]], word_part, words
            )
        for piece in range(n_pieces):
            begin = cuts[i, piece - 1] if piece > 0 else 0
            end = min(cuts[i, piece] if piece < n_pieces - 1 else n + window, n + window - 1)
            best = pooled[i, piece]
            _fill(best, -np.inf if begin < end else 0)
            if len(winners):
                _fill(winners[i, piece], -1)
            for j in range(begin, end):
                head = _position_row(
                    j, n, spans[i, 0], spans[i, 1], position_part[0], whole_windows[0], spare[0]
                )
                tail = _position_row(
                    j, n, spans[i, 2], spans[i, 3], position_part[1], whole_windows[1], spare[1]
                )
                if len(winners):
                    _raise_and_note(best, winners[i, piece], words[j], head, tail, j)
                else:
                    _raise(best, words[j], head, tail)


@njit(**_INNER)
def _convolve_words(tokens: ndarray, word_part: ndarray, words: ndarray) -> None:
    window = word_part.shape[1]
    for j in range(len(tokens) + window - 1):
        _fill(words[j], 0)
    for place, token in enumerate(tokens):
        for tap in range(window):
            _add(words[place + window - 1 - tap], word_part[token, tap])


@njit(inline="always", **_INNER)
def _position_row(
    j: int, n: int, start: int, end: int, taps: ndarray, whole_windows: ndarray, spare: ndarray
) -> ndarray:
    """What the distances to one entity add to output j."""
    n_distances, window, _ = taps.shape
    first = j - window + 1
    last_distance = _distance(j, start, end)
    if first >= 0 and j < n and last_distance - _distance(first, start, end) == window - 1:
        return whole_windows[min(max(last_distance + n_distances // 2, 0), len(whole_windows) - 1)]
    # The window hangs over an end of the sentence, or overlaps a name of several tokens.
    _fill(spare, 0)
    for place in range(max(first, 0), min(j + 1, n)):
        _add(spare, taps[_distance_row(place, start, end, n_distances), place - first])
    return spare


@njit(**_INNER)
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
    _fill(rows[: (n + 2 * window) * width], 0)
    _fill(d_rows[: (n + 2 * window) * width], 0)
    for place in range(n):
        at = (place + window - 1) * width
        _add(rows[at : at + word_dim], vectors[tokens[first + place]])
        for role in range(2):
            row = _distance_row(place, spans[i, 2 * role], spans[i, 2 * role + 1], n_distances)
            part = at + word_dim + role * position_dim
            _add(rows[part : part + position_dim], positions[role, row])


@njit(**_INNER)
def _spread_gradient(
    gradient: ndarray,
    winners: ndarray,
    filters: ndarray,
    d_filters: ndarray,
    width: int,
    rows: ndarray,
    d_rows: ndarray,
) -> None:
    for f in range(len(filters)):
        for piece in range(len(gradient)):
            # ReLU and dropout leave most of these zero.
            if gradient[piece, f] != 0 and winners[piece, f] >= 0:
                at = winners[piece, f] * width
                _add_scaled(d_filters[f], rows[at:], gradient[piece, f])
                _add_scaled(d_rows[at : at + filters.shape[1]], filters[f], gradient[piece, f])


@njit(**_INNER)
def _scatter_rows(
    i: int, layout: Layout, d_vectors: ndarray, d_positions: ndarray, window: int, d_rows: ndarray
) -> None:
    tokens, offsets, sentence, spans = layout
    word_dim, (_, n_distances, position_dim) = d_vectors.shape[1], d_positions.shape
    for place, token in enumerate(tokens[offsets[sentence[i]] : offsets[sentence[i] + 1]]):
        at = (place + window - 1) * (word_dim + 2 * position_dim)
        _add(d_vectors[token], d_rows[at:])
        for role in range(2):
            row = _distance_row(place, spans[i, 2 * role], spans[i, 2 * role + 1], n_distances)
            _add(d_positions[role, row], d_rows[at + word_dim + role * position_dim :])


@njit(inline="always", **_INNER)
def _distance(place: int, start: int, end: int) -> int:
    return place - min(max(place, start), end - 1)


@njit(inline="always", **_INNER)
def _distance_row(place: int, start: int, end: int, n_distances: int) -> int:
    return min(max(_distance(place, start, end) + n_distances // 2, 0), n_distances - 1)


@njit(**_INNER)
def _fill(row: ndarray, value: float) -> None:
    for f in range(len(row)):
        row[f] = value


@njit(**_INNER)
def _add(total: ndarray, row: ndarray) -> None:
    for f in range(len(total)):
        total[f] += row[f]


@njit(**_INNER)
def _add_scaled(total: ndarray, row: ndarray, scale: float) -> None:
    for f in range(len(total)):
        total[f] += scale * row[f]


@njit(**_INNER)
def _raise(best: ndarray, words: ndarray, head: ndarray, tail: ndarray) -> None:
    for f in range(len(best)):
        value = words[f] + head[f] + tail[f]
        best[f] = best[f] if best[f] >= value else value


@njit(**_INNER)
def _raise_and_note(
    best: ndarray, winner: ndarray, words: ndarray, head: ndarray, tail: ndarray, j: int
) -> None:
    for f in range(len(best)):
        value, so_far, holder = words[f] + head[f] + tail[f], best[f], winner[f]
        # Arithmetic, not a branch: a masked store is very slow on some processors.
        winner[f] = max(holder, np.int32(j) if value > so_far else np.int32(-1))
        best[f] = so_far if so_far >= value else value

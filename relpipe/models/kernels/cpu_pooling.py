"""The pooled convolution on a CPU. It sums rows of `parts.Parts` while taking the maximum."""

import numpy as np
from numba import njit, prange
from numpy import ndarray

from relpipe.models.kernels.cpu_lanes import count, if_greater, load, prefetch, repeated, store
from relpipe.models.kernels.cpu_rows import FAST, INNER, Layout, distance, distance_row, longest

_AHEAD = 4

Parts = tuple[ndarray, ndarray, ndarray, ndarray]
"""The words, positions and scale of `parts.Parts`, and the bias."""


@njit(**FAST)
def pool(
    parts: Parts,
    layout: Layout,
    cuts: ndarray,
    pooled: ndarray,  # [instances, banks, pieces, filters] receives the result
    winners: ndarray | None,  # receives the argmax of each piece, or -1
    first: int,
    stop: int,
) -> None:
    """Convolve and max-pool the instances from `first` to `stop`."""
    _, n_distances, window, width = parts[1].shape
    n_outputs, n_whole = longest(layout[1]) + window - 1, n_distances + window - 1
    # For each entity: a precomputed row for each window of consecutive distances, then spare rows
    # for the current sentence's other windows.
    windows = np.empty((2 * (n_whole + n_outputs), width), parts[1].dtype)
    for role in range(2):
        for last in range(n_whole):
            place = last - n_distances // 2
            row = role * len(windows) // 2 + last
            _sum_taps(parts[1], role, place, 0, window, 0, 1, windows, row)
    words, best = np.empty((n_outputs, width), windows.dtype), np.empty((2, width), windows.dtype)
    scratch = words, windows, np.empty((2, n_outputs), np.int64), best
    _pool(parts, layout, cuts, pooled, winners, first, stop, scratch)


@njit(parallel=True, **FAST)
def pool_in_threads(
    parts: Parts, layout: Layout, cuts: ndarray, pooled: ndarray, winners: ndarray, threads: int
) -> None:
    for thread in prange(threads):
        first, stop = thread * len(cuts) // threads, (thread + 1) * len(cuts) // threads
        pool(parts, layout, cuts, pooled, winners, np.int64(first), np.int64(stop))


@njit(**FAST)
def used_words(layout: Layout, n_words: int) -> tuple[ndarray, ndarray]:
    """Return the distinct words of sentences with an instance, and the tokens as their indices."""
    tokens, offsets, sentence, _ = layout
    number, used, n = np.full(n_words, -1), np.empty(n_words, np.int64), 0
    for own in sentence:
        for token in tokens[offsets[own] : offsets[own + 1]]:
            if number[token] < 0:
                number[token], used[n] = n, token
                n += 1
    return used[:n], number[tokens]


@njit(**INNER)
def _pool(
    parts: Parts,
    layout: Layout,
    cuts: ndarray,
    pooled: ndarray,
    winners: ndarray | None,
    first: int,
    stop: int,
    scratch: tuple[ndarray, ndarray, ndarray, ndarray],
) -> None:
    (word_part, position_part, scale, bias), (tokens, offsets, sentence, spans) = parts, layout
    (words, windows, rows, best), (_, n_banks, n_pieces, n_filters) = scratch, pooled.shape
    for i in range(first, stop):
        own = tokens[offsets[sentence[i]] : offsets[sentence[i] + 1]]
        if i == first or sentence[i] != sentence[i - 1]:  # A sentence's pairs share this part.
            _convolve_words(
                tokens, offsets[sentence[i]], offsets[sentence[i] + 1], word_part, words
            )
        for role in range(2):
            start, end = spans[i, 2 * role], spans[i, 2 * role + 1]
            _find_windows(position_part, role, len(own), start, end, windows, rows[role])
        for bank in range(n_banks):
            begin, left = 0, bank * n_filters
            for piece in range(n_pieces):
                is_last = piece == n_pieces - 1
                end = len(own) + word_part.shape[1] - 1 if is_last else cuts[i, bank, piece]
                _take_maximum(scratch, begin, end, left, left + n_filters, winners)
                _finish(best[0, left:], scale[left:], bias[left:], pooled[i, bank, piece])
                if winners is not None:
                    _copy_as_integers(best[1, left:], winners[i, bank, piece])
                begin = end


@njit(**INNER)
def _convolve_words(
    tokens: ndarray, first: int, stop: int, word_part: ndarray, words: ndarray
) -> None:
    _, window, width = word_part.shape
    lead = (window - 1) * width
    for f in range(0, lead, count(words)):
        store(words, f, repeated(0, words))
    for place in range(first, stop):
        own, at = tokens[place] * window * width, (place - first) * width + lead
        coming = tokens[min(place + _AHEAD, len(tokens) - 1)] * window * width
        for f in range(0, window * width, count(words)):
            prefetch(word_part, coming + f)
        for f in range(0, width, count(words)):
            store(words, at + f, load(word_part, own + f))
        for tap in range(1, window):
            target, source = at - tap * width, own + tap * width
            for f in range(0, width, count(words)):
                store(words, target + f, load(words, target + f) + load(word_part, source + f))


@njit(inline="always", **INNER)
def _find_windows(
    taps: ndarray, role: int, n: int, start: int, end: int, windows: ndarray, rows: ndarray
) -> None:
    """Set `rows[j]` to the offset in `windows` of output j's position term for one entity."""
    _, n_distances, window, width = taps.shape
    n_whole, own = n_distances + window - 1, role * len(windows) // 2
    spare = own + n_whole
    for j in range(n + window - 1):
        first, last_distance = j - window + 1, distance(j, start, end)
        if first >= 0 and j < n and last_distance - distance(first, start, end) == window - 1:
            rows[j] = (own + min(max(last_distance + n_distances // 2, 0), n_whole - 1)) * width
        else:  # The window overhangs the sentence, or overlaps a name of several tokens.
            begin, stop = max(-first, 0), min(n - first, window)
            _sum_taps(taps, role, j, begin, stop, start, end, windows, spare)
            rows[j] = spare * width
            spare += 1


@njit(inline="always", **INNER)
def _sum_taps(
    taps: ndarray,
    role: int,
    j: int,
    begin: int,
    stop: int,
    start: int,
    end: int,
    windows: ndarray,
    row: int,
) -> None:
    """Sum output j's position terms over taps `begin` to `stop`, into one row of `windows`.

    The entity spans tokens `start` to `end`.
    """
    _, n_distances, window, width = taps.shape
    for f in range(0, width, count(taps)):
        total = repeated(0, taps)
        for tap in range(begin, stop):
            own = role * n_distances + distance_row(j - window + 1 + tap, start, end, n_distances)
            total = total + load(taps, (own * window + tap) * width + f)
        store(windows, row * width + f, total)


@njit(**INNER)
def _take_maximum(
    scratch: tuple[ndarray, ndarray, ndarray, ndarray],
    begin: int,
    end: int,
    left: int,
    right: int,
    winners: ndarray | None,
) -> None:
    """Write the max and argmax of outputs `begin:end` to `best`, for filters `left:right`."""
    words, windows, rows, best = scratch
    width, step = words.shape[1], count(words)
    lowest = 0.0 if begin >= end else -32768.0 if words.itemsize == 2 else -np.inf
    for f in range(left - left % step, right, step):
        highest, winner = repeated(lowest, words), repeated(-1, words)
        for j in range(begin, end):
            value = load(words, j * width + f) + load(windows, rows[0, j] + f)
            value = value + load(windows, rows[1, j] + f)
            if winners is not None:
                winner = if_greater(value, highest, repeated(j, words), winner)
            highest = if_greater(highest, value, highest, value)
        store(best, f, highest)
        store(best, width + f, winner)


@njit(**INNER)
def _finish(best: ndarray, scale: ndarray, bias: ndarray, pooled: ndarray) -> None:
    for f in range(len(pooled)):
        value = np.float32(best[f]) * scale[f] + bias[f]
        pooled[f] = np.float32(0) if value < 0 else value


@njit(**INNER)
def _copy_as_integers(places: ndarray, winners: ndarray) -> None:
    for f in range(len(winners)):
        winners[f] = np.int32(places[f])

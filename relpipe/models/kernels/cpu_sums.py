"""Sums and weighted means over groups of consecutive rows, on a CPU."""

import numpy as np
from numba import njit
from numpy import ndarray

from relpipe.models.kernels.cpu_rows import FAST, INNER, add, add_scaled, copy


@njit(**FAST)
def span_sums(vectors: ndarray, tokens: ndarray, spans: ndarray) -> ndarray:
    sums = np.zeros((len(spans), vectors.shape[1]), np.float32)
    for i in range(len(spans)):
        for place in range(spans[i, 0], spans[i, 1]):
            add(sums[i], vectors[tokens[place]])
    return sums


@njit(**FAST)
def span_sums_backward(gradient: ndarray, tokens: ndarray, spans: ndarray, n_words: int) -> ndarray:
    d_vectors = np.zeros((n_words, gradient.shape[1]), np.float32)
    for i in range(len(spans)):
        for place in range(spans[i, 0], spans[i, 1]):
            add(d_vectors[tokens[place]], gradient[i])
    return d_vectors


@njit(**FAST)
def softmax_means(
    attention: ndarray, values: ndarray, offsets: ndarray
) -> tuple[ndarray, ndarray, ndarray]:
    """Return the results of `reference.softmax_means`, and each row's softmax weights."""
    n_groups, n_queries = len(offsets) - 1, attention.shape[1]
    totals, weights = np.empty((n_groups, n_queries), np.float32), np.ones_like(attention)
    _weigh(attention, offsets, totals, weights, np.empty(n_queries, np.float64))
    means = np.zeros((n_groups, n_queries, values.shape[2]), np.float32)
    _average(weights, values, offsets, means)
    return totals, means, weights


@njit(**FAST)
def softmax_means_backward(
    d_totals: ndarray,
    d_means: ndarray,
    values: ndarray,
    offsets: ndarray,
    means: ndarray,
    weights: ndarray,
) -> tuple[ndarray, ndarray]:
    d_attention, d_values = np.empty_like(weights), np.zeros_like(values)
    for group in range(len(means)):
        for row in range(offsets[group], offsets[group + 1]):
            for query in range(weights.shape[1]):
                own, pull = min(query, values.shape[1] - 1), d_totals[group, query]
                for o in range(values.shape[2]):
                    share = d_means[group, query, o]
                    pull += share * (values[row, own, o] - means[group, query, o])
                    d_values[row, own, o] += share * weights[row, query]
                d_attention[row, query] = pull * weights[row, query]
    return d_attention, d_values


@njit(**INNER)
def _weigh(
    attention: ndarray, offsets: ndarray, totals: ndarray, weights: ndarray, sums: ndarray
) -> None:
    for group in range(len(totals)):
        first, stop, peak = offsets[group], offsets[group + 1], totals[group]
        copy(peak, attention[first])
        if stop - first == 1:
            continue
        for row in range(first + 1, stop):
            for query in range(len(peak)):
                peak[query] = max(peak[query], attention[row, query])
        sums[:] = 0
        for row in range(first, stop):
            for query in range(len(peak)):
                weights[row, query] = np.exp(attention[row, query] - peak[query])
            add(sums, weights[row])
        for row in range(first, stop):
            for query in range(len(peak)):
                weights[row, query] /= np.float32(sums[query])
        for query in range(len(peak)):
            peak[query] += np.log(np.float32(sums[query]))


@njit(**INNER)
def _average(weights: ndarray, values: ndarray, offsets: ndarray, means: ndarray) -> None:
    for group in range(len(means)):
        for row in range(offsets[group], offsets[group + 1]):
            for query in range(weights.shape[1]):
                own = min(query, values.shape[1] - 1)
                add_scaled(means[group, query], values[row, own], weights[row, query])

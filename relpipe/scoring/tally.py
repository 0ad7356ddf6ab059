"""Merging instances' statistics into pairs' scores, a few thousand instances at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numba import njit

from relpipe.models.aggregators import Aggregator

_MAX_INSTANCES, _MAX_FLOATS = 1 << 14, 4 << 20  # to hold the statistics of at once


class Tally(NamedTuple):
    """Partial results for sets of instances. Merging tallies gives another tally."""

    key: np.ndarray  # [sets] of the pair
    statistics: np.ndarray  # [sets, numbers] packed
    n_sentences: np.ndarray  # [sets]
    weights: np.ndarray  # [sets, relations, kept] the best instances' own scores, or -1
    best: np.ndarray  # [sets, relations, kept] those instances

    def take(self, sets: np.ndarray) -> Tally:
        return Tally(*(array[sets] for array in self))

    def scores(self, aggregator: Aggregator) -> np.ndarray:
        return _probabilities(self.statistics, self.n_sentences, aggregator)


def tallies(
    instances: np.ndarray,
    key: np.ndarray,
    statistics_of: Callable[[np.ndarray], np.ndarray],
    aggregator: Aggregator,
    kept: int,
) -> Iterator[Tally]:
    """Yield each pair once, with its `kept` best instances for each relation.

    `instances` are rows of `key`. Those of a pair and of its reverse must be together, and may be
    mixed. The earlier instance wins a tie.
    """
    width = max(1, aggregator.queries) * aggregator.outputs
    size = min(_MAX_INSTANCES, max(1, _MAX_FLOATS // width))
    unfinished: Tally | None = None
    for first in range(0, len(instances), size):
        part = instances[first : first + size]
        alone = _alone(part, key[part], statistics_of(part), aggregator)
        tally = _merged(alone, aggregator, kept)
        if unfinished:
            goes_on = tally.key >> 1 == unfinished.key[0] >> 1
            both = Tally(*map(np.concatenate, zip(unfinished, tally.take(goes_on), strict=True)))
            unfinished, tally = _merged(both, aggregator, kept), tally.take(~goes_on)
            if goes_on.all():
                continue
            yield unfinished
        is_last = tally.key >> 1 == key[part[-1]] >> 1
        unfinished = tally.take(is_last)
        if not is_last.all():
            yield tally.take(~is_last)
    if unfinished:
        yield unfinished


def _alone(
    instances: np.ndarray, key: np.ndarray, statistics: np.ndarray, aggregator: Aggregator
) -> Tally:
    one = np.ones(len(key), np.int64)
    # Round, so that floating-point noise from batching does not break ties between sentences.
    weights = _probabilities(statistics, one, aggregator).round(4)[:, :, None]
    own = instances.astype(np.int32)[:, None, None].repeat(weights.shape[1], 1)
    return Tally(key, statistics, one, weights, own)


def _merged(tally: Tally, aggregator: Aggregator, kept: int) -> Tally:
    tally = tally.take(np.argsort(tally.key, kind="stable"))
    offsets = np.flatnonzero(np.r_[True, tally.key[1:] != tally.key[:-1], True])
    statistics = aggregator.unpack(torch.from_numpy(tally.statistics))
    return Tally(
        tally.key[offsets[:-1]],
        aggregator.merge(statistics, torch.from_numpy(offsets)).packed().numpy(),
        np.add.reduceat(tally.n_sentences, offsets[:-1]),
        *_best_instances(tally.weights, tally.best, offsets, kept),
    )


@torch.inference_mode()
def _probabilities(
    packed: np.ndarray, n_sentences: np.ndarray, aggregator: Aggregator
) -> np.ndarray:
    statistics = aggregator.unpack(torch.from_numpy(packed))
    return aggregator.finish(statistics, torch.from_numpy(n_sentences)).contiguous().numpy()


@njit(cache=True, nogil=True)
def _best_instances(
    weights: np.ndarray, instances: np.ndarray, offsets: np.ndarray, kept: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the top `kept` weights, and their instances, for each run and relation."""
    _, n_relations, n_candidates = weights.shape
    heaviest = np.full((len(offsets) - 1, n_relations, kept), -1, np.float32)
    best = np.zeros(heaviest.shape, np.int32)
    for run in range(len(best)):
        for row in range(offsets[run], offsets[run + 1]):
            for relation in range(n_relations):
                for candidate in range(n_candidates):
                    weight, place = weights[row, relation, candidate], kept
                    while place > 0 and heaviest[run, relation, place - 1] < weight:
                        place -= 1
                        if place + 1 < kept:
                            heaviest[run, relation, place + 1] = heaviest[run, relation, place]
                            best[run, relation, place + 1] = best[run, relation, place]
                    if place < kept:
                        heaviest[run, relation, place] = weight
                        best[run, relation, place] = instances[row, relation, candidate]
    return heaviest, best

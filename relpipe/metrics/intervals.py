"""Intervals. The bootstrap resamples pairs, as one pair's relations are not independent."""

from collections.abc import Iterator

import numpy as np

from relpipe.metrics.ranking import Ranking

RESAMPLES = 200


def resampled(ranking: Ranking, facts_per_pair: np.ndarray) -> Iterator[Ranking]:
    """The same draws for every ranking of the same pairs, so that two models can be paired."""
    random, n_pairs = np.random.default_rng(0), len(facts_per_pair)
    # Nothing after the last true fact adds to any figure.
    ranking = ranking.top(np.flatnonzero(ranking.correct).max(initial=-1) + 1)
    for _ in range(RESAMPLES):
        copies = np.bincount(random.integers(n_pairs, size=n_pairs), minlength=n_pairs)
        correct = np.repeat(ranking.correct, copies[ranking.pair])
        yield ranking._replace(correct=correct, n_facts=int(copies @ facts_per_pair))


def interval(values: np.ndarray) -> list[float]:
    """The central 95%."""
    return np.quantile(values, [0.025, 0.975]).tolist()


def share_interval(hits: int, n: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share, which holds for small samples and near 0 and 1."""
    z = 1.96
    middle, reach = hits + z**2 / 2, z * (hits * (n - hits) / n + z**2 / 4) ** 0.5
    return (middle - reach) / (n + z**2), (middle + reach) / (n + z**2)

"""Confidence intervals. The bootstrap resamples pairs, as one pair's relations are correlated."""

from collections.abc import Iterator

import numpy as np

from relpipe.metrics.ranking import Ranking

RESAMPLES = 200


def resampled(ranking: Ranking, facts_per_pair: np.ndarray) -> Iterator[Ranking]:
    """Yield bootstrap resamples. The seed is fixed, so two models can be compared draw by draw."""
    random, n_pairs = np.random.default_rng(0), len(facts_per_pair)
    # Rows after the last true fact affect no metric.
    ranking = ranking.top(int(np.flatnonzero(ranking.correct).max(initial=-1)) + 1)
    for _ in range(RESAMPLES):
        copies = np.bincount(random.integers(n_pairs, size=n_pairs), minlength=n_pairs)
        correct = np.repeat(ranking.correct, copies[ranking.pair])
        yield ranking._replace(correct=correct, n_facts=int(copies @ facts_per_pair))


def interval(values: np.ndarray) -> list[float]:
    """Return the 2.5th and 97.5th percentiles."""
    return np.quantile(values, [0.025, 0.975]).tolist()


def share_interval(hits: int, n: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a proportion, which suits small samples and extremes."""
    z = 1.96
    middle, reach = hits + z**2 / 2, z * (hits * (n - hits) / n + z**2 / 4) ** 0.5
    return (middle - reach) / (n + z**2), (middle + reach) / (n + z**2)

"""Rankings that read no sentence. A model that does not beat them has learnt nothing from text."""

import numpy as np
import pandas as pd

_PRIOR_WEIGHT = 2  # in bags


def rate_by(train_keys: np.ndarray, train_labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """How often each relation holds among the training bags with the same key, smoothed."""
    groups = pd.DataFrame(train_labels).groupby(train_keys)
    hits = groups.sum().reindex(keys, fill_value=0).to_numpy()
    bags = groups.size().reindex(keys, fill_value=0).to_numpy()[:, None]
    return (hits + _PRIOR_WEIGHT * _base_rate(train_labels)) / (bags + _PRIOR_WEIGHT)


def names_only(train_pairs: np.ndarray, train_labels: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Naive Bayes on who the two entities are: what each was head or tail of in training."""
    as_head, as_tail = (rate_by(train_pairs[:, i], train_labels, pairs[:, i]) for i in (0, 1))
    odds = _odds(as_head) * _odds(as_tail) / _odds(_base_rate(train_labels))
    return odds / (1 + odds)


def co_occurrence(train_counts: np.ndarray, train_labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each relation's rate among the training pairs that share about as many sentences."""
    train_band, band = (np.round(2 * np.log2(n)) for n in (train_counts, counts))
    return rate_by(train_band, train_labels, band)


def _base_rate(labels: np.ndarray) -> np.ndarray:
    return (labels.sum(axis=0) + 0.5) / (len(labels) + 1)


def _odds(probability: np.ndarray) -> np.ndarray:
    return probability / (1 - probability)

"""A ranking by how often the two entities occur together, and nothing else."""

import numpy as np
import pandas as pd

_PRIOR_WEIGHT = 2  # in bags


def co_occurrence(
    train_counts: np.ndarray, train_labels: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Score pairs by each relation's smoothed rate in training pairs with a similar bag size."""
    train_band, band = (np.round(2 * np.log2(n)) for n in (train_counts, counts))
    groups = pd.DataFrame(train_labels).groupby(train_band)
    hits = groups.sum().reindex(band, fill_value=0).to_numpy()
    bags = groups.size().reindex(band, fill_value=0).to_numpy()[:, None]
    return (hits + _PRIOR_WEIGHT * train_labels.mean(axis=0)) / (bags + _PRIOR_WEIGHT)

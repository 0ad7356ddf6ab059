"""A baseline that sees only a pair's two names, to show what is possible without the text."""

import numpy as np

from relpipe.models.batch import Bags
from relpipe.models.model import Model
from relpipe.models.presets import Settings
from relpipe.training.examples import Examples, featurised
from relpipe.training.quick import trained_quickly
from relpipe.training.shards import in_groups

_MAX_BAGS = 200_000
_SETTINGS = Settings(
    encoder="none",
    aggregator="sigmoid",
    name_features=256,
    epochs=5,
    batch_size=256,
    learning_rate=0.01,
    word_learning_rate=0,
    dropout=0.1,
)


def names_only(bags: Bags) -> Bags:
    """Keep one sentence per bag, to read the names from, and hide the bag's size."""
    first = bags.instances.take(bags.offsets[:-1])
    return Bags(first, np.arange(len(bags.offsets)), bags.labels, np.ones_like(bags.n_sentences))


def train_names_baseline(examples: Examples, like: Model) -> Model:
    """Train the baseline on the training split, with the word vectors of `like`."""
    batches = examples.batches("train", size=4096)
    parts = (names_only(featurised(b, like.featuriser, like.card.relations)) for b in batches)
    return trained_quickly(like, _SETTINGS, next(in_groups(parts, _MAX_BAGS)))

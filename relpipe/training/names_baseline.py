"""A model that sees a pair's two names and no sentence, to show what guessing achieves."""

import numpy as np
import torch

from relpipe.models.batch import Bags
from relpipe.models.model import Model
from relpipe.models.presets import Settings
from relpipe.training.examples import Examples, featurised
from relpipe.training.shards import in_groups
from relpipe.training.step import Stepper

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
    """One sentence, of which the baseline reads just the names, and no hint of the bag's size."""
    first = bags.instances.take(bags.offsets[:-1])
    return Bags(first, np.arange(len(bags.offsets)), bags.labels, np.ones_like(bags.n_sentences))


def train_names_baseline(examples: Examples, like: Model) -> Model:
    """On the training split, with the word vectors of `like`."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    settings = _SETTINGS.model_copy(update={"word_dim": like.words.shape[1]})
    card = like.card.model_copy(update={"settings": settings, "gate_threshold": 0})
    model = Model.untrained(card, like.featuriser, like.words).to(like.words.device)
    batches = examples.batches("train", size=4096)
    parts = (names_only(featurised(batch, model.featuriser, card.relations)) for batch in batches)
    bags = next(in_groups(parts, _MAX_BAGS))
    steps = max(50, len(bags.labels) // settings.batch_size) * settings.epochs
    step = Stepper(model, steps)
    model.network.train()
    for _ in range(steps):
        step(bags.take(random.integers(len(bags.labels), size=settings.batch_size)), random)
    model.network.eval()
    return model

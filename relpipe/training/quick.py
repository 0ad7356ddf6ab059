"""Training a small auxiliary model in this process, on bags that fit in memory."""

import numpy as np
import torch

from relpipe.models.batch import Bags
from relpipe.models.model import Model
from relpipe.models.presets import Settings
from relpipe.training.feed import batch_groups
from relpipe.training.step import Stepper


def trained_quickly(like: Model, settings: Settings, bags: Bags) -> Model:
    """Train a new network, with a fixed seed, from the word vectors of `like` (left unchanged)."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    settings = settings.model_copy(update={"word_dim": like.words.shape[1]})
    card = like.card.model_copy(update={"settings": settings, "gate_threshold": 0})
    words = like.words.clone() if settings.word_learning_rate else like.words
    model = Model.untrained(card, like.featuriser, words).to(words.device)
    steps = max(50, len(bags.labels) // settings.batch_size) * settings.epochs
    step, size = Stepper(model.network, model.words, steps), settings.batch_size
    parts = (bags.take(random.integers(len(bags.labels), size=size)) for _ in range(steps))
    model.network.train()
    for batch in step.fitted(batch_groups(parts, model, size, steps, random)):
        step(batch)
    model.network.eval()
    return model

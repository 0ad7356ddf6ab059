"""Turn a stream of bags into an epoch's batches, which a background thread prefetches."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from relpipe.models.batch import RESERVED_TOKENS, UNKNOWN, Bags
from relpipe.models.model import Model
from relpipe.models.presets import Settings
from relpipe.threads import ahead
from relpipe.training.batches import Batch
from relpipe.training.shards import in_groups

_STEPS_PER_GROUP = 32


def batch_groups(
    parts: Iterable[Bags], model: Model, batch_size: int, steps: int, random: np.random.Generator
) -> Iterator[list[Batch]]:
    """Yield `steps` batches, in groups. A batch holds `batch_size` bags on average.

    Batches have similar numbers of tokens, so no worker waits for another worker's long batch.
    """

    def groups() -> Iterator[list[Batch]]:
        stream = in_groups(parts, _STEPS_PER_GROUP * batch_size)
        for left, bags in zip(range(steps, 0, -_STEPS_PER_GROUP), stream, strict=False):
            bags = augmented(bags, model.card.settings, random)
            bounds = even_bounds(bags, min(left, _STEPS_PER_GROUP))
            yield [
                batch_of(bags.take(np.arange(first, stop)), len(model.words), 1 / batch_size)
                for first, stop in pairwise(bounds)
            ]

    return ahead(groups())


def even_bounds(bags: Bags, n: int) -> np.ndarray:
    """Return bounds that split the bags into `n` non-empty batches of similar token counts."""
    instances = bags.instances
    so_far = np.cumsum(np.diff(instances.offsets)[instances.sentence])[bags.offsets[1:] - 1]
    bounds = np.searchsorted(so_far, so_far[-1] * np.arange(n + 1) // n, "right")
    spare = np.maximum.accumulate(bounds - np.arange(n + 1))
    return np.minimum(spare, len(so_far) - n) + np.arange(n + 1)


def batch_of(bags: Bags, n_words: int, weight: float) -> Batch:
    rows, instances = bags.instances.renumbered(n_words)
    targets = bags.offsets, bags.labels.astype(np.float32), bags.n_sentences
    weights = np.full(len(bags.labels), weight, np.float32)
    return Batch(rows, np.array([len(rows)]), *instances, *targets, weights)


def augmented(bags: Bags, settings: Settings, random: np.random.Generator) -> Bags:
    """Sample sentences, hide names and drop words, so that the model must use the context."""
    if settings.sentences_per_step:
        bags = bags.take_sentences(settings.sentences_per_step, random)
    instances = bags.instances
    if settings.hide_names:
        hidden = random.random(len(bags.labels)) < settings.hide_names
        instances = instances.hide_names(np.repeat(hidden, np.diff(bags.offsets)))
    if settings.word_dropout:
        dropped = random.random(len(instances.tokens), np.float32) < settings.word_dropout
        dropped &= instances.tokens >= len(RESERVED_TOKENS)
        instances = instances._replace(tokens=np.where(dropped, UNKNOWN, instances.tokens))
    return bags._replace(instances=instances)

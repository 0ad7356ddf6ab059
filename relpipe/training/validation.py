"""Evaluate a model on the validation set, of which each worker scores a share."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from relpipe.metrics.classification import official_score
from relpipe.metrics.ranking import Ranking
from relpipe.models.batch import Bags
from relpipe.models.cores import across_cores
from relpipe.models.model import Model
from relpipe.models.presets import Settings
from relpipe.training import collectives
from relpipe.training.examples import class_numbers
from relpipe.training.plan import Shard
from relpipe.training.shard_reader import read_shard
from relpipe.training.shards import in_groups

MIN_POSITIVES = 20  # With fewer, the choice of epoch and threshold would be mostly noise.
_BAGS_AT_ONCE = 1024

Figures = dict[str, float | None]


def validate(model: Model, shard: Shard) -> Figures:
    return (_of_sentences if model.card.settings.kind == "sentences" else _of_bags)(model, shard)


def _of_sentences(model: Model, shard: Shard) -> Figures:
    parts = [
        np.column_stack([class_numbers(bags.labels), model.classify(bags.instances).argmax(1)])
        for bags in _batches(shard)
    ]
    numbers = _everyones(parts).reshape(-1, 2)
    if np.count_nonzero(numbers[:, 0]) < MIN_POSITIVES:
        return {"macro_f1": None}
    truth, answers = np.array(model.card.classes)[numbers.T].tolist()
    return {"macro_f1": official_score(truth, answers, model.card.na_label)["macro_f1"]}


def _of_bags(model: Model, shard: Shard) -> Figures:
    """Set the gate's threshold, then evaluate the model with that threshold."""
    settings = model.card.settings
    gated = list(across_cores(lambda bags: (model.gate(bags), bags.labels > 0), _batches(shard)))
    gate, labels = _everyones([part[0] for part in gated]), _everyones([part[1] for part in gated])
    is_positive = labels.any(axis=1)
    model.card.gate_threshold = settings.gate_threshold if model.network.has_gate else 0
    if is_positive.sum() < MIN_POSITIVES:
        return {"auc": None}
    if model.network.has_gate and settings.gate_recall is not None:
        found = _everyones(list(across_cores(partial(_found, model), _batches(shard))))
        model.card.gate_threshold = gate_threshold(gate[is_positive], found, settings)
    with_gates = zip(_batches(shard), (part[0] for part in gated), strict=True)
    scores = _everyones(list(across_cores(lambda both: model.score(*both), with_gates)))
    passed = gate >= model.card.gate_threshold
    auc = Ranking.of(scores, labels).auc()
    # AUC counts a fact that the KB lacks as wrong, so a small dip is no reason to stop early.
    error = np.sqrt(auc * (1 - auc) / labels.sum()) if settings.has_unlabelled else 0
    return {
        "auc": auc,
        "auc_error": float(error),
        "gate_passed": float(passed.mean()),
        "gate_recall": float(passed[is_positive].mean()),
    }


def gate_threshold(gate: np.ndarray, found: np.ndarray, settings: Settings) -> float:
    """Return the highest threshold that passes `gate_recall` of each relation's `found` pairs.

    It never exceeds the training threshold, so a gate that is confident of every pair drops none.
    """
    assert settings.gate_recall is not None
    cuts = [
        np.quantile(gate[own], 1 - settings.gate_recall, method="lower")
        for own in found.T
        if own.any()
    ]
    return float(min([settings.gate_threshold, *cuts]))


def _found(model: Model, bags: Bags) -> np.ndarray:
    """Return a mask, [positive bags, relations], of the true facts that the fine net finds.

    The gate loses nothing by stopping the other facts.
    """
    positive = np.flatnonzero(bags.labels.any(1))
    if not len(positive):
        return bags.labels[:0] > 0
    return (bags.labels[positive] > 0) & (model.probabilities("fine", bags.take(positive)) >= 0.5)


def _batches(shard: Shard) -> Iterator[Bags]:
    return in_groups(read_shard(shard), _BAGS_AT_ONCE)


def _everyones(parts: list[np.ndarray]) -> np.ndarray:
    gathered = [part for theirs in collectives.gather(parts) for part in theirs]
    return np.concatenate(gathered) if gathered else np.zeros((0, 0))

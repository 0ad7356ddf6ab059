"""The epochs that every worker runs: train on its shard, validate, and stop when AUC stalls."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch

from relpipe.errors import UserError
from relpipe.metrics.ranking import Ranking
from relpipe.models.batch import Bags
from relpipe.models.model import Model
from relpipe.training import collectives
from relpipe.training.plan import Plan, Shard
from relpipe.training.shard_reader import read_shard
from relpipe.training.shards import in_groups
from relpipe.training.step import Stepper

_MIN_STEPS_PER_EPOCH = 50  # A small data set needs smaller batches to learn at all.
_MIN_POSITIVES_TO_VALIDATE = 20  # With fewer, the choice of epoch and threshold would be luck.
_VALIDATION_BAGS = 1024


@dataclass(frozen=True)
class Epoch:
    metrics: dict[str, Any]
    is_best: bool


def fit(
    model: Model, plan: Plan, on_step: Callable[[int, int], None] = lambda done, total: None
) -> Iterator[Epoch]:
    """Train `model` in place. After each epoch it is ready to be saved."""
    settings, rank = model.card.settings, collectives.rank()
    smallest = min(shard.n_bags for shard in plan.train)
    batch_size = min(settings.batch_size // len(plan.train), smallest // _MIN_STEPS_PER_EPOCH) or 1
    steps = math.ceil(smallest / batch_size)  # The same on every rank, or DDP would hang.
    step = Stepper(model, steps * settings.epochs)
    best_auc, best_epoch = -1.0, 0
    for epoch in range(1, settings.epochs + 1):
        random = np.random.default_rng([plan.seed, rank, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        model.network.train()
        loss = model.words.new_zeros(())
        for bags in islice(in_groups(read_shard(plan.train[rank], random), batch_size), steps):
            loss += step(bags, random)
            on_step(step.steps, step.total_steps)
        model.network.eval()

        mean_loss = float(np.mean(collectives.gather(loss.item()))) / steps
        if not math.isfinite(mean_loss):
            raise UserError(
                f"the loss became {mean_loss} in epoch {epoch}; lower the learning rates"
            )
        metrics = {"epoch": epoch, "loss": mean_loss} | validate(model, plan.valid[rank])
        model.card.validation = metrics
        if metrics["auc"] is None or metrics["auc"] >= best_auc:
            best_auc, best_epoch = metrics["auc"] or -1.0, epoch
        yield Epoch(metrics, is_best=best_epoch == epoch)
        if epoch - best_epoch >= plan.patience:
            return


def validate(model: Model, shard: Shard) -> dict[str, float | None]:
    """Set the gate's threshold, and measure the model behind it, on every worker's shard."""
    settings = model.card.settings

    def batches() -> Iterator[Bags]:
        return in_groups(read_shard(shard), _VALIDATION_BAGS)

    def everyones(parts: list[np.ndarray]) -> np.ndarray:
        gathered = [part for theirs in collectives.gather(parts) for part in theirs]
        return np.concatenate(gathered) if gathered else np.zeros((0, 0))

    gated = [(model.gate(bags), bags.labels > 0) for bags in batches()]
    gate, labels = everyones([part[0] for part in gated]), everyones([part[1] for part in gated])
    is_positive = labels.any(axis=1)
    model.card.gate_threshold = settings.gate_threshold if model.network.has_gate else 0
    if is_positive.sum() < _MIN_POSITIVES_TO_VALIDATE:
        return {"auc": None}
    if model.network.has_gate and settings.gate_recall is not None:
        model.card.gate_threshold = float(np.quantile(gate[is_positive], 1 - settings.gate_recall))
    scores = everyones(
        [model.score(bags, part[0]) for bags, part in zip(batches(), gated, strict=True)]
    )
    passed = gate >= model.card.gate_threshold
    return {
        "auc": Ranking.of(scores, labels).auc(),
        "gate_passed": float(passed.mean()),
        "gate_recall": float(passed[is_positive].mean()),
    }

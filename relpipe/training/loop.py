"""Each worker's training loop: train on its shard, validate, and apply early stopping."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from relpipe.errors import UserError
from relpipe.metrics import best_epoch
from relpipe.models.model import Model
from relpipe.training import checkpoints, collectives
from relpipe.training.feed import batch_groups
from relpipe.training.plan import Plan
from relpipe.training.shard_reader import read_shard
from relpipe.training.step import Stepper
from relpipe.training.validation import validate

_MIN_STEPS_PER_EPOCH = 50  # A small data set needs smaller batches to learn at all.
_STEPS_PER_CHECK = 200  # Reading the loss makes every worker wait for its device.


def fit(
    model: Model,
    plan: Plan,
    on_step: Callable[[int, int], None] = lambda done, total: None,
    resumable: bool = False,
) -> Iterator[dict[str, Any]]:
    """Train `model` in place and yield each epoch's metrics, including those of restored epochs."""
    settings, rank = model.card.settings, collectives.rank()
    smallest = min(shard.n_bags for shard in plan.train)
    batch_size = min(settings.batch_size // len(plan.train), smallest // _MIN_STEPS_PER_EPOCH) or 1
    steps = math.ceil(smallest / batch_size)  # Equal on every rank, or the ranks would hang.
    step = Stepper(model.network, model.words, steps * settings.epochs)
    history = checkpoints.restore(plan.store, step) if resumable else []
    yield from history
    while len(history) < min(settings.epochs, best_epoch(history) + settings.patience):
        epoch = len(history) + 1
        random = np.random.default_rng([plan.seed, rank, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        model.network.train()
        loss = model.words.new_zeros(())
        parts = read_shard(plan.train[rank], random)
        for batch in step.fitted(batch_groups(parts, model, batch_size, steps, random)):
            loss += step(batch)
            on_step(step.steps, step.total_steps)
            if step.steps % _STEPS_PER_CHECK == 0:
                _finite(loss, step, epoch)
        model.network.eval()

        metrics = {"epoch": epoch, "loss": _finite(loss, step, epoch) / steps}
        model.card.validation = metrics | validate(model, plan.valid[rank])
        history.append(model.card.validation)
        if resumable and rank == 0:
            checkpoints.save(plan.store, model, step, history)
        yield history[-1]


def _finite(loss: torch.Tensor, step: Stepper, epoch: int) -> float:
    """Return the workers' mean loss. If it is NaN or infinite, raise on every worker."""
    mean = float(np.mean(collectives.gather(loss.item())))
    if math.isfinite(mean):
        return mean
    parts = {"word vectors": step.words} | dict(step.network.named_parameters())
    spoilt = [name for name, values in parts.items() if not values.isfinite().all()]
    raise UserError(
        f"the loss became {mean} in epoch {epoch}, by step {step.steps}"
        + (f", and {len(spoilt)} tensors overflowed, including {spoilt[0]}" if spoilt else "")
        + "; lower the learning rates, or set max_gradient_norm"
    )

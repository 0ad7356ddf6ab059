"""One training step: the dense parameters through DDP, and only the words that the batch used."""

from collections import defaultdict
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils import clip_grad_norm_

from relpipe.models.batch import RESERVED_TOKENS, UNKNOWN, Bags
from relpipe.models.inputs import look_up
from relpipe.models.model import Model
from relpipe.models.presets import Settings
from relpipe.training import collectives

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


class Stepper:
    def __init__(self, model: Model, total_steps: int) -> None:
        self.model, self.settings, self.total_steps = model, model.card.settings, total_steps
        self.steps = 0
        is_parallel = collectives.world_size() > 1
        self.parallel = DistributedDataParallel(model.network) if is_parallel else None
        is_adam = self.settings.optimiser == "adam"
        groups = defaultdict(list)
        for name, parameter in model.network.named_parameters():
            is_pretrained = ".pretrained." in name
            rate = (
                self.settings.transformer_learning_rate
                if is_pretrained
                else self.settings.learning_rate
            )
            groups[rate, self.settings.weight_decay if parameter.ndim > 1 else 0].append(parameter)
        self.optimiser = (torch.optim.AdamW if is_adam else torch.optim.SGD)(
            [
                {"params": group, "peak": rate, "weight_decay": decay}
                for (rate, decay), group in groups.items()
            ],
            fused=True,
        )
        # Adam's two moments for each word, side by side so that one lookup fetches both.
        needs_moments = is_adam and self.settings.word_learning_rate > 0
        self.moments = (
            model.words.new_zeros(len(model.words), 2, model.words.shape[1])
            if needs_moments
            else None
        )

    def __call__(self, bags: Bags, random: np.random.Generator) -> Tensor:
        """Update the model, and give the mean loss per bag."""
        bags = augmented(bags, self.settings, random)
        rows, vectors, renumbered = look_up(self.model.words, bags.instances)
        bags = bags._replace(instances=renumbered)
        vectors.requires_grad_(
            self.settings.word_learning_rate > 0 or self.settings.adversarial > 0
        )
        loss = self._backward(vectors, bags, is_last=not self.settings.adversarial)
        if self.settings.adversarial:
            # Learn again with the words moved the way that hurts most (Miyato et al. 2017).
            assert vectors.grad is not None
            size = self.settings.adversarial * len(rows) ** 0.5
            self._backward(
                vectors + vectors.grad * (size / (vectors.grad.norm() + 1e-12)), bags, is_last=True
            )

        self.steps += 1
        pace = self._pace()
        for group in self.optimiser.param_groups:
            group["lr"] = pace * group["peak"]
        if self.settings.max_gradient_norm:
            clip_grad_norm_(self.model.network.parameters(), self.settings.max_gradient_norm)
        self.optimiser.step()
        self.optimiser.zero_grad()
        if vectors.grad is not None and self.settings.word_learning_rate > 0:
            rows, gradients = collectives.mean_row_gradients(rows, vectors.grad)
            change = self._word_directions(rows, gradients).mul_(
                -pace * self.settings.word_learning_rate
            )
            self.model.words.index_add_(0, rows, change)
        return loss

    def state(self) -> dict[str, Tensor]:
        """Everything that the steps so far have changed."""
        tensors = {f"network.{name}": t for name, t in self.model.network.state_dict().items()}
        for number, state in self.optimiser.state_dict()["state"].items():
            tensors |= {
                f"optimiser.{number}.{name}": t for name, t in state.items() if t is not None
            }
        moments = {} if self.moments is None else {"moments": self.moments}
        return tensors | moments | {"words": self.model.words}

    def restore(self, tensors: dict[str, Tensor], steps: int) -> None:
        self.steps, own = steps, self.state()
        states: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for name, tensor in tensors.items():
            if name.startswith("optimiser."):
                _, number, key = name.split(".")
                states[int(number)][key] = tensor
            else:
                own[name].copy_(tensor)
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": states})

    def _backward(self, vectors: Tensor, bags: Bags, is_last: bool) -> Tensor:
        """Add to the gradients. Workers exchange them only after a step's last pass."""
        with nullcontext() if is_last or self.parallel is None else self.parallel.no_sync():
            loss = (self.parallel or self.model.network)(vectors, bags) / len(bags.labels)
            loss.backward()
        return loss.detach()

    def _pace(self) -> float:
        """The share of the learning rates in use: a short warm-up, then a straight line down."""
        done = self.steps / (self.total_steps + 1)
        return min(done / self.settings.warm_up, 1 - done)

    def _word_directions(self, rows: Tensor, gradients: Tensor) -> Tensor:
        """Lazy Adam: a word's moments move only in the steps that use it."""
        if self.moments is None:
            return gradients
        moments = self.moments.index_select(0, rows)
        mean = moments[:, 0].lerp_(gradients, 1 - _BETAS[0])
        variance = moments[:, 1].lerp_(gradients.square(), 1 - _BETAS[1])
        self.moments.index_copy_(0, rows, moments)
        correction = (1 - _BETAS[1] ** self.steps) ** 0.5 / (1 - _BETAS[0] ** self.steps)
        return (mean / variance.sqrt().add_(_EPSILON)).mul_(correction)


def augmented(bags: Bags, settings: Settings, random: np.random.Generator) -> Bags:
    """Hide some bags' names and drop some words, so that the model has to read."""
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

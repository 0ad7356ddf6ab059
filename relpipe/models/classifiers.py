"""Classifiers that give a sentence one label. In a corpus, a pair scores as its best sentence."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional as F

from relpipe.models.aggregators import BestSentence, Statistics
from relpipe.models.tensors import Targets

if TYPE_CHECKING:
    from relpipe.models.presets import Settings

_SHARPNESS = 10  # Scales distances between unit vectors, which are too close to use as logits.


class Softmax(BestSentence):
    """A softmax classifier with cross-entropy loss. It also accepts a teacher's soft labels."""

    def __init__(self, dim: int, n_relations: int, settings: Settings) -> None:
        super().__init__(dim, n_relations)
        self.settings = settings

    def class_vectors(self) -> Tensor:
        return F.normalize(self.classifier.weight, dim=1)  # [classes, dim]

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        return F.cross_entropy(
            rows.values[:, 0],
            _with_na(targets.labels),
            label_smoothing=self.settings.label_smoothing,
            reduction="none",
        )


class Margin(Softmax):
    """Wang et al. 2016: predict the nearest class embedding, and train with a margin loss."""

    def __init__(self, dim: int, n_relations: int, settings: Settings) -> None:
        super().__init__(dim, n_relations, settings)
        self.classifier.bias.requires_grad_(False)

    def statistics(self, encoded: Tensor) -> Statistics:
        if self.settings.similarity == "distance":
            cosines = F.normalize(encoded, dim=1) @ self.class_vectors().T
            nearness = -(2 - 2 * cosines).clamp(min=1e-8).sqrt()
        else:
            nearness = encoded @ self.classifier.weight.T
        return Statistics(encoded[:, :0], (_SHARPNESS * nearness).log_softmax(1)[:, None])

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        nearness = rows.values[:, 0] / _SHARPNESS  # up to a constant, which cancels below
        label = _with_na(targets.labels).argmax(1, keepdim=True)
        if self.settings.rival == "nearest":
            rival = nearness.scatter(1, label, -torch.inf).amax(1)
        else:
            rival = nearness.scatter(1, label, torch.inf).amin(1)
        losses = 1 + rival - nearness.gather(1, label)[:, 0]
        # Distances are bounded, but inner products need the hinge or they grow without limit.
        return losses if self.settings.similarity == "distance" else losses.relu()


def _with_na(labels: Tensor) -> Tensor:
    return torch.cat([(1 - labels.sum(1, keepdim=True)).clamp(min=0), labels], dim=1)


CLASSIFIERS = {"softmax": Softmax, "margin": Margin}

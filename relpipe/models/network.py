"""The coarse and fine nets and their summed loss. The word table is kept outside, in `Model`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relpipe.models.aggregators import AGGREGATORS, Aggregator, SigmoidAttention, Statistics, merge
from relpipe.models.classifiers import CLASSIFIERS, Softmax
from relpipe.models.encoders import Encoder
from relpipe.models.kernels import trains_in_bf16
from relpipe.models.tensors import Inputs, Targets, ranges

if TYPE_CHECKING:
    from relpipe.models.presets import Settings

Net = Literal["coarse", "fine"]
# Caps the inferred labels. At 1, a net that called every fact true would never be corrected.
_MOST_SELF_BELIEF = 0.98


class Network(nn.Module):
    def __init__(
        self, settings: Settings, n_relations: int, mirror: list[int] | None = None
    ) -> None:
        """`mirror` gives each class's opposite direction, if the labels have directions."""
        super().__init__()
        self.settings = settings
        self.mirror = None if mirror is None else nn.Buffer(torch.tensor(mirror), persistent=False)
        self.positions = nn.Parameter(
            torch.empty(2, 2 * settings.max_distance + 1, settings.position_dim)
        )
        for table in self.positions.data:
            nn.init.xavier_uniform_(table)
        self.fine_encoder = Encoder(settings, self._class_vectors)
        dim = self.fine_encoder.dim
        self.fine: Aggregator = (
            CLASSIFIERS[settings.aggregator](dim, n_relations, settings)
            if settings.kind == "sentences"
            else AGGREGATORS[settings.aggregator](dim, n_relations)
        )
        self.has_gate = settings.gate_filters > 0
        if self.has_gate:
            smaller = {
                "encoder": "head-tail" if settings.encoder == "none" else settings.encoder,
                "filters": settings.gate_filters,
                "name_features": settings.gate_name_features,
                "transformer": False,
            }
            self.coarse_encoder = Encoder(settings.model_copy(update=smaller), self._class_vectors)
            uses_bag_size = settings.aggregator == "sigmoid"  # The paper's gate does not.
            self.coarse = SigmoidAttention(self.coarse_encoder.dim, 1, uses_bag_size)

    def _class_vectors(self) -> Tensor:
        assert isinstance(self.fine, Softmax)
        return self.fine.class_vectors()

    def aggregator(self, net: Net) -> Aggregator:
        return self.coarse if net == "coarse" else self.fine

    def statistics(self, net: Net, inputs: Inputs) -> Statistics:
        if self.mirror is None:
            return self._as_given(net, inputs)
        # Directed labels refer to the entities in text order, so swap a backward pair.
        is_backward = inputs.spans[:, :1] > inputs.spans[:, 2:3]
        spans = torch.where(is_backward, inputs.spans.roll(2, dims=1), inputs.spans)
        rows = self._as_given(net, inputs._replace(spans=spans))
        mirrored = rows.values.index_select(2, self.mirror)
        return rows._replace(values=torch.where(is_backward[:, None], mirrored, rows.values))

    def _as_given(self, net: Net, inputs: Inputs) -> Statistics:
        encoder = self.coarse_encoder if net == "coarse" else self.fine_encoder
        # Mixed precision only in training, so that scores are the same on any device.
        is_mixed = (
            self.training and inputs.vectors.is_cuda and trains_in_bf16(inputs.vectors.device)
        )
        with torch.autocast("cuda", torch.bfloat16, is_mixed, cache_enabled=False):
            encoded = encoder(inputs, self.positions)
            if self.training:
                encoded = _dropout(encoded, self.settings.dropout)
            rows = self.aggregator(net).statistics(encoded)
        return Statistics(rows.attention.float(), rows.values.float())

    def forward(self, inputs: Inputs, targets: Targets, keep_shapes: bool = False) -> Tensor:
        """Return the loss. With `keep_shapes`, bags that the gate stops are masked, not dropped."""
        settings = self.settings
        inputs = inputs._replace(vectors=_dropout(inputs.vectors, settings.vector_dropout))
        if not self.has_gate:
            return self._fine_loss(inputs, targets)[0]
        bags = merge(self.statistics("coarse", inputs), targets.offsets)
        logits = self.coarse.logits(bags, targets.n_sentences)[:, 0]
        is_positive = targets.labels.amax(1) >= 0.5
        # Positives always pass, so that an untrained gate cannot starve the fine net.
        passes = is_positive | (logits.detach().sigmoid() >= settings.gate_threshold)
        passes[:1].fill_(True)  # so that the batch is never empty
        if keep_shapes:
            loss, holds = self._fine_loss(
                inputs, targets._replace(weights=targets.weights * passes)
            )
            holds = holds * passes
        else:
            passed = passes.nonzero()[:, 0]
            loss, found = self._fine_loss(*_of_bags(passed, inputs, targets))
            holds = torch.zeros_like(logits).index_copy_(0, passed, found)
        losses = focal_loss(logits, holds, settings.focal_alpha, settings.focal_gamma)
        return loss + losses @ targets.weights

    def _fine_loss(self, inputs: Inputs, targets: Targets) -> tuple[Tensor, Tensor]:
        """Return the fine net's loss, and the gate's target: the chance each bag is not NA."""
        rows = self.statistics("fine", inputs)
        if not self.settings.has_unlabelled:
            return self.fine.loss(rows, targets) @ targets.weights, (
                targets.labels.amax(1) >= 0.5
            ).float()
        assert isinstance(self.fine, SigmoidAttention)
        logits = self.fine.logits(merge(rows, targets.offsets), targets.n_sentences)
        labels = completed(targets.labels, logits.detach(), self.settings.kb_coverage)
        losses = F.binary_cross_entropy_with_logits(logits, labels, reduction="none")
        return losses.sum(1) @ targets.weights, labels.amax(1)


def completed(labels: Tensor, logits: Tensor, coverage: float) -> Tensor:
    """Replace each label of 0 with the probability that the fact is true but missing from the KB.

    The probability follows by Bayes' rule from the net's own score and the KB's `coverage`. So the
    more confident the net is of a missing fact, the less the loss pushes against that fact.
    """
    unlisted = _MOST_SELF_BELIEF * (logits + math.log(1 - coverage)).sigmoid()
    return torch.where(labels == 0, unlisted, labels)


def focal_loss(logits: Tensor, holds: Tensor, alpha: float, gamma: float) -> Tensor:
    """`holds` is the chance, from 0 to 1, that each bag is not NA."""
    yes, no = F.logsigmoid(logits), F.logsigmoid(-logits)
    return -(
        alpha * holds * (gamma * no).exp() * yes
        + (1 - alpha) * (1 - holds) * (gamma * yes).exp() * no
    )


def _of_bags(bags: Tensor, inputs: Inputs, targets: Targets) -> tuple[Inputs, Targets]:
    first, stop = targets.offsets[bags], targets.offsets[bags + 1]
    kept, _ = ranges(first, stop)
    return (
        inputs.take(kept),
        Targets(F.pad((stop - first).cumsum(0), (1, 0)), *(each[bags] for each in targets[1:])),
    )


def _dropout(values: Tensor, share: float) -> Tensor:
    """Dropout with one random byte per value. On a CPU, torch's own takes most of a step."""
    if values.is_cuda or share == 0:
        return F.dropout(values, share)
    draws = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    cut = round(share * 256)
    kept = draws.view(torch.uint8)[: values.numel()].view(values.shape) >= cut
    return values * kept.view(torch.uint8).float().mul_(256 / (256 - cut))

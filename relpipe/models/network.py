"""The coarse and the fine net, and their summed loss. The word table is not in here."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relpipe.models.aggregators import (
    AGGREGATORS,
    Aggregator,
    SigmoidAttention,
    Statistics,
    Targets,
    merge,
)
from relpipe.models.attention_cnn import AttentionCnn
from relpipe.models.batch import Bags
from relpipe.models.classifiers import CLASSIFIERS, Softmax
from relpipe.models.encoders import Encoder, FilterBank
from relpipe.models.inputs import Inputs
from relpipe.models.presets import Settings

Net = Literal["coarse", "fine"]


class Network(nn.Module):
    def __init__(
        self, settings: Settings, n_relations: int, mirror: list[int] | None = None
    ) -> None:
        """`mirror` gives each class's opposite direction, if the labels have directions."""
        super().__init__()
        self.settings, self.mirror = settings, mirror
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
        # DDP refuses a parameter that nothing uses.
        self.positions.requires_grad_(
            any(isinstance(part, FilterBank | AttentionCnn) for part in self.modules())
        )

    def _class_vectors(self) -> Tensor:
        assert isinstance(self.fine, Softmax)
        return self.fine.class_vectors()

    def aggregator(self, net: Net) -> Aggregator:
        return self.coarse if net == "coarse" else self.fine

    def statistics(self, net: Net, inputs: Inputs) -> Statistics:
        if self.mirror is None:
            return self._as_given(net, inputs)
        # Such labels are always about the entities in the order of the text.
        is_backward = inputs.spans[:, :1] > inputs.spans[:, 2:3]
        spans = torch.where(is_backward, inputs.spans.roll(2, dims=1), inputs.spans)
        rows = self._as_given(net, inputs._replace(spans=spans))
        values = torch.where(is_backward[:, None], rows.values[:, :, self.mirror], rows.values)
        return rows._replace(values=values)

    def _as_given(self, net: Net, inputs: Inputs) -> Statistics:
        encoder = self.coarse_encoder if net == "coarse" else self.fine_encoder
        encoded = encoder(inputs, self.positions)
        if self.training:
            encoded = _dropout(encoded, self.settings.dropout)
        return self.aggregator(net).statistics(encoded)

    def forward(self, vectors: Tensor, bags: Bags) -> Tensor:
        """The loss, summed over `bags`, whose tokens are rows of `vectors`."""
        loss, vectors = vectors.new_zeros(()), _dropout(vectors, self.settings.vector_dropout)
        if self.has_gate:
            targets = _targets(bags, vectors.device)
            rows = self.statistics("coarse", Inputs.of(vectors, bags.instances))
            logits = self.coarse.logits(merge(rows, targets.offsets), targets.n_sentences)[:, 0]
            is_positive = targets.labels.amax(1) >= 0.5
            loss = focal_loss(
                logits, is_positive, self.settings.focal_alpha, self.settings.focal_gamma
            )
            # Positives always pass, so that an untrained gate cannot starve the fine net.
            passes = is_positive | (logits.sigmoid() >= self.settings.gate_threshold)
            passes[0] = True  # DDP needs every parameter used on every rank.
            bags = bags.take(np.flatnonzero(passes.cpu().numpy()))
        rows = self.statistics("fine", Inputs.of(vectors, bags.instances))
        return loss + self.fine.loss(rows, _targets(bags, vectors.device))


def focal_loss(logits: Tensor, is_positive: Tensor, alpha: float, gamma: float) -> Tensor:
    signed = torch.where(is_positive, logits, -logits)
    weight = torch.where(is_positive, alpha, 1 - alpha) * (gamma * F.logsigmoid(-signed)).exp()
    return -(weight * F.logsigmoid(signed)).sum()


def _targets(bags: Bags, device: torch.device) -> Targets:
    arrays = bags.offsets, bags.labels.astype(np.float32), bags.n_sentences
    return Targets(*(torch.as_tensor(array, device=device) for array in arrays))


def _dropout(values: Tensor, share: float) -> Tensor:
    """On a CPU torch's own spends most of a step drawing numbers. This draws a byte for each."""
    if values.is_cuda or share == 0:
        return F.dropout(values, share)
    draws = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    cut = round(share * 256)
    kept = draws.view(torch.uint8)[: values.numel()].view(values.shape) >= cut
    return values * kept.view(torch.uint8).float().mul_(256 / (256 - cut))

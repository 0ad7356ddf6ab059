"""Sentence encoders: from `Inputs` and the shared position tables to a vector per instance."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from relpipe.models.attention_cnn import AttentionCnn
from relpipe.models.convolving import Convolving
from relpipe.models.kernels import kernels_for
from relpipe.models.tensors import Inputs

if TYPE_CHECKING:
    from relpipe.models.presets import Settings


class FilterBank(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width = settings.word_dim + 2 * settings.position_dim
        bound = (settings.window * width) ** -0.5
        weight = torch.empty(settings.filters, settings.window, width).uniform_(-bound, bound)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(settings.filters))


class PooledCnn(Convolving):
    """Filter banks with piecewise max-pooling: the sentence is cut into pieces at the entities."""

    def __init__(self, settings: Settings, **banks: FilterBank) -> None:
        super().__init__()
        for name, bank in banks.items():
            self.add_module(name, bank)
        self.banks, self.window = list(banks.values()), settings.window

    def entity_ends(self, spans: Tensor) -> Tensor:
        """Return the token positions to cut at, [instances, banks, pieces - 1], ascending."""
        raise NotImplementedError

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        # A piece ends with the output that is centred on the entity's last token.
        cuts = self.entity_ends(inputs.spans) + self.window // 2
        kernels, bias = kernels_for(cuts.device), torch.cat([bank.bias for bank in self.banks])
        if found := self.looked_up(inputs, positions):
            pooled = kernels.pool(*found, bias, cuts)
        else:
            given = inputs, positions, self.filters(), bias, cuts
            pooled = kernels.pooled_convolution(*given, self.in_bf16(cuts.device))
        return pooled.flatten(1)  # [instances, banks * pieces * filters]

    def filters(self) -> Tensor:
        return torch.cat([bank.weight for bank in self.banks])


class Piecewise(PooledCnn):
    """PCNN: one bank, pooled before, between and after the two entities."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, bank=FilterBank(settings))
        self.dim = 3 * settings.filters

    def entity_ends(self, spans: Tensor) -> Tensor:
        head, tail = spans[:, 1:2], spans[:, 3:4]
        return torch.stack([head.minimum(tail), head.maximum(tail)], dim=2)


class HeadTail(PooledCnn):
    """SHTCNN: one bank per entity, pooled separately up to that entity and after it."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, head_bank=FilterBank(settings), tail_bank=FilterBank(settings))
        self.dim = 4 * settings.filters

    def entity_ends(self, spans: Tensor) -> Tensor:
        return spans[:, 1::2, None]


class Sum(nn.Module):
    """The sum of the tokens' vectors. Over lexical features, this makes the model log-linear."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.dim = settings.word_dim

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        spans = inputs.offsets.unfold(0, 2, 1).index_select(0, inputs.sentence)
        return kernels_for(spans.device).span_sums(inputs.vectors, inputs.tokens, spans)


class NameEncoder(nn.Module):
    """Features of the two entity names, from which the model learns the entities' types."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.layer = nn.Linear(3 * settings.word_dim, settings.name_features)
        self.dim = settings.name_features

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        first = inputs.offsets.index_select(0, inputs.sentence)
        spans = (inputs.spans + first[:, None]).view(-1, 2)
        sums = kernels_for(spans.device).span_sums(inputs.vectors, inputs.tokens, spans)
        head, tail = (sums / spans.diff()).view(len(first), 2, -1).unbind(1)
        return self.layer(torch.cat([head, tail, head * tail], dim=1)).relu_()


ENCODERS = {"head-tail": HeadTail, "piecewise": Piecewise, "sum": Sum}


class Encoder(nn.ModuleDict):
    """The encoders that the settings select, with their outputs concatenated."""

    def __init__(self, settings: Settings, class_vectors: Callable[[], Tensor]) -> None:
        parts: dict[str, Any] = {}
        if settings.encoder == "attention-cnn":
            parts["text"] = AttentionCnn(settings, class_vectors)
        elif settings.encoder != "none":
            parts["text"] = ENCODERS[settings.encoder](settings)
        if settings.name_features:
            parts["names"] = NameEncoder(settings)
        if settings.transformer:
            from relpipe.models.transformer import Transformer  # slow to import

            parts["transformer"] = Transformer(settings)
        super().__init__(parts)
        self.dim: int = sum(part.dim for part in parts.values())

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        vectors = [part(inputs, positions) for part in self.values()]
        return torch.cat(vectors, dim=1) if len(vectors) > 1 else vectors[0]

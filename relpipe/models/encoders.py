"""Sentence encoders: from `Inputs` and the shared position tables to a vector per instance."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relpipe.models.attention_cnn import AttentionCnn
from relpipe.models.inputs import Inputs, ranges
from relpipe.models.pooled_convolution import pooled_convolution
from relpipe.models.presets import Settings


class FilterBank(nn.Module):
    """A convolution, max-pooled in the pieces that some entities cut it into."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width = settings.word_dim + 2 * settings.position_dim
        bound = (settings.window * width) ** -0.5
        weight = torch.empty(settings.filters, settings.window, width).uniform_(-bound, bound)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(settings.filters))

    def forward(self, inputs: Inputs, positions: Tensor, entity_ends: Tensor) -> Tensor:
        # A piece ends with the output that is centred on the entity's last token.
        cuts = entity_ends + self.weight.shape[1] // 2
        pooled = pooled_convolution(inputs, positions, self.weight, cuts)
        return pooled.add_(self.bias).relu_().flatten(1)  # [instances, pieces * filters]


class Piecewise(nn.Module):
    """PCNN: one bank, pooled before, between and after the two entities."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.bank = FilterBank(settings)
        self.dim = 3 * settings.filters

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        return self.bank(inputs, positions, inputs.spans[:, 1::2].sort(dim=1).values)


class HeadTail(nn.Module):
    """SHTCNN: a bank for each entity, pooled up to it and after it."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.head_bank, self.tail_bank = FilterBank(settings), FilterBank(settings)
        self.dim = 4 * settings.filters

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        head = self.head_bank(inputs, positions, inputs.spans[:, 1:2])
        tail = self.tail_bank(inputs, positions, inputs.spans[:, 3:4])
        return torch.cat([head, tail], dim=1)


class Sum(nn.Module):
    """The sum of the tokens' vectors. Over lexical features, this makes the model log-linear."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.dim = settings.word_dim

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        sums = F.embedding_bag(inputs.tokens, inputs.vectors, inputs.offsets[:-1], mode="sum")
        return sums[inputs.sentence]


class Names(nn.Module):
    """Features of the two names, from which the model learns what types they are."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.layer = nn.Linear(3 * settings.word_dim, settings.name_features)
        self.dim = settings.name_features

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        spans = (inputs.spans + inputs.offsets[inputs.sentence, None]).view(-1, 2)
        tokens, _ = ranges(spans[:, 0], spans[:, 1])
        lengths = spans[:, 1] - spans[:, 0]
        names = F.embedding_bag(inputs.tokens[tokens], inputs.vectors, lengths.cumsum(0) - lengths)
        head, tail = names[0::2], names[1::2]  # [instances, word_dim]
        return self.layer(torch.cat([head, tail, head * tail], dim=1)).relu_()


ENCODERS = {"head-tail": HeadTail, "piecewise": Piecewise, "sum": Sum}


class Encoder(nn.ModuleDict):
    """The parts that the settings ask for, with their vectors joined."""

    def __init__(self, settings: Settings, class_vectors: Callable[[], Tensor]) -> None:
        parts: dict[str, Any] = {}
        if settings.encoder == "attention-cnn":
            parts["text"] = AttentionCnn(settings, class_vectors)
        elif settings.encoder != "none":
            parts["text"] = ENCODERS[settings.encoder](settings)
        if settings.name_features:
            parts["names"] = Names(settings)
        if settings.transformer:
            from relpipe.models.transformer import Transformer  # an optional extra

            parts["transformer"] = Transformer(settings)
        super().__init__(parts)
        self.dim: int = sum(part.dim for part in parts.values())

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        vectors = [part(inputs, positions) for part in self.values()]
        return torch.cat(vectors, dim=1) if len(vectors) > 1 else vectors[0]

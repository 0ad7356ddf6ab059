"""The multi-level attention CNN of Wang et al. 2016, from the input to the pooled vector."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relpipe.models.inputs import Inputs, length_groups

if TYPE_CHECKING:
    from relpipe.models.presets import Settings

_TOKENS_AT_ONCE = {"cpu": 400, "cuda": 65536}


class AttentionCnn(nn.Module):
    def __init__(self, settings: Settings, class_vectors: Callable[[], Tensor]) -> None:
        super().__init__()
        self.settings, self.dim, self.class_vectors = settings, settings.filters, class_vectors
        width = settings.window * (settings.word_dim + 2 * settings.position_dim)
        copies = 2 if settings.input_attention == "join" else 1
        self.convolution = nn.Linear(copies * width, settings.filters)
        if settings.attention_pooling:
            self.correlation = nn.Parameter(torch.eye(settings.filters))  # the paper's U

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        lengths = inputs.offsets.diff()[inputs.sentence]
        groups, restore = length_groups(lengths, _TOKENS_AT_ONCE[lengths.device.type])
        queries = None
        if self.settings.attention_pooling:
            queries = self.class_vectors() @ self.correlation.T  # [classes, filters]
        pooled = [self._pool(*self._convolve(inputs, positions, some), queries) for some in groups]
        return torch.cat(pooled)[restore]

    def input_attention(self, inputs: Inputs, some: Tensor) -> Tensor:
        """[instances, tokens, 2]: each entity's weights over the tokens."""
        return self._attend(*_padded(inputs, some))

    def _attend(self, words: Tensor, distance: Tensor, is_word: Tensor) -> Tensor:
        is_name = (distance == 0).to(words.dtype)
        names = (is_name / is_name.sum(1, keepdim=True)).mT @ words  # [instances, 2, word_dim]
        scores = words @ names.mT / self.settings.attention_temperature
        return scores.masked_fill(~is_word, -torch.inf).softmax(1)

    def _convolve(self, inputs: Inputs, positions: Tensor, some: Tensor) -> tuple[Tensor, Tensor]:
        settings, reach = self.settings, positions.shape[1] // 2
        words, distance, is_word = _padded(inputs, some)
        rows = distance.clamp(-reach, reach) + reach
        places = [F.embedding(rows[..., role], positions[role]) for role in range(2)]
        tokens = torch.cat([words, *places], dim=2) * is_word
        before, length = settings.window // 2, tokens.shape[1]
        tokens = F.pad(tokens, (0, 0, before, settings.window - 1 - before))
        windows = torch.cat([tokens[:, at : at + length] for at in range(settings.window)], dim=2)

        if settings.input_attention != "none":
            weights = self._attend(words, distance, is_word)
            if settings.attention_times_length:
                weights = weights * is_word.sum(1, keepdim=True)
            head, tail = weights.split(1, dim=2)
            if settings.input_attention == "join":
                windows = torch.cat([windows * head, windows * tail], dim=2)
            else:
                sign = 1 if settings.input_attention == "mean" else -1
                windows = windows * ((head + sign * tail) / 2)
        return self.convolution(windows), is_word  # [instances, tokens, filters], before the tanh

    def _pool(self, outputs: Tensor, is_word: Tensor, queries: Tensor | None) -> Tensor:
        if queries is None:  # tanh only rises, so it can wait for the maximum.
            return outputs.masked_fill(~is_word, -torch.inf).max(1).values.tanh()
        outputs = outputs.tanh()
        attention = (outputs @ queries.T).masked_fill(~is_word, -torch.inf).softmax(1)
        return (attention.mT @ outputs).max(1).values


def _padded(inputs: Inputs, some: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """[instances, tokens, …]: word vectors, distances to the entities, and what is no padding."""
    first, stop = (inputs.offsets[inputs.sentence[some] + n, None] for n in range(2))
    place = torch.arange(int((stop - first).max()), device=first.device)
    words = F.embedding(inputs.tokens[torch.minimum(first + place, stop - 1)], inputs.vectors)
    spans, column = inputs.spans[some, None], place[:, None]
    distance = column - column.clamp(spans[..., 0::2], spans[..., 1::2] - 1)
    return words, distance, (first + place < stop)[..., None]

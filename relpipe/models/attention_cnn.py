"""The multi-level attention CNN of Wang et al. 2016, from the input to the pooled vector."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relpipe.models.convolving import Convolving
from relpipe.models.kernels.parts import by_tap, position_part, word_part
from relpipe.models.tensors import Inputs, length_groups

if TYPE_CHECKING:
    from relpipe.models.presets import Settings

_TOKENS_AT_ONCE = {"cpu": 400, "cuda": 65536}


class Padded(NamedTuple):
    """Sentences of similar length, padded to the same length."""

    tokens: Tensor  # [instances, tokens]
    distance: Tensor  # [instances, tokens, 2] to each entity
    is_word: Tensor  # [instances, tokens, 1] false for padding

    @classmethod
    def of(cls, inputs: Inputs, length: int) -> Padded:
        first, stop = (inputs.offsets[inputs.sentence + n, None] for n in range(2))
        place = torch.arange(length, device=first.device)
        spans, column = inputs.spans[:, None], place[:, None]
        return cls(
            inputs.tokens[torch.minimum(first + place, stop - 1)],
            column - column.clamp(spans[..., 0::2], spans[..., 1::2] - 1),
            (first + place < stop)[..., None],
        )

    def distance_rows(self, n_distances: int) -> Tensor:
        return (self.distance + n_distances // 2).clamp(0, n_distances - 1)


class AttentionCnn(Convolving):
    def __init__(self, settings: Settings, class_vectors: Callable[[], Tensor]) -> None:
        super().__init__()
        self.settings, self.dim, self.class_vectors = settings, settings.filters, class_vectors
        width = settings.window * (settings.word_dim + 2 * settings.position_dim)
        self.copies = 2 if settings.input_attention == "join" else 1
        self.convolution = nn.Linear(self.copies * width, settings.filters)
        if settings.attention_pooling:
            self.correlation = nn.Parameter(torch.eye(settings.filters))  # the paper's U

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        lengths = inputs.offsets.diff()[inputs.sentence]
        groups, restore = length_groups(lengths, _TOKENS_AT_ONCE[lengths.device.type])
        queries = None
        if self.settings.attention_pooling:
            queries = self.class_vectors() @ self.correlation.T  # [classes, filters]
        convolve = self.convolver(inputs, positions)
        pooled = []
        for padded in (_padded(inputs, some) for some in groups):
            outputs = self._attended(convolve(padded), inputs.vectors, padded)
            pooled.append(self._pool(outputs, padded.is_word, queries))
        return torch.cat(pooled)[restore]

    def filters(self) -> Tensor:
        """Return [copies * filters, window, inputs]. `join` has one copy per entity."""
        weight = self.convolution.weight.unflatten(1, (self.copies, self.settings.window, -1))
        return weight.transpose(0, 1).flatten(0, 1)

    def convolver(self, inputs: Inputs, positions: Tensor) -> Callable[[Padded], Tensor]:
        """Return a function that convolves a padded batch.

        Each distinct word and distance is multiplied by the filters once, here. The function then
        only sums rows of those products.
        """
        used, n_distances = inputs.tokens.unique(), positions.shape[1]
        if found := self.looked_up(inputs._replace(tokens=used), positions):
            parts, rows = found
            assert parts.scale is not None
            of_words = parts.words.index_select(0, rows.tokens).float().mul_(parts.scale)
            of_places = parts.positions * parts.scale
        else:
            taps, vectors = by_tap(self.filters()), inputs.vectors.index_select(0, used)
            of_words = word_part(vectors, taps, self.in_bf16(used.device)).float()
            of_places = position_part(positions, taps).float()
        first_rows = used.new_tensor([0, n_distances])

        def convolve(padded: Padded) -> Tensor:
            words = torch.searchsorted(used, padded.tokens)[..., None]
            places = padded.distance_rows(n_distances) + first_rows
            sums = _window_sums(of_words, words, padded.is_word)
            sums = sums + _window_sums(of_places.flatten(0, 1), places, padded.is_word)
            return sums[..., : self.copies * self.dim]

        return convolve

    def input_attention(self, inputs: Inputs, some: Tensor) -> Tensor:
        """Return each entity's attention over the tokens, [instances, tokens, 2]."""
        return self._attend(inputs.vectors, _padded(inputs, some))

    def _attend(self, vectors: Tensor, padded: Padded) -> Tensor:
        words, is_name = F.embedding(padded.tokens, vectors), (padded.distance == 0).float()
        names = (is_name / is_name.sum(1, keepdim=True)).mT @ words  # [instances, 2, word_dim]
        scores = words @ names.mT / self.settings.attention_temperature
        return scores.masked_fill(~padded.is_word, -torch.inf).softmax(1)

    def _attended(self, outputs: Tensor, vectors: Tensor, padded: Padded) -> Tensor:
        """Apply input attention. The convolution is linear, so its outputs can be weighted."""
        settings, bias = self.settings, self.convolution.bias
        if settings.input_attention == "none":
            return outputs + bias
        weights = self._attend(vectors, padded)
        if settings.attention_times_length:
            weights = weights * padded.is_word.sum(1, keepdim=True)
        head, tail = weights.split(1, dim=2)
        if settings.input_attention == "join":
            for_head, for_tail = outputs.chunk(2, dim=2)
            return bias.addcmul(for_head, head).addcmul(for_tail, tail)
        sign = 1 if settings.input_attention == "mean" else -1
        return bias.addcmul(outputs, (head + sign * tail) / 2)

    def _pool(self, outputs: Tensor, is_word: Tensor, queries: Tensor | None) -> Tensor:
        if queries is None:  # tanh is monotonic, so it can come after the maximum.
            return outputs.masked_fill(~is_word, -torch.inf).amax(1).tanh()
        outputs = (2 * outputs).sigmoid().mul(2).sub_(1)  # tanh, three times as fast on a CPU
        attention = (outputs @ queries.T).masked_fill(~is_word, -torch.inf).softmax(1)
        return (attention.mT @ outputs).amax(1)


def _window_sums(part: Tensor, rows: Tensor, is_word: Tensor) -> Tensor:
    """Sum the rows of `part` over each window of tokens, skipping padding.

    `part` is [rows, window, filters]. `rows` is [instances, tokens, rows per token] and indexes it.
    """
    window = part.shape[1]
    numbers, counted = (
        F.pad(each, (0, 0, window // 2, (window - 1) // 2)).unfold(1, window, 1).flatten(0, 1)
        for each in (rows, is_word.expand_as(rows).float())
    )
    numbers = numbers * window + torch.arange(window, device=rows.device)
    sums = F.embedding_bag(
        numbers.flatten(1), part.flatten(0, 1), mode="sum", per_sample_weights=counted.flatten(1)
    )
    return sums.unflatten(0, rows.shape[:2])


def _padded(inputs: Inputs, some: Tensor) -> Padded:
    own = inputs.take(some)
    lengths = own.offsets[own.sentence + 1] - own.offsets[own.sentence]
    return Padded.of(own, int(lengths.max()))

"""The plain PyTorch baseline: length-sorted, padded batches through a dense convolution.

It replaces only relpipe's kernels. So it shares relpipe's tokeniser, batches and optimiser, and
gives the same scores.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from relpipe.models.attention_cnn import AttentionCnn, Padded
from relpipe.models.kernels import kernels_for, reference
from relpipe.models.tensors import Inputs, length_groups

_TOKENS_AT_ONCE = {"cpu": 2048, "cuda": 1 << 18}


class Variant(NamedTuple):
    is_compiled: bool  # If so, a matrix product over windows replaces `conv1d`.
    is_bf16: bool


VARIANTS = {
    "conv1d": Variant(False, False),
    "conv1d, bf16": Variant(False, True),
    "compiled": Variant(True, False),
    "compiled, bf16": Variant(True, True),
}


def install(variant: Variant) -> None:
    """Replace relpipe's kernels with `variant` for the rest of this process."""
    os.environ["RELPIPE_KERNELS"] = "reference"
    kernels_for.cache_clear()
    compiled = partial(torch.compile, dynamic=True, disable=not variant.is_compiled)
    reference.pooled_convolution = partial(_pooled, compiled(partial(pool_padded, variant)))
    AttentionCnn.convolver = lambda *given: _convolver(variant, *given)
    AttentionCnn._pool = compiled(AttentionCnn._pool)


def pool_padded(
    variant: Variant,
    inputs: Inputs,
    length: int,
    positions: Tensor,
    weight: Tensor,
    bias: Tensor,
    cuts: Tensor,
) -> Tensor:
    """As `reference.pooled_convolution`, for sentences of at most `length` tokens."""
    window, padded = weight.shape[1], Padded.of(inputs, length)
    outputs = _convolved(variant, inputs.vectors, positions, weight, padded, window - 1)
    outputs = outputs.unflatten(2, (cuts.shape[1], -1))  # [instances, outputs, banks, filters]

    end = (padded.is_word.sum(1) + window - 1)[:, None].expand(-1, cuts.shape[1], 1)
    bounds = torch.cat([torch.zeros_like(end), cuts, end], dim=2)
    at, pieces = torch.arange(outputs.shape[1], device=cuts.device)[:, None], []
    for begin, end in zip(bounds.unbind(2), bounds.unbind(2)[1:], strict=False):
        is_outside = (at < begin[:, None]) | (at >= end[:, None])
        masked = outputs.masked_fill(is_outside[..., None], -torch.inf)
        is_sparse = torch.is_grad_enabled() and not variant.is_compiled
        best = masked.max(1).values if is_sparse else masked.amax(1)
        pieces.append(torch.where((begin < end)[..., None], best, 0))
    return (torch.stack(pieces, dim=2) + bias.view(cuts.shape[1], 1, -1)).relu()


def _pooled(pool: Callable[..., Tensor], inputs: Inputs, *given: Tensor) -> Tensor:
    *parameters, cuts, _ = given
    lengths = inputs.offsets.diff()[inputs.sentence]
    groups, restore = length_groups(lengths, _TOKENS_AT_ONCE[cuts.device.type])
    pooled = []
    for some in groups:
        pooled.append(pool(inputs.take(some), int(lengths[some[-1]]), *parameters, cuts[some]))
    return torch.cat(pooled).index_select(0, restore)


def _convolver(
    variant: Variant, cnn: AttentionCnn, inputs: Inputs, positions: Tensor
) -> Callable[[Padded], Tensor]:
    weight = cnn.filters().bfloat16() if variant.is_bf16 else cnn.filters()
    given = variant, inputs.vectors, positions, weight
    return lambda padded: _convolved(*given, padded, weight.shape[1] // 2).float()


def _convolved(
    variant: Variant, vectors: Tensor, positions: Tensor, weight: Tensor, padded: Padded, edge: int
) -> Tensor:
    """Return [instances, outputs, filters], after padding with `edge` zero rows on each side."""
    distances = padded.distance_rows(positions.shape[1])
    places = [F.embedding(distances[..., role], positions[role]) for role in range(2)]
    rows = torch.cat([F.embedding(padded.tokens, vectors), *places], dim=2) * padded.is_word
    if variant.is_bf16:
        rows, weight = rows.bfloat16(), weight.bfloat16()
    if not variant.is_compiled:
        return F.conv1d(rows.mT, weight.mT, padding=edge).mT
    rows, n = F.pad(rows, (0, 0, edge, edge)), rows.shape[1] + 2 * edge - weight.shape[1] + 1
    windows = torch.cat([rows[:, tap : tap + n] for tap in range(weight.shape[1])], dim=2)
    return F.linear(windows, weight.flatten(1))

"""The operations of `reference` on a GPU, with static shapes and no host synchronisation."""

from typing import Any

import torch
import triton
from torch import Tensor

from relpipe.models.kernels import triton_kernels
from relpipe.models.kernels.parts import Parts, by_tap, pooled_shape, position_part, word_part
from relpipe.models.kernels.reference import softmax_means
from relpipe.models.tensors import Inputs

__all__ = ["own_query_scores", "pool", "pooled_convolution", "softmax_means", "span_sums"]

_MAX_BLOCK = 256  # elements per warp
_MAX_STRIDE = 4
_MEANS_AT_ONCE = 512  # per warp


def pooled_convolution(
    inputs: Inputs,
    positions: Tensor,
    weight: Tensor,
    bias: Tensor,
    cuts: Tensor,
    in_bf16: bool = False,
) -> Tensor:
    taps = by_tap(weight)
    parts = word_part(inputs.vectors, taps, in_bf16), position_part(positions, taps)
    return _Pool.apply(*parts, bias, inputs, cuts)


def pool(
    parts: Parts, inputs: Inputs, bias: Tensor, cuts: Tensor, winners: Tensor | None = None
) -> Tensor:
    """`pooled_convolution` from precomputed parts, with no gradient."""
    kind = parts.words.dtype if parts.scale is None else bias.dtype
    pooled = bias.new_empty(pooled_shape(bias, cuts), dtype=kind)
    arguments = *parts, bias, *inputs[1:], cuts, pooled, winners
    # On an H100, wide blocks with one output a step are quickest. Few filters leave room for more.
    stride = min(_MAX_STRIDE, max(1, _MAX_BLOCK // triton.next_power_of_2(pooled.shape[-1])))
    _launch(triton_kernels.pool, pooled, *arguments, *_sizes(parts.positions, pooled), stride)
    return pooled


def span_sums(vectors: Tensor, tokens: Tensor, spans: Tensor) -> Tensor:
    return _SpanSums.apply(vectors, tokens, spans)


def own_query_scores(attention: Tensor, logits: Tensor, offsets: Tensor) -> Tensor:
    return _OwnQueryScores.apply(attention, logits, offsets)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, words: Tensor, positions: Tensor, bias: Tensor, inputs: Inputs, cuts: Tensor
    ) -> Tensor:
        winners = cuts.new_empty(pooled_shape(bias, cuts), dtype=torch.int32)
        pooled = pool(Parts(words, positions, None), inputs, bias, cuts, winners)
        context.save_for_backward(pooled, winners, *inputs[1:])
        context.shapes = words.shape, positions.shape
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        pooled, winners, *layout = context.saved_tensors
        gradient = torch.ops.aten.threshold_backward(gradient, pooled, 0)
        sums = [pooled.new_zeros(shape, dtype=torch.float32) for shape in context.shapes]
        arguments = gradient, winners, *layout, *sums, *_sizes(sums[1], pooled)
        _launch(triton_kernels.pool_backward, pooled, *arguments)
        return *sums, gradient.sum((0, 2), dtype=torch.float32).flatten(), None, None


class _SpanSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, vectors: Tensor, tokens: Tensor, spans: Tensor) -> Tensor:
        sums = vectors.new_empty(len(spans), vectors.shape[1])
        _launch(triton_kernels.span_sums, sums, vectors, tokens, spans, sums, sums.shape[1])
        context.save_for_backward(tokens, spans)
        context.shape = vectors.shape
        return sums

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        spread = gradient.new_zeros(context.shape)
        arguments = gradient, *context.saved_tensors, spread, spread.shape[1]
        _launch(triton_kernels.span_sums_backward, gradient, *arguments)
        return spread, None, None


class _OwnQueryScores(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, attention: Tensor, logits: Tensor, offsets: Tensor) -> Tensor:
        given = attention.contiguous(), logits.contiguous(), offsets
        scores = logits.new_empty(len(offsets) - 1, logits.shape[1])
        _launch_by_bag(triton_kernels.own_query_scores, scores, *given, scores)
        context.save_for_backward(*given)
        return scores

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        given = context.saved_tensors
        spread = gradient.new_zeros(2, *given[0].shape)
        _launch_by_bag(
            triton_kernels.own_query_scores_backward, gradient, gradient, *given, *spread
        )
        return *spread, None


def _sizes(position_part: Tensor, pooled: Tensor) -> tuple[int, ...]:
    return *position_part.shape[1:], *pooled.shape[1:]


def _launch_by_bag(kernel: Any, scores: Tensor, *arguments: Tensor) -> None:
    padded = triton.next_power_of_2(classes := scores.shape[1])
    _launch(kernel, scores, *arguments, classes, padded, block=max(1, _MEANS_AT_ONCE // padded))


def _launch(
    kernel: Any, rows: Tensor, *arguments: Tensor | int | None, block: int = _MAX_BLOCK
) -> None:
    """Launch one warp for each block of columns in each row of `rows`."""
    width = rows.shape[-1]
    block = min(block, max(32, triton.next_power_of_2(width)))
    packed = (each.contiguous() if isinstance(each, Tensor) else each for each in arguments)
    with torch.cuda.device_of(rows):
        kernel[rows.numel() // width, triton.cdiv(width, block)](*packed, block, num_warps=1)

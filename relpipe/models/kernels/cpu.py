"""The operations of `reference` on a CPU: numba kernels wrapped as autograd functions."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from relpipe.models.kernels import cpu_gradients, cpu_pooling, cpu_sums
from relpipe.models.kernels.parts import (
    ROW_MULTIPLE,
    Parts,
    by_tap,
    pooled_shape,
    position_part,
    word_part,
)
from relpipe.models.kernels.reference import own_classes
from relpipe.models.tensors import Inputs


def pooled_convolution(
    inputs: Inputs,
    positions: Tensor,
    weight: Tensor,
    bias: Tensor,
    cuts: Tensor,
    in_bf16: bool = False,
) -> Tensor:
    return _PooledConvolution.apply(inputs.vectors, positions, weight, bias, inputs, cuts, in_bf16)


def pool(parts: Parts, inputs: Inputs, bias: Tensor, cuts: Tensor) -> Tensor:
    """`pooled_convolution` from lookup tables, with no gradient, on one core."""
    pooled = bias.new_empty(pooled_shape(bias, cuts))
    assert parts.scale is not None
    arrays = (
        _arrays(parts.words, parts.positions, parts.scale, bias),
        _arrays(*inputs[1:]),
        *_arrays(cuts, pooled),
    )
    cpu_pooling.pool(*arrays, None, 0, len(cuts))
    return pooled


def span_sums(vectors: Tensor, tokens: Tensor, spans: Tensor) -> Tensor:
    return _SpanSums.apply(vectors, tokens, spans)


def softmax_means(attention: Tensor, values: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    return _SoftmaxMeans.apply(attention, values, offsets)


def own_query_scores(attention: Tensor, logits: Tensor, offsets: Tensor) -> Tensor:
    return own_classes(softmax_means(attention, logits[:, None], offsets)[1])


class _PooledConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        vectors: Tensor,
        positions: Tensor,
        weight: Tensor,
        bias: Tensor,
        inputs: Inputs,
        cuts: Tensor,
        in_bf16: bool,
    ) -> Tensor:
        context.layout, taps = _arrays(*inputs[1:]), by_tap(weight)
        # Skip the words of bags that the gate stopped, which are most of a batch's words.
        used, tokens = cpu_pooling.used_words(context.layout, len(vectors))
        words = word_part(vectors.index_select(0, torch.from_numpy(used)), taps, in_bf16)
        words = words.view(torch.uint16) if in_bf16 else words
        pooled = bias.new_empty(pooled_shape(bias, cuts))
        winners = torch.empty(pooled.shape, dtype=torch.int32)
        cpu_pooling.pool_in_threads(
            _arrays(words, position_part(positions, taps), torch.ones_like(bias), bias),
            (tokens, *context.layout[1:]),
            *_arrays(cuts, pooled, winners),
            _match_torch_threads(),
        )
        context.save_for_backward(vectors, positions, weight, pooled, winners)
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        vectors, positions, weight, pooled, winners = context.saved_tensors
        gradient = torch.ops.aten.threshold_backward(gradient, pooled, 0)
        size, threads = weight[0].numel(), _match_torch_threads()
        parameters = vectors, positions, F.pad(weight.flatten(1), (0, -size % ROW_MULTIPLE))
        sums = [parameter.new_zeros(threads, *parameter.shape) for parameter in parameters]
        cpu_gradients.backward(
            *_arrays(gradient, winners),
            context.layout,
            weight.shape[1],
            *_arrays(*parameters, *sums),
        )
        d_vectors, d_positions, d_filters = (sum(own[1:], own[0]) for own in sums)
        d_weight, d_bias = d_filters[:, :size].view_as(weight), gradient.sum((0, 2)).flatten()
        return d_vectors, d_positions, d_weight, d_bias, None, None, None


class _SpanSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, vectors: Tensor, tokens: Tensor, spans: Tensor) -> Tensor:
        context.layout, context.n_words = _arrays(tokens, spans), len(vectors)
        return torch.from_numpy(cpu_sums.span_sums(*_arrays(vectors), *context.layout))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        spread = cpu_sums.span_sums_backward(*_arrays(gradient), *context.layout, context.n_words)
        return torch.from_numpy(spread), None, None


class _SoftmaxMeans(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *given: Tensor) -> tuple[Tensor, ...]:
        context.given = _arrays(*given)
        context.found = cpu_sums.softmax_means(*context.given)
        return tuple(map(torch.from_numpy, context.found[:2]))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        spread = cpu_sums.softmax_means_backward(
            *_arrays(*gradients), *context.given[1:], *context.found[1:]
        )
        return *map(torch.from_numpy, spread), None


def _arrays(*tensors: Tensor) -> tuple[np.ndarray, ...]:
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)


def _match_torch_threads() -> int:
    wanted = torch.get_num_threads()
    numba.set_num_threads(min(wanted, numba.config.NUMBA_NUM_THREADS))
    # Numba shares OpenMP with torch, and its first start resets the thread count for both.
    if torch.get_num_threads() != wanted:
        torch.set_num_threads(wanted)
    return numba.get_num_threads()

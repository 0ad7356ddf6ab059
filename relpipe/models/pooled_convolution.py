"""A wide convolution over words and positions, max-pooled in pieces: the definition, in torch.

`pooling_kernels` computes the same on a CPU without ever holding the convolution's output.
"""

from typing import Any

import numba
import torch
from torch import Tensor

from relpipe.models import pooling_kernels
from relpipe.models.inputs import Inputs, ranges


def pooled_convolution(
    inputs: Inputs,
    positions: Tensor,  # [2, 2 * max_distance + 1, position_dim] for the head and the tail
    weight: Tensor,  # [filters, window, word_dim + 2 * position_dim]
    cuts: Tensor,  # [instances, pieces - 1] the first output of each later piece, ascending
) -> Tensor:  # [instances, pieces, filters]; 0 for an empty piece
    """Output j sees tokens j - window + 1 to j, so n tokens give n + window - 1 outputs."""
    if inputs.vectors.device.type != "cpu":
        return reference(inputs, positions, weight, cuts)
    training = torch.is_grad_enabled()
    return _Fused.apply(inputs.vectors, positions, weight, inputs, cuts.contiguous(), training)


def reference(inputs: Inputs, positions: Tensor, weight: Tensor, cuts: Tensor) -> Tensor:
    n_filters, window, _ = weight.shape
    n_pieces, max_distance = cuts.shape[1] + 1, positions.shape[1] // 2
    first, stop = inputs.offsets[inputs.sentence], inputs.offsets[inputs.sentence + 1]

    # Each row is the last token that an output sees, so it runs past the end of its sentence.
    token, instance = ranges(first, stop + window - 1)
    place, spans = token - first[instance], inputs.spans[instance]
    distance = place[:, None] - place[:, None].clamp(spans[:, 0::2], spans[:, 1::2] - 1)
    head_row, tail_row = (distance.clamp(-max_distance, max_distance) + max_distance).T
    words = inputs.vectors[inputs.tokens[token.clamp(max=len(inputs.tokens) - 1)]]
    rows = torch.cat([words, positions[0, head_row], positions[1, tail_row]], dim=1)
    # The zero rows after one sentence are also the padding before the next.
    rows = torch.nn.functional.pad(rows * (token < stop[instance])[:, None], (0, 0, window - 1, 0))
    outputs = rows.unfold(0, window, 1).transpose(1, 2).flatten(1) @ weight.flatten(1).T

    piece = instance * n_pieces + (place[:, None] >= cuts[instance]).sum(1)
    pooled = outputs.new_zeros(len(cuts) * n_pieces, n_filters).scatter_reduce(
        0, piece[:, None].expand_as(outputs), outputs, "amax", include_self=False
    )
    return pooled.view(len(cuts), n_pieces, n_filters)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        vectors: Tensor,
        positions: Tensor,
        weight: Tensor,
        inputs: Inputs,
        cuts: Tensor,
        training: bool,
    ) -> Tensor:
        n_filters, window, _ = weight.shape
        word_dim, position_dim = vectors.shape[1], positions.shape[2]
        # The convolution is linear, so each distinct word and distance is multiplied only once.
        by_tap = weight.permute(2, 1, 0).flatten(1)  # [inputs, window * filters]
        word_part = (vectors @ by_tap[:word_dim]).view(-1, window, n_filters)
        position_part = positions @ by_tap[word_dim:].view(2, position_dim, -1)

        pooled = vectors.new_empty(len(cuts), cuts.shape[1] + 1, n_filters)
        winners = torch.empty(pooled.shape if training else (0, 0, 0), dtype=torch.int32)
        context.layout = tuple(tensor.numpy() for tensor in inputs[1:])
        context.save_for_backward(vectors, positions, weight, winners)
        pooling_kernels.forward(
            word_part.numpy(),
            position_part.view(2, -1, window, n_filters).numpy(),
            context.layout,
            cuts.numpy(),
            pooled.numpy(),
            winners.numpy(),
            _match_torch_threads(),
        )
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        *parameters, winners = context.saved_tensors
        threads = _match_torch_threads()
        sums = [parameter.new_zeros(threads, *parameter.shape) for parameter in parameters]
        pooling_kernels.backward(
            gradient.contiguous().numpy(),
            winners.numpy(),
            context.layout,
            *(tensor.detach().contiguous().numpy() for tensor in (*parameters, *sums)),
        )
        return *(per_thread.sum(0) for per_thread in sums), None, None, None


def _match_torch_threads() -> int:
    wanted = torch.get_num_threads()
    numba.set_num_threads(min(wanted, numba.config.NUMBA_NUM_THREADS))
    # Numba shares OpenMP with torch, and its first start resets the thread count for both.
    if torch.get_num_threads() != wanted:
        torch.set_num_threads(wanted)
    return numba.get_num_threads()

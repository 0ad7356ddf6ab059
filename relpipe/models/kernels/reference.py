"""Plain torch implementations that run anywhere. Tests compare every kernel with these."""

import torch
from torch import Tensor
from torch.nn import functional as F

from relpipe.models.tensors import Inputs, ranges


def pooled_convolution(
    inputs: Inputs,
    positions: Tensor,  # [2, 2 * max_distance + 1, position_dim] for the head and the tail
    weight: Tensor,  # [banks * filters, window, word_dim + 2 * position_dim]
    bias: Tensor,  # [banks * filters]
    cuts: Tensor,  # [instances, banks, pieces - 1] the first output of each later piece, ascending
    in_bf16: bool = False,  # whether word vectors may be multiplied in bf16
) -> Tensor:  # [instances, banks, pieces, filters]
    """Convolve, max-pool each piece, add the bias and apply ReLU. An empty piece pools to 0.

    Output j sees tokens j - window + 1 to j, so n tokens give n + window - 1 outputs.
    """
    window, max_distance = weight.shape[1], positions.shape[1] // 2
    n_instances, n_banks, n_pieces = len(cuts), cuts.shape[1], cuts.shape[2] + 1
    first, stop = inputs.offsets[inputs.sentence], inputs.offsets[inputs.sentence + 1]

    # One row per output, indexed by its window's last token, so rows run past the sentence's end.
    token, instance = ranges(first, stop + window - 1)
    place, spans = token - first[instance], inputs.spans[instance]
    distance = place[:, None] - place[:, None].clamp(spans[:, 0::2], spans[:, 1::2] - 1)
    head_row, tail_row = (distance.clamp(-max_distance, max_distance) + max_distance).T
    words = inputs.vectors[inputs.tokens[token.clamp(max=len(inputs.tokens) - 1)]]
    rows = torch.cat([words, positions[0, head_row], positions[1, tail_row]], dim=1)
    # The zero rows after one sentence are also the padding before the next.
    rows = F.pad(rows * (token < stop[instance])[:, None], (0, 0, window - 1, 0))
    outputs = rows.unfold(0, window, 1).transpose(1, 2).flatten(1) @ weight.flatten(1).T
    outputs = outputs.view(len(token) * n_banks, -1)

    bank = instance[:, None] * n_banks + torch.arange(n_banks, device=cuts.device)
    piece = bank * n_pieces + (place[:, None, None] >= cuts[instance]).sum(2)
    pooled = outputs.new_zeros(n_instances * n_banks * n_pieces, outputs.shape[1]).scatter_reduce(
        0, piece.view(-1, 1).expand_as(outputs), outputs, "amax", include_self=False
    )
    return (pooled.view(n_instances, n_banks, n_pieces, -1) + bias.view(n_banks, 1, -1)).relu()


def span_sums(vectors: Tensor, tokens: Tensor, spans: Tensor) -> Tensor:
    """Sum the word vectors in each span of `tokens`. `spans` is [spans, 2]."""
    token, owner = ranges(spans[:, 0], spans[:, 1])
    sums = vectors.new_zeros(len(spans), vectors.shape[1])
    return sums.index_add(0, owner, vectors[tokens[token]])


def softmax_means(
    attention: Tensor,  # [rows, queries] log of the unnormalised weight
    values: Tensor,  # [rows, queries or 1, outputs]
    offsets: Tensor,  # [groups + 1] into rows
) -> tuple[Tensor, Tensor]:
    """Return each group's logsumexp of `attention`, and its softmax-weighted mean of `values`.

    The means are [groups, queries, outputs].
    """
    group = _group_of_each_row(offsets, len(values))
    peak = group_max(attention.detach(), offsets)
    weights = (attention - peak.index_select(0, group)).exp()
    total = torch.zeros_like(peak).index_add_(0, group, weights)
    weighted = (weights / total.index_select(0, group))[:, :, None] * values
    means = weighted.new_zeros(len(peak), *weighted.shape[1:]).index_add_(0, group, weighted)
    return peak + total.log(), means


def own_query_scores(
    attention: Tensor,  # [rows, classes]
    logits: Tensor,  # [rows, classes]
    offsets: Tensor,  # [bags + 1] into rows
) -> Tensor:  # [bags, classes]
    """Selective attention: each class's log-probability, with that class's query attending."""
    return own_classes(softmax_means(attention, logits[:, None], offsets)[1])


def own_classes(means: Tensor) -> Tensor:
    """Return the log-probability of class q in row q of [bags, queries or 1, classes] logits."""
    return means.log_softmax(2).expand(-1, means.shape[2], -1).diagonal(dim1=1, dim2=2)


def group_max(rows: Tensor, offsets: Tensor) -> Tensor:
    group = _group_of_each_row(offsets, len(rows)).view(-1, *[1] * (rows.ndim - 1))
    lowest = rows.new_full((len(offsets) - 1, *rows.shape[1:]), -torch.inf)
    return lowest.scatter_reduce(0, group.expand_as(rows), rows, "amax")


def _group_of_each_row(offsets: Tensor, n_rows: int) -> Tensor:
    return torch.searchsorted(offsets[1:], torch.arange(n_rows, device=offsets.device), right=True)

"""A batch as tensors on the model's device, with the vectors of just the words that it uses."""

from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor

from relpipe.models.batch import Instances


class Inputs(NamedTuple):
    vectors: Tensor  # [distinct words, word_dim]
    tokens: Tensor  # [tokens] rows of `vectors`
    offsets: Tensor  # the rest as in `Instances`
    sentence: Tensor
    spans: Tensor

    @classmethod
    def of(cls, vectors: Tensor, instances: Instances) -> "Inputs":
        """`instances` must already number its tokens by the rows of `vectors`."""
        arrays = (torch.as_tensor(np.asarray(array, np.int64)) for array in instances)
        return cls(vectors, *(array.to(vectors.device, non_blocking=True) for array in arrays))


def look_up(table: Tensor, instances: Instances) -> tuple[Tensor, Tensor, Instances]:
    """The rows of `table` that the instances use, their vectors, and the instances renumbered."""
    distinct, renumbered = _renumber(instances.tokens, len(table))
    rows = torch.from_numpy(distinct).to(table.device)
    return rows, table.index_select(0, rows), instances._replace(tokens=renumbered)


def ranges(starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """Every integer of each range in turn, and the range that each one is from."""
    lengths = ends - starts
    owner = torch.repeat_interleave(lengths)
    shift = starts - (lengths.cumsum(0) - lengths)
    return torch.arange(len(owner), device=owner.device) + shift[owner], owner


def length_groups(lengths: Tensor, n_tokens: int) -> tuple[tuple[Tensor, ...], Tensor]:
    """Rows of like length, about `n_tokens` to a group, and the order that undoes the grouping."""
    order = lengths.argsort(stable=True)
    sizes = (lengths[order].cumsum(0) // n_tokens).unique(return_counts=True)[1]
    return order.split(sizes.tolist()), order.argsort()


@njit(cache=True, nogil=True)
def _renumber(tokens: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray]:
    number = np.zeros(n_words, np.int32)  # from 1, so that 0 is "not seen yet"
    distinct, renumbered = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.int64)
    n = 0
    for i, token in enumerate(tokens):
        if number[token] == 0:
            distinct[n] = token
            n += 1
            number[token] = n
        renumbered[i] = number[token] - 1
    return distinct[:n], renumbered

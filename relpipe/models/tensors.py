"""A batch as tensors on the model's device."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Inputs(NamedTuple):
    vectors: Tensor  # [words, word_dim] the whole table, or in training the rows that are used
    tokens: Tensor  # [tokens] rows of `vectors`
    offsets: Tensor  # the rest as in `Instances`
    sentence: Tensor
    spans: Tensor

    @classmethod
    def of(cls, vectors: Tensor, instances: Iterable[np.ndarray]) -> "Inputs":
        return cls(vectors, *(on_device(array, vectors.device).long() for array in instances))

    def take(self, instances: Tensor) -> "Inputs":
        return self._replace(sentence=self.sentence[instances], spans=self.spans[instances])


class Targets(NamedTuple):
    offsets: Tensor  # [bags + 1] into instances
    labels: Tensor  # [bags, relations] as in `Bags`
    n_sentences: Tensor  # [bags]
    weights: Tensor  # [bags] the weight of each bag's loss


def on_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Move an array to `device`. Pinned memory makes a copy to a GPU asynchronous."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def ranges(starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """Return the ranges concatenated, and the index of the range that each value is from."""
    lengths = ends - starts
    owner = torch.repeat_interleave(lengths)
    shift = starts - (lengths.cumsum(0) - lengths)
    return torch.arange(len(owner), device=owner.device) + shift[owner], owner


def length_groups(lengths: Tensor, n_tokens: int) -> tuple[tuple[Tensor, ...], Tensor]:
    """Group rows of similar length, with about `n_tokens` tokens per group.

    Return each group's row indices, and the permutation that restores the original order.
    """
    order = lengths.argsort(stable=True)
    sizes = (lengths[order].cumsum(0) // n_tokens).unique(return_counts=True)[1]
    return order.split(sizes.tolist()), order.argsort()

"""What data-parallel workers exchange outside DDP. With one worker each is the identity."""

from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

Value = TypeVar("Value")


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def world_size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def gather(value: Value) -> list[Value]:
    """Every worker's value, in the order of their ranks."""
    values = [value] * world_size()
    if world_size() > 1:
        dist.all_gather_object(values, value)
    return values


def mean_row_gradients(rows: Tensor, gradients: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct rows that any worker used, and their gradients averaged over all workers.

    NCCL cannot reduce a sparse tensor, so rows and gradients travel as padded dense ones.
    """
    if world_size() == 1:
        return rows, gradients
    counts = _gather_tensor(rows.new_tensor([len(rows)]), 1)
    longest = int(counts.max())
    is_real = (torch.arange(longest, device=rows.device) < counts[:, None]).flatten()
    distinct, place = _gather_tensor(rows, longest)[is_real].unique(return_inverse=True)
    total = gradients.new_zeros(len(distinct), gradients.shape[1])
    total.index_add_(0, place, _gather_tensor(gradients, longest)[is_real])
    return distinct, total / world_size()


def _gather_tensor(tensor: Tensor, length: int) -> Tensor:
    padded = tensor.new_zeros(length, *tensor.shape[1:])
    padded[: len(tensor)] = tensor
    gathered = tensor.new_empty(world_size() * length, *tensor.shape[1:])
    dist.all_gather(list(gathered.chunk(world_size())), padded)
    return gathered

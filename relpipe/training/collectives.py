"""Collective operations between data-parallel workers. With one worker, nothing is exchanged."""

import torch.distributed as dist
from torch import Tensor


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def world_size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def gather[Value](value: Value) -> list[Value]:
    """Return every worker's value, in rank order."""
    values = [value] * world_size()
    if world_size() > 1:
        dist.all_gather_object(values, value)
    return values


def mean(tensor: Tensor) -> Tensor:
    """Average `tensor` over the workers, in place."""
    if world_size() > 1:
        dist.all_reduce(tensor.div_(world_size()))
    return tensor


def stack(tensor: Tensor) -> Tensor:
    """All-gather into [workers, …]. Word gradients need this: NCCL cannot reduce sparse tensors."""
    if world_size() == 1 or not tensor.numel():
        return tensor.expand(world_size(), *tensor.shape)
    stacked = tensor.new_empty(world_size(), *tensor.shape)
    dist.all_gather(list(stacked), tensor)
    return stacked

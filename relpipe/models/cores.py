"""Scoring with a batch on each core. Splitting each operation would leave the rest to one core."""

from collections.abc import Callable, Iterable, Iterator

import torch

from relpipe.threads import Item, Result, mapped

_MAX_THREADS = 8  # More would only wait for Python's lock.


def across_cores(function: Callable[[Item], Result], batches: Iterable[Item]) -> Iterator[Result]:
    cores = torch.get_num_threads()
    threads = min(cores, _MAX_THREADS)
    torch.set_num_threads(cores // threads)
    try:
        yield from mapped(function, batches, threads)
    finally:
        torch.set_num_threads(cores)

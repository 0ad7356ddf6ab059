"""Score one batch per core. Torch's own threading would leave the work between ops on one core."""

from collections.abc import Callable, Iterable, Iterator

import torch

from relpipe.threads import mapped

_MAX_THREADS = 8  # More would only wait for the GIL.


def across_cores[Item, Result](
    function: Callable[[Item], Result], batches: Iterable[Item]
) -> Iterator[Result]:
    cores = torch.get_num_threads()
    threads = min(cores, _MAX_THREADS)
    torch.set_num_threads(cores // threads)
    try:
        yield from mapped(function, batches, threads)
    finally:
        torch.set_num_threads(cores)

"""Rates, memory and the hardware's own limits."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from typing import Any

SECONDS = 10


def rate(amounts: Iterator[Any], seconds: float = SECONDS, warm_up: int = 10) -> Any:
    """Return the sum of what `amounts` yields per second, after a shorter warm-up round."""
    sum(islice(amounts, warm_up))
    for length in (seconds / 5, seconds):
        began, done = time.perf_counter(), 0
        while time.perf_counter() - began < length:
            done += next(amounts)
    return done / (time.perf_counter() - began)


def timed[Result](function: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began


def peak_gigabytes() -> float:
    """Return this process's peak resident memory."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def in_own_process[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def hardware_limits(device: str = "cpu", seconds: float = 2) -> tuple[float, float]:
    """Measure peak FLOPS in a large matrix product, and memory bandwidth in bytes per second."""
    import torch

    size, kind = (2048, torch.float32) if device == "cpu" else (8192, torch.bfloat16)
    matrix = torch.randn(size, size, dtype=kind, device=device)
    numbers = torch.ones(1 << 28, device=device)

    def repeated(work: Callable[[], torch.Tensor], amount: int) -> Iterator[int]:
        while True:
            work().flatten()[0].item()
            yield amount

    products = repeated(lambda: matrix @ matrix, 2 * size**3)
    return rate(products, seconds, 2), rate(repeated(numbers.sum, numbers.nbytes), seconds, 2)

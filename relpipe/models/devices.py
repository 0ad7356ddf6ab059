"""The choice between a GPU and the CPU. A GPU counts only once torch has computed on it."""

import logging
from collections.abc import Callable, Iterator
from functools import cache

import torch


@cache
def best_device(gpu: str = "cuda:0") -> torch.device:
    """Return `gpu` if torch can use it, or else the CPU."""
    if gpu == "cpu" or not torch.cuda.device_count():
        return torch.device("cpu")
    try:
        ones = torch.ones(2, 2, device=gpu)
        (ones @ ones).sum().item()
    except RuntimeError as error:  # such as an old driver, or a card that torch has dropped
        say_fallback(f"Using the CPU, as torch cannot use {gpu}", error)
        return torch.device("cpu")
    return torch.device(gpu)


def say_fallback(choice: str, error: Exception) -> None:
    cause = " ".join(str(error).split())[:200]
    logging.getLogger("relpipe").warning("%s: %s", choice, cause)


def halved_to_fit[Result](work: Callable[[range], Result], rows: range) -> Iterator[Result]:
    """Yield `work` on `rows`, or on its halves in turn if it runs out of the GPU's memory."""
    try:
        yield work(rows)
        return
    except torch.OutOfMemoryError:
        if len(rows) == 1:
            raise
    # Outside the handler, whose traceback holds the failed attempt's tensors.
    for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
        yield from halved_to_fit(work, half)

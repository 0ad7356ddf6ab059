"""The choice between a GPU and the CPU. A GPU counts only once torch has computed on it."""

import logging
import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from functools import cache

import torch

CPU = "the CPU"
_fallbacks: list[str] = []


@cache
def best_device(wanted: str = "auto") -> torch.device:
    """Return the GPU `wanted` if torch can use it, or else the CPU.

    `wanted` is a config's `device`, where auto and gpu mean the first GPU, or a name like cuda:1.
    """
    gpu = "cuda:0" if wanted in ("auto", "gpu") else wanted
    try:
        if gpu != "cpu" and _is_there(gpu):
            return torch.device(gpu)
    except RuntimeError as error:  # such as an old driver, or a card that torch has dropped
        say_fallback(f"Using the CPU, as torch cannot use {gpu}", error)
    return torch.device("cpu")


def _is_there(gpu: str) -> bool:
    """Raises RuntimeError if the GPU is there, but torch cannot compute on it."""
    with warnings.catch_warnings(action="ignore"):  # Torch's own warnings run to paragraphs.
        if torch.cuda.device_count():
            ones = torch.ones(2, 2, device=gpu)
            return (ones @ ones).sum().item() > 0
    if shutil.which("nvidia-smi") and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1"):
        cause = "finds no driver or card" if torch.version.cuda else "was built without CUDA"
        raise RuntimeError(f"torch {torch.__version__} {cause}")
    return False


def say_fallback(choice: str, error: Exception) -> None:
    say_once(f"{choice}: {' '.join(str(error).split())[:200]}")


def say_once(fallback: str) -> None:
    if fallback not in _fallbacks:
        _fallbacks.append(fallback)
        logging.getLogger("relpipe").warning(fallback)


def described(device: torch.device) -> list[str]:
    """The device and its kernels in words, and then each fallback that this process has taken."""
    from relpipe.models.kernels import kernels_for  # It imports this module.

    if device.type == "cpu":
        return [CPU, *_fallbacks]
    kernels = "Triton kernels" if kernels_for(device).__name__.endswith("gpu") else "plain torch"
    return [f"{device} ({torch.cuda.get_device_name(device)}), with {kernels}", *_fallbacks]


def announce(description: list[str], note: Callable[[str], None]) -> None:
    """Show what `described` gave, in this process or in a worker whose log nobody reads."""
    for fallback in description[1:]:
        say_once(fallback)
    note(f"Computing on {description[0]}")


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

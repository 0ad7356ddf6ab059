"""The operations in which a model spends most of its time.

`reference` defines them in plain torch. `cpu` implements them with numba, and `gpu` with Triton.
"""

import os
from functools import cache
from importlib import import_module
from types import ModuleType

import torch

from relpipe.models.devices import say_fallback


@cache
def kernels_for(device: torch.device) -> ModuleType:
    name = os.environ.get("RELPIPE_KERNELS") or ("cpu" if device.type == "cpu" else _tried(device))
    return import_module(f"{__name__}.{name}")


@cache
def trains_in_bf16(device: torch.device) -> bool:
    """Whether to train in bf16: the hardware must support it. Reference kernels never do."""
    if kernels_for(device).__name__.endswith("reference"):
        return False
    return device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)


def _tried(device: torch.device) -> str:
    from relpipe.models.kernels.trial import require_agreement

    try:
        if torch.cuda.get_device_capability(device) < (8, 0):
            raise RuntimeError("they need an Ampere card or newer")
        require_agreement(import_module(f"{__name__}.gpu"), device)
    except Exception as error:  # Triton, a C compiler or Python.h can each be missing.
        say_fallback("Using plain torch on the GPU, and not the Triton kernels", error)
        return "reference"
    return "gpu"

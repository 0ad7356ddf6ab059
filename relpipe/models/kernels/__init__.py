"""The operations in which a model spends most of its time.

`reference` defines them in plain torch. `cpu` implements them with numba, and `gpu` with Triton.
"""

import os
import shutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import torch


@cache
def kernels_for(device: torch.device) -> ModuleType:
    name = "cpu" if device.type == "cpu" else "gpu" if _runs_triton(device) else "reference"
    return import_module(f"{__name__}.{os.environ.get('RELPIPE_KERNELS') or name}")


@cache
def trains_in_bf16(device: torch.device) -> bool:
    """Whether to train in bf16: the hardware must support it. Reference kernels never do."""
    if kernels_for(device).__name__.endswith("reference"):
        return False
    return device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)


def _runs_triton(device: torch.device) -> bool:
    # Triton builds its launcher with the machine's C compiler.
    has_compiler = any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    is_recent = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return is_recent and has_compiler and find_spec("triton") is not None

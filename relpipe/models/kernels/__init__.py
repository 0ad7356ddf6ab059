"""The operations that a model spends its time in. `reference` defines them in plain torch.

`cpu` computes the same with numba, and `gpu` with Triton.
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
    """Where the processor multiplies such numbers itself. The reference keeps full precision."""
    if kernels_for(device).__name__.endswith("reference"):
        return False
    return device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)


def _runs_triton(device: torch.device) -> bool:
    # Triton builds its launcher with the machine's C compiler.
    has_compiler = any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    is_recent = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return is_recent and has_compiler and find_spec("triton") is not None

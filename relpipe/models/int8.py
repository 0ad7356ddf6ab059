"""A linear layer that multiplies 8-bit integers, which a CPU does at twice its rate for floats."""

import numpy as np
import torch
from numba import njit
from scipy.linalg import hadamard
from torch import Tensor, nn

from relpipe.models.kernels import kernels_for
from relpipe.models.kernels.cpu_rows import INNER

_USUAL_ROWS = 512
BLOCKS = 16
"""The number of inputs must be a multiple of this."""
_HADAMARD = torch.tensor(hadamard(BLOCKS), dtype=torch.float32)
_HAS = torch.cpu.get_capabilities().get
# Without VNNI, products are added in pairs in 16 bits, which weights of 8 bits would overflow.
_LARGEST_WEIGHT = 127 if _HAS("avx512_vnni") or _HAS("avx_vnni") else 63


def multiplies_int8(device: torch.device) -> bool:
    """The reference kernels keep full precision."""
    return kernels_for(device).__name__.endswith("cpu") and bool(_HAS("avx2"))


class Int8Linear:
    """Each input row has its own scale, so a result does not depend on the rest of its batch."""

    def __init__(self, layers: list[nn.Linear], seen: Tensor) -> None:
        """The outputs of `layers` are joined. `seen` is [rows, inputs], a sample of their input."""
        weight = torch.cat([layer.weight for layer in layers]).float()
        bias = torch.cat([layer.bias for layer in layers]).float()
        # A few inputs are far larger than the rest, and would leave those few levels. So the
        # weights take over part of their size, and a rotation spreads what remains.
        centre = seen.mean(0)
        size = (seen - centre).abs().amax(0)
        size = size.clamp(min=size.median())
        shrink = (weight.abs().amax(0).clamp(min=1e-6) / size).sqrt()
        bias, weight = bias + weight @ centre, weight / shrink
        weight = (_HADAMARD / BLOCKS @ weight.unflatten(1, (BLOCKS, -1))).flatten(1)
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        whole = (weight / self._scales[:, None]).round()
        self._packed = torch.ops.onednn.qlinear_prepack(
            whole.to(torch.int8), [_USUAL_ROWS, weight.shape[1]]
        )
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._centre, self._shrink, self._bias = centre.numpy(), shrink.numpy(), bias.numpy()

    def __call__(self, rows: Tensor) -> Tensor:
        whole, steps = torch.empty(rows.shape, dtype=torch.uint8), np.empty(len(rows), np.float32)
        scratch = np.empty_like(self._centre)
        _quantise(rows.numpy(), self._centre, self._shrink, scratch, whole.numpy(), steps)
        weights = self._packed, self._scales, self._zeros
        products = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        _restore(products.numpy(), steps, self._bias)
        return products


@njit(**INNER)
def _quantise(
    rows: np.ndarray,
    centre: np.ndarray,
    shrink: np.ndarray,
    row: np.ndarray,
    whole: np.ndarray,
    steps: np.ndarray,
) -> None:
    bits = row.view(np.int32)
    for r in range(len(rows)):
        given, out, largest = rows[r], whole[r], np.int32(0)
        for i in range(len(row)):
            row[i] = (given[i] - centre[i]) * shrink[i]
        _rotate(row)
        # Sizes sort as their bits do, and only a maximum of integers is vectorised.
        for i in range(len(row)):
            largest = max(largest, np.int32(bits[i] & 0x7FFFFFFF))
        steps[r] = np.maximum(np.int32(largest).view(np.float32), 1e-12) / 127
        per_step = np.float32(1) / steps[r]
        for i in range(len(row)):
            out[i] = np.int32(row[i] * per_step + np.float32(128.5))


@njit(**INNER)
def _rotate(row: np.ndarray) -> None:
    """Multiplies its blocks by `_HADAMARD`, in place."""
    size = len(row) // BLOCKS
    while size < len(row):
        for first in range(0, len(row), 2 * size):
            one, other = row[first : first + size], row[first + size : first + 2 * size]
            for i in range(size):
                one[i], other[i] = one[i] + other[i], one[i] - other[i]
        size *= 2


@njit(**INNER)
def _restore(products: np.ndarray, steps: np.ndarray, bias: np.ndarray) -> None:
    for r in range(len(products)):
        row, step = products[r], steps[r]
        for i in range(len(row)):
            row[i] = row[i] * step + bias[i]

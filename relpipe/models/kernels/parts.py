"""A convolution split into precomputed products, called parts.

The convolution is linear, so each distinct word and distance is multiplied by the filters only
once. An output is then a sum of rows: one word part and two position parts for each tap (each
position in the filter's window).
"""

from threading import Lock
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from relpipe.models.tensors import Inputs

ROW_MULTIPLE = 64  # Filters are padded to this, so that a row fills whole SIMD vectors.
_TABLE_BYTES = {"cpu": 256 << 20, "cuda": 1 << 30}


class Parts(NamedTuple):
    words: Tensor  # [words, window, padded filters]
    positions: Tensor  # [2, distances, window, padded filters]
    scale: Tensor | None  # [filters] quantisation scale, if the parts are integers


def pooled_shape(bias: Tensor, cuts: Tensor) -> tuple[int, int, int, int]:
    n_instances, n_banks, n_cuts = cuts.shape
    return n_instances, n_banks, n_cuts + 1, len(bias) // n_banks


def by_tap(weight: Tensor) -> Tensor:
    """Rearrange [filters, window, inputs] as [window, padded filters, inputs]."""
    return F.pad(weight.transpose(0, 1), (0, 0, 0, -len(weight) % ROW_MULTIPLE)).contiguous()


def word_part(vectors: Tensor, taps: Tensor, in_bf16: bool = False) -> Tensor:
    """Return [words, window, filters]. In bf16, rows are padded: each new shape is compiled."""
    columns = taps.flatten(0, 1)[:, : vectors.shape[1]]
    if in_bf16:
        vectors = F.pad(vectors.bfloat16(), (0, 0, 0, -len(vectors) % ROW_MULTIPLE))
    return F.linear(vectors, columns.to(vectors.dtype)).unflatten(1, taps.shape[:2])


def position_part(positions: Tensor, taps: Tensor) -> Tensor:
    columns = taps.flatten(0, 1)[:, -2 * positions.shape[2] :].unflatten(1, (2, -1))
    return (positions @ columns.permute(1, 2, 0)).unflatten(2, taps.shape[:2])


class Tables:
    """A thread-safe cache of a frozen model's parts, quantised to int16.

    A word's part is computed on first use. When the cache is full, it is cleared.
    """

    def __init__(self, vectors: Tensor, positions: Tensor, weight: Tensor) -> None:
        # Double precision: in single precision, a part's rounding would depend on its batch.
        self.vectors, taps = vectors, by_tap(weight).double()
        from_positions = position_part(positions.double(), taps)
        largest = vectors.norm(dim=1).max() * taps[:, :, : vectors.shape[1]].norm(dim=2).sum(0)
        largest += from_positions.abs().amax(1).sum((0, 1))
        room = torch.iinfo(torch.int16).max - 3 * len(taps)  # Each term may be rounded up.
        scale = largest.clamp(min=1e-30) / room
        self._taps, self._scale = taps / scale[:, None], scale.float()
        self._positions = (from_positions / scale).round().short()
        self._lock = Lock()
        self._start_again(0)

    def look_up(self, inputs: Inputs) -> tuple[Parts, Inputs]:
        """Return parts that cover the words of `inputs`, and `inputs` renumbered to match."""
        with self._lock:
            rows = self._row_of.index_select(0, inputs.tokens)
            if rows.min() < 0:
                new = inputs.tokens[rows < 0].unique()
                if self._n_used + len(new) > len(self._words):
                    new = inputs.tokens.unique()
                    self._start_again(len(new))
                self._add(new)
                rows = self._row_of.index_select(0, inputs.tokens)
            return Parts(self._words, self._positions, self._scale), inputs._replace(tokens=rows)

    def _add(self, words: Tensor) -> None:
        for some in words.split(1024):
            rows = torch.arange(self._n_used, self._n_used + len(some), device=some.device)
            self._words[rows] = word_part(self.vectors[some].double(), self._taps).round().short()
            self._row_of[some] = rows
            self._n_used += len(some)

    def _start_again(self, at_least: int) -> None:
        shape, device = self._positions.shape[2:], self.vectors.device
        n_rows = min(len(self.vectors), _TABLE_BYTES[device.type] // (2 * shape.numel()))
        self._words = self._positions.new_empty(max(n_rows, at_least), *shape)
        self._row_of = torch.full((len(self.vectors),), -1, device=device)
        self._n_used = 0

"""Base class of convolutional encoders. At inference it caches word-by-filter products."""

from typing import Self

import torch
from torch import Tensor, nn

from relpipe.models.kernels import kernels_for, reference, trains_in_bf16
from relpipe.models.kernels.parts import Parts, Tables
from relpipe.models.tensors import Inputs


class Convolving(nn.Module):
    _tables: Tables | None = None

    def filters(self) -> Tensor:
        """Return the convolution's weights, [filters, window, inputs]."""
        raise NotImplementedError

    def looked_up(self, inputs: Inputs, positions: Tensor) -> tuple[Parts, Inputs] | None:
        """Return the cached products and the inputs renumbered to index them.

        Return None if gradients may be needed, or if the reference kernels are in use.
        """
        is_scoring = torch.is_inference_mode_enabled() and not self.training
        if not is_scoring or kernels_for(positions.device) is reference:
            return None
        if self._tables is None or self._tables.vectors is not inputs.vectors:
            self._tables = Tables(inputs.vectors, positions, self.filters())
        return self._tables.look_up(inputs)

    def in_bf16(self, device: torch.device) -> bool:
        return self.training and trains_in_bf16(device)

    def train(self, mode: bool = True) -> Self:
        self._tables = None
        return super().train(mode)

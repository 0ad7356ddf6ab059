"""A small batch on which a GPU's kernels must match the reference before they are trusted."""

from types import ModuleType

import torch
from torch import Tensor

from relpipe.models.kernels import reference
from relpipe.models.kernels.parts import Tables
from relpipe.models.tensors import Inputs

_LAYOUT = [3, 1, 4, 0, 5, 2, 6, 7, 8], [0, 6, 9], [0, 1], [[0, 2, 4, 5], [2, 3, 0, 1]]
_CUTS = [[[3, 6]], [[2, 4]]]
_SHAPES = (9, 7), (2, 9, 3), (70, 3, 13), (70,), (9, 7)
_TOLERANCE = 5e-3  # The lookup tables hold 16 bits.


@torch.inference_mode(False)
@torch.enable_grad()
def require_agreement(kernels: ModuleType, device: torch.device) -> None:
    """Raise an error if a value or a gradient differs."""
    random = torch.Generator().manual_seed(0)
    given = [torch.randn(shape, generator=random).to(device).requires_grad_() for shape in _SHAPES]
    vectors, positions, weight, bias, logits = given
    *layout, cuts = (torch.tensor(each, device=device) for each in (*_LAYOUT, _CUTS))
    inputs = Inputs(vectors, *layout)

    def results(own: ModuleType) -> list[Tensor]:
        values = [
            own.pooled_convolution(inputs, positions, weight, bias, cuts),
            own.span_sums(vectors, inputs.tokens, inputs.spans.view(-1, 2)),
            own.own_query_scores(vectors, logits, inputs.offsets),
        ]
        return [*values, *torch.autograd.grad([each.sin().sum() for each in values], given)]

    with torch.autocast(device.type, enabled=False):
        expected, found = results(reference), results(kernels)
        with torch.no_grad():
            found += [kernels.pool(*Tables(vectors, positions, weight).look_up(inputs), bias, cuts)]
    for own, right in zip(found, [*expected, expected[0]], strict=True):
        if not (own - right).norm() <= _TOLERANCE * right.norm():
            raise ArithmeticError("their results differ from plain torch's on this machine")

"""Running a function as a CUDA graph. At usual batch sizes, launching kernels is a step's cost."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch import Tensor

Result = TypeVar("Result")


class Replayed(Generic[Result]):
    """`function` must launch the same kernels whenever its tensors have the same shapes.

    New shapes get one ordinary call, to compile kernels and create state. The next is recorded.
    Each call overwrites the last one's result.
    """

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function = function
        self._arguments: list[Tensor] = []
        self._graph: tuple[Callable[[], None], Result] | None = None

    def __call__(self, *arguments: Tensor) -> Result:
        if [each.shape for each in arguments] != [each.shape for each in self._arguments]:
            self._arguments, self._graph = [each.clone() for each in arguments], None
            return self._function(*self._arguments)
        for own, given in zip(self._arguments, arguments, strict=True):
            own.copy_(given)
        with torch.cuda.device_of(arguments[0]):
            self._graph = self._graph or record(lambda: self._function(*self._arguments))
            replay, result = self._graph
            replay()
        return result


def record(function: Callable[[], Result]) -> tuple[Callable[[], None], Result]:
    """Runs nothing yet. Gives what does, and the tensors that it will write."""
    graph = torch.cuda.CUDAGraph()
    # NCCL's watchdog thread makes calls that the default mode would refuse.
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
        result = function()
    return graph.replay, result

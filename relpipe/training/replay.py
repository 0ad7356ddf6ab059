"""Run a function as a CUDA graph. At usual batch sizes, kernel launches dominate a step's time."""

import gc
from collections.abc import Callable

import torch
from torch import Tensor


class Replayed[Result]:
    """Wraps `function`, which must launch the same kernels whenever its tensors' shapes are equal.

    The first call with new shapes runs normally, to compile kernels and create state. The second is
    captured, and later calls replay it. Each replay overwrites the previous result.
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


def record[Result](function: Callable[[], Result]) -> tuple[Callable[[], None], Result]:
    """Capture `function` without running it. Return the replay function and its output tensors."""
    # A finished step's graphs sit in a reference cycle. Freeing one during a capture breaks it.
    gc.collect()
    graph = torch.cuda.CUDAGraph()
    # NCCL's watchdog thread makes calls that the default mode would refuse.
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
        result = function()
    return graph.replay, result

"""Compiles Triton's kernels for an H100, with the arguments that `gpu` launches them with."""

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import JITFunction, mangle_type

from relpipe.models.kernels import gpu
from relpipe.models.kernels.parts import Tables
from relpipe.models.tensors import Inputs


def compile_only(kernel, *arguments, num_warps, **_):
    given = dict(zip(kernel.arg_names, arguments, strict=True))
    constants = {name: value for name, value in given.items() if not torch.is_tensor(value)}
    types = {n: "constexpr" if n in constants else mangle_type(v) for n, v in given.items()}
    source = ASTSource(kernel, types, constants)
    triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": num_warps})


JITFunction.run = compile_only
vectors, positions, weight, bias = (
    torch.randn(shape, requires_grad=True) for shape in ((9, 50), (2, 129, 5), (230, 3, 60), (230,))
)
layout = [0, 1], [0, 2], [0], [[0, 1, 1, 2]]
inputs, cuts = Inputs(vectors, *map(torch.tensor, layout)), torch.tensor([[[2, 3]]])
for is_mixed in (False, True):
    with torch.autocast("cpu", torch.bfloat16, is_mixed):
        pooled = gpu.pooled_convolution(inputs, positions, weight, bias, cuts, is_mixed)
    pooled.sum().backward()
gpu.span_sums(vectors, inputs.tokens, inputs.offsets[None]).sum().backward()
gpu.own_query_scores(vectors, vectors, inputs.offsets).sum().backward()
with torch.inference_mode():
    gpu.pool(*Tables(vectors, positions, weight).look_up(inputs), bias, cuts)

"""Explicit SIMD vectors (`Lanes`) for numba, which LLVM maps onto the processor's registers.

Auto-vectorised code keeps a running maximum in memory, and checks for aliasing before each row.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

_BYTES = 128  # per vector, so that a few vectors fit in the sixteen AVX2 registers


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, 8 * _BYTES // lanes.dtype.bitwidth))


@intrinsic
def count(_: Any, like: Any) -> Any:
    """Return how many elements of the array `like` fit in one vector, as a constant."""
    n = 8 * _BYTES // like.dtype.bitwidth
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, n)


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Prefetch the memory that `load` would read."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        first = builder.bitcast(_address(context, builder, array, *values), byte)
        for line in range(0, _BYTES, 64):
            builder.call(function, [builder.gep(first, [flag(line)]), flag(0), flag(2), flag(1)])

    return types.void(array, types.intp), emit


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Load a vector from flat index `at` of a contiguous array, with no bounds check.

    Numba has no bf16, so a uint16 array is read as bf16 and converted to float32.
    """
    is_bf16 = array.dtype == types.uint16

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values)
        if not is_bf16:
            return builder.load(address, align=1)
        halves, wholes = (ir.VectorType(ir.IntType(bits), _BYTES // 4) for bits in (16, 32))
        bits = builder.load(builder.bitcast(address, halves.as_pointer()), align=1)
        bits = builder.shl(builder.zext(bits, wholes), wholes(16))
        return builder.bitcast(bits, context.get_value_type(signature.return_type))

    return Lanes(types.float32 if is_bf16 else array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def repeated(_: Any, number: Any, like: Any) -> Any:
    """Return a vector filled with `number`, in the dtype of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        first = builder.insert_element(vector(None), values[0], ir.IntType(32)(0))
        zeros = ir.VectorType(ir.IntType(32), vector.count)(None)
        return builder.shuffle_vector(first, first, zeros)

    return Lanes(like.dtype)(like.dtype, like), emit


@intrinsic
def if_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compare = builder.fcmp_ordered if left.dtype in types.real_domain else builder.icmp_signed
        return builder.select(compare(">", *values[:2]), *values[2:])

    return then(left, right, then, otherwise), emit


def _define(symbol: Callable[..., Any], on_integers: str, on_floats: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            is_float = left.dtype in types.real_domain
            return getattr(builder, on_floats if is_float else on_integers)(*values)

        return left(left, left), emit

    @overload(symbol, strict=False)
    def _(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) else None


def _address(context: Any, builder: Any, array: Any, value: Any, at: Any) -> Any:
    data = context.make_array(array)(context, builder, value).data
    vector = context.get_value_type(Lanes(array.dtype))
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


_define(operator.add, "add", "fadd")
_define(operator.mul, "mul", "fmul")

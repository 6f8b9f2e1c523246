"""Processor instructions that Numba does not offer, for use inside kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for `array.flat[index]` to be brought into the cache, without waiting. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        arguments = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, into the nearest cache, as data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return types.void(array, index), emit


@intrinsic  # type: ignore[untyped-decorator]
def bit_length(typing: Any, number: Any) -> Any:
    """Return `int.bit_length` of a 64-bit number, taken as unsigned."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(ir.IntType(64)(64), builder.ctlz(values[0], cgutils.false_bit))

    return types.int64(types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def trailing_zeros(typing: Any, number: Any) -> Any:
    """Return how many of a 64-bit number's lowest bits are 0, which is 64 for 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.uint64(types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def eight_bytes(typing: Any, data: Any, at: Any) -> Any:
    """Return `data[at : at + 8]` as one number, whose lowest byte is the first. Nothing is checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(context.make_array(data)(context, builder, values[0]).data, [values[1]])
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, at), emit

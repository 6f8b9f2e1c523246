"""Sixteen floats as one value in a kernel, which LLVM maps to the processor's SIMD registers.

Left to itself, LLVM spends most of a loop over 100 floats on alias checks and the remainder. Here a row
of a `new_table` is a whole number of `Lanes`, which add, subtract and multiply like numbers.
Numba's cache does not watch this file, so a change here needs a change in the kernels' file too.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from syntagma.core.arrays import Floats

LANES = 16  # one cache line
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_intrinsic: Callable[[Any], Any] = extending.intrinsic  # takes a function from types to code


class Lanes(types.Type):  # type: ignore[misc]
    """The type that Numba gives these values."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def new_table(rows: int, columns: int) -> Floats:
    """Return zeros, with each row padded to whole lanes and starting on a cache line, as `row` requires."""
    width = -(-columns // LANES) * LANES
    flat = np.zeros(rows * width + LANES, np.float32)
    start = -flat.ctypes.data // flat.itemsize % LANES
    return flat[start : start + rows * width].reshape(rows, width)


def _define(operation: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])  # a product and a sum may fuse

    type_callable(operation)(lambda context: lambda a, b: _lanes if a == b == _lanes else None)
    lower_builtin(operation, Lanes, Lanes)(emit)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul")):
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


@_intrinsic
def row(typing: Any, table: Any, number: Any) -> Any:
    """Return a row of a `new_table`, to be indexed by lane group. Nothing is checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(table)(context, builder, values[0])
        width = builder.extract_value(array.shape, 1)
        start = builder.mul(context.cast(builder, values[1], number, types.intp), width)
        return builder.bitcast(builder.gep(array.data, [start]), _VECTOR.as_pointer())

    return types.CPointer(_lanes)(table, number), emit


@_intrinsic
def registers(typing: Any) -> Any:
    """Return room for eight values. They stay in registers if every loop over them has a fixed length."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, _VECTOR, size=8)

    return types.CPointer(_lanes)(), emit


@_intrinsic
def spread(typing: Any, number: Any) -> Any:
    """Return a number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = context.cast(builder, values[0], number, types.float32)
        first = builder.insert_element(_VECTOR(None), value, _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))

    return _lanes(number), emit


@_intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """Return the sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
        add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(add, [_FLOAT(-0.0), values[0]], fastmath=["reassoc"])

    return types.float32(lanes), emit

"""A cache line of floats or doubles as one value in a kernel, which LLVM maps to SIMD registers.

Left to itself, LLVM spends most of a loop over 100 floats on alias checks and the remainder. Here a row
of a `new_table` is a whole number of `Lanes`, which add, subtract and multiply like numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from syntagma.core.arrays import Array

LANES, DOUBLE_LANES = 16, 8
_INT = ir.IntType(32)
_intrinsic: Callable[[Any], Any] = extending.intrinsic  # takes a function from types to code


class Lanes(types.Type):  # type: ignore[misc]
    """The type that Numba gives these values."""

    def __init__(self, number: Any, vector: Any) -> None:
        super().__init__(f"Lanes({number})")
        self.number, self.vector = number, vector


_FLOATS = Lanes(types.float32, ir.VectorType(ir.FloatType(), LANES))
_DOUBLES = Lanes(types.float64, ir.VectorType(ir.DoubleType(), DOUBLE_LANES))
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def new_table(rows: int, columns: int, dtype: type = np.float32) -> Array:
    """Return zeros, with each row padded to whole lanes and starting on a cache line, as `row` requires."""
    lanes = LANES if dtype is np.float32 else DOUBLE_LANES
    width = -(-columns // lanes) * lanes
    flat: Array = np.zeros(rows * width + lanes, dtype)
    start = -flat.ctypes.data // flat.itemsize % lanes
    return flat[start : start + rows * width].reshape(rows, width)


def _define(operation: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])  # a product and a sum may fuse

    type_callable(operation)(lambda context: lambda a, b: a if a == b and isinstance(a, Lanes) else None)
    lower_builtin(operation, Lanes, Lanes)(emit)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul")):
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


@_intrinsic
def row(typing: Any, table: Any, number: Any) -> Any:
    """Return a row of a `new_table`, to be indexed by lane group. Nothing is checked."""
    lanes = {types.float32: _FLOATS, types.float64: _DOUBLES}[table.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(table)(context, builder, values[0])
        width = builder.extract_value(array.shape, 1)
        start = builder.mul(context.cast(builder, values[1], number, types.intp), width)
        return builder.bitcast(builder.gep(array.data, [start]), lanes.vector.as_pointer())

    return types.CPointer(lanes)(table, number), emit


@_intrinsic
def registers(typing: Any) -> Any:
    """Return room for eight sets of floats, which stay in registers if loops over them have fixed lengths."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, _FLOATS.vector, size=8)

    return types.CPointer(_FLOATS)(), emit


@_intrinsic
def spread(typing: Any, number: Any) -> Any:
    """Return a float in every lane."""
    return _FLOATS(number), _emit_spread


@_intrinsic
def spread_double(typing: Any, number: Any) -> Any:
    """Return a double in every lane."""
    return _DOUBLES(number), _emit_spread


def _emit_spread(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = signature.return_type
    value = context.cast(builder, values[0], signature.args[0], lanes.number)
    first = builder.insert_element(lanes.vector(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, lanes.vector.count)(None))


@_intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """Return the sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = lanes.vector.element
        name = f"llvm.vector.reduce.fadd.v{lanes.vector.count}f{lanes.number.bitwidth}"
        add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(number, [number, lanes.vector]), name
        )
        return builder.call(add, [number(-0.0), values[0]], fastmath=["reassoc"])

    return lanes.number(lanes), emit

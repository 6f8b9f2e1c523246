"""Adding one short row of floats to another, eight at a time, for use inside kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(typing: Any, target: Any, at: Any, source: Any, start: Any, scale: Any, count: Any) -> Any:
    """Do `target.flat[at:][:count] += scale * source.flat[start:][:count]` on float32s. Nothing is checked.

    In a loop over a few dozen floats, LLVM would spend most of the time on asking whether the two overlap.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, given = (
            builder.gep(context.make_array(kind)(context, builder, values[i]).data, [values[i + 1]])
            for i, kind in ((0, target), (2, source))
        )
        factor, size = context.cast(builder, values[4], scale, types.float32), values[5]
        done = size.type(0)
        for width in (8, 1):
            lanes, stop = ir.VectorType(factor.type, width), builder.and_(size, size.type(-width))
            first = builder.insert_element(lanes(None), factor, size.type(0))
            spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None))
            with cgutils.for_range_slice(builder, done, stop, size.type(width)) as (i, _):
                a, b = (builder.bitcast(builder.gep(data, [i]), lanes.as_pointer()) for data in (to, given))
                product = builder.fmul(builder.load(b, align=4), spread, flags=["contract"])
                builder.store(builder.fadd(builder.load(a, align=4), product, flags=["contract"]), a, align=4)
            done = stop

    return types.void(target, types.int64, source, types.int64, scale, types.int64), emit

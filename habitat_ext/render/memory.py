"""Two instructions for memory that Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64


@intrinsic
def take_ticket(typing: Any, counter: Any) -> Any:
    """An array's first number, which then rises by one. No two threads get the same."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(counter.dtype, 1), "monotonic")

    return counter.dtype(counter), lower


@intrinsic
def prefetch(typing: Any, array: Any, index: Any, size: Any) -> Any:
    """Start to load an array's row of `size` bytes, a constant, into the cache."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        start = builder.mul(values[1], values[1].type(size.literal_value))
        options = [cgutils.int32_t(each) for each in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, size.literal_value, CACHE_LINE):
            place = builder.add(start, start.type(offset))
            builder.call(
                hint, [cgutils.pointer_add(builder, data, place, cgutils.voidptr_t), *options]
            )

    return types.void(array, types.intp, size), lower

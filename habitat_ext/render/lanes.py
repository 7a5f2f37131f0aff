"""Eight numbers as one value inside a kernel, which LLVM maps to the CPU's vector registers.

Arithmetic, comparisons, `min` and `max` work lane by lane, and a plain number counts for all lanes.
LLVM does not vectorise loops as short as a rasteriser's by itself.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
Lanes = Any  # for annotations: the type exists only in compiled code
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self, element: types.Type) -> None:
        self.element = element
        super().__init__(f"lanes({element})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


_FLOATS, _INTS, _MASK = map(_LanesType, (types.float32, types.int32, types.boolean))


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: _LanesType) -> Any:
    if given == lanes:
        return value
    blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, given, lanes.element), _INDEX(0)
    )
    return builder.shuffle_vector(first, blank, ir.VectorType(_INDEX, WIDTH)(None))


def _lanes_among(*given: Any) -> Any:
    return next((kind for kind in given if isinstance(kind, _LanesType)), None)


def _define(function: Any, on_floats: Any, on_ints: Any, gives_mask: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        lanes = _lanes_among(a, b)
        return _MASK if lanes and gives_mask else lanes

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _lanes_among(*signature.args)
        a, b = (
            _spread(context, builder, *pair, lanes)
            for pair in zip(values, signature.args, strict=True)
        )
        return (on_floats if lanes == _FLOATS else on_ints)(builder, a, b)

    type_callable(function)(lambda context: typer)
    for pair in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(function, *pair)(lower)


def _compare(method: str, symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, method)(symbol, a, b)


def _choose(method: str, symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(_compare(method, symbol)(builder, a, b), a, b)


_Builder = ir.IRBuilder
_define(operator.add, _Builder.fadd, _Builder.add)
_define(operator.sub, _Builder.fsub, _Builder.sub)
_define(operator.mul, _Builder.fmul, _Builder.mul)
_define(operator.truediv, _Builder.fdiv, None)
_define(operator.and_, None, _Builder.and_)
_define(operator.or_, None, _Builder.or_)
_define(operator.lshift, None, _Builder.shl)
_define(operator.rshift, None, _Builder.ashr)
for _function, _symbol in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
):
    _define(_function, _compare("fcmp_ordered", _symbol), _compare("icmp_signed", _symbol), True)


def lesser(a: Lanes, b: Lanes) -> Lanes:
    """The smaller value of each lane, or `b` where either is not a number."""
    raise TypeError("Lanes exist only inside kernels.")


def greater(a: Lanes, b: Lanes) -> Lanes:
    """The larger value of each lane, or `b` where either is not a number."""
    raise TypeError("Lanes exist only inside kernels.")


_define(lesser, _choose("fcmp_ordered", "<"), _choose("icmp_signed", "<"))
_define(greater, _choose("fcmp_ordered", ">"), _choose("icmp_signed", ">"))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A pointer to lanes, from an intrinsic's first two arguments: an array and a flat index."""
    array = signature.args[0]
    data = context.make_array(array)(context, builder, values[0]).data
    lanes = context.get_value_type(_LanesType(array.dtype))
    return builder.bitcast(builder.gep(data, [values[1]]), lanes.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Eight items of a contiguous float32 or int32 array, from a flat index on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _LanesType(array.dtype)(array, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, _LanesType(array.dtype)), lower


@intrinsic
def gather(typing: Any, array: Any, indices: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        result = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        for lane in map(_INDEX, range(WIDTH)):
            item = builder.load(builder.gep(data, [builder.extract_element(values[1], lane)]))
            result = builder.insert_element(result, item, lane)
        return result

    return _LanesType(array.dtype)(array, _INTS), lower


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    return lanes.element(lanes, types.intp), lambda _, builder, __, values: builder.extract_element(
        *values
    )


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0.0 to 7.0."""
    return _FLOATS(), lambda context, *_: context.get_value_type(_FLOATS)(list(range(WIDTH)))


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return chosen(_MASK, chosen, chosen), lambda _, builder, __, values: builder.select(*values)


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, with lane i at bit i."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_MASK), lower


@intrinsic
def floor(typing: Any, floats: Any) -> Any:
    """Round down to integers. A lane out of their range gives an arbitrary one."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def call(name: str, result: Any, value: Any) -> Any:
            kind = ir.FunctionType(result, [value.type])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])

        rounded = call(f"llvm.floor.v{WIDTH}f32", values[0].type, values[0])
        # Beyond the range of an int32, LLVM's conversion would be undefined.
        for symbol, bound in (">", -(2.0**30)), ("<", 2.0**30):
            rounded = _choose("fcmp_ordered", symbol)(
                builder, rounded, rounded.type([bound] * WIDTH)
            )
        return builder.fptosi(rounded, context.get_value_type(_INTS))

    return _INTS(_FLOATS), lower


@intrinsic
def exponent(typing: Any, floats: Any) -> Any:
    """The base-2 logarithm of positive numbers, rounded down."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ints = context.get_value_type(_INTS)
        biased = builder.lshr(builder.bitcast(values[0], ints), ints([23] * WIDTH))
        return builder.sub(biased, ints([127] * WIDTH))

    return _INTS(_FLOATS), lower

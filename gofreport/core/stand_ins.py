"""`min`, `max` and numpy's constructors, as kernels get them.

numba compiles each of these as a function of its own, anew for every mix of types and options,
which is a sixth of a first run. These write their few instructions straight into the caller.
"""

import operator
from collections.abc import Callable
from functools import reduce
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def with_stand_ins(function: Any) -> Any:
    """The same function, but for what those names mean in it."""
    names = function.__globals__ | {"min": _least, "max": _most, "np": _numpy}
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    copy.__qualname__ = function.__qualname__
    return copy


def _extreme(beats: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def extreme(typing: Any, *given: Any) -> Any:
        common = typing.unify_types(*map(types.unliteral, given))

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            compare = context.get_function(beats, types.boolean(common, common))
            typed = zip(cgutils.unpack_tuple(builder, arguments[0]), given, strict=True)
            return reduce(
                lambda best, each: builder.select(compare(builder, (each, best)), each, best),
                [context.cast(builder, value, kind, common) for value, kind in typed],
            )

        return common(types.StarArgTuple.from_types(given)), emit

    return extreme


def _constructor(filling: float | None = None, takes_filling: bool = False) -> Any:
    @intrinsic
    def construct(_: Any, *given: Any) -> Any:
        shape, rest = given[0], given[1 + takes_filling :]
        usual = types.unliteral(given[1]) if takes_filling else types.float64
        dtype, is_tuple = rest[0].dtype if rest else usual, isinstance(shape, types.BaseTuple)
        sides = tuple(shape) if is_tuple else (shape,)
        kind = types.Array(dtype, len(sides), "C")

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            asked, *more = cgutils.unpack_tuple(builder, arguments[0])
            typed = zip(
                cgutils.unpack_tuple(builder, asked) if is_tuple else [asked], sides, strict=True
            )
            lengths = [context.cast(builder, value, each, types.intp) for value, each in typed]
            array = _allocated(context, builder, kind, lengths)
            if takes_filling or filling is not None:
                value, own = (
                    (more[0], given[1])
                    if takes_filling
                    else (context.get_constant(usual, filling), usual)
                )
                value = context.cast(builder, value, own, dtype)
                with cgutils.for_range(builder, array.nitems) as loop:
                    context.pack_value(builder, dtype, value, builder.gep(array.data, [loop.index]))
            return array._getvalue()

        return kind(types.StarArgTuple.from_types(given)), emit

    return construct


def _allocated(context: Any, builder: Any, kind: Any, lengths: list[Any]) -> Any:
    item = context.get_data_type(kind.dtype)
    steps = [context.get_constant(types.intp, context.get_abi_sizeof(item))]
    for length in reversed(lengths):
        steps.insert(0, builder.mul(steps[0], length))
    memory = context.nrt.meminfo_alloc_aligned(builder, steps[0], 32)
    data = builder.bitcast(context.nrt.meminfo_data(builder, memory), item.as_pointer())
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=data, shape=lengths, strides=steps[1:], itemsize=steps[-1], meminfo=memory
    )
    return array


_least, _most = _extreme(operator.lt), _extreme(operator.gt)
_numpy = ModuleType("numpy")
vars(_numpy).update(
    vars(np),
    empty=_constructor(),
    zeros=_constructor(0.0),
    ones=_constructor(1.0),
    full=_constructor(takes_filling=True),
)

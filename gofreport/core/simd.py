"""Vectors of eight numbers for kernels, with the usual operators.

numba's own vectoriser gives up on loops that jump between a graph's rows. LLVM turns these
vectors into whatever the processor has. Without JIT, they are numpy arrays.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import WITHOUT_JIT, inlined, kernel

LANES = 8
NEVER = -1e300  # the log share of the columns that only fill up a vector
ROWS_AHEAD = 32  # of a table, which are asked for early
LEAST_EXPONENT = -100.0  # so that products of a few results are not subnormal, which is slow


def _intrinsic(twin: Callable[..., Any]) -> Callable[[Any], Any]:
    """`twin` does the same in plain numpy, and stands in under NUMBA_DISABLE_JIT."""
    return (lambda _: twin) if WITHOUT_JIT else extending.intrinsic


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, safe: bool = False) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], index_type, types.intp)
    if context.enable_boundscheck and not safe:
        starts = builder.sub(array.nitems, index.type(LANES - 1))
        cgutils.do_boundscheck(context, builder, index, starts)
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


@_intrinsic(lambda array, start: array.take(start + np.arange(LANES)))
def load(_: Any, array: Any, start: Any) -> Any:
    """The vector that begins at `array.flat[start]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Vector(array.dtype)(array, start), emit


@_intrinsic(lambda array, start, vector: array.put(start + np.arange(LANES), vector))
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, start, Vector(array.dtype)), emit


@_intrinsic(lambda array, index: None)
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for `array[index]` ahead of its use. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, safe=True)
        address, flag = builder.bitcast(address, cgutils.voidptr_t), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep near, data

    return types.void(array, index), emit


@_intrinsic(lambda value: np.full(LANES, value))
def splat(_: Any, value: Any) -> Any:
    """One value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)(None)
        vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(0))
        first = ir.VectorType(ir.IntType(32), LANES)(None)
        return builder.shuffle_vector(vector, vector, first)

    return Vector(types.unliteral(value))(value), emit


def _folded(builder: Any, join: Callable[[Any, Any], Any], lanes: Any) -> Any:
    width, index = LANES, ir.IntType(32)
    while width > 1:
        width //= 2
        halves = (list(range(start, start + width)) for start in (0, width))
        masks = (ir.VectorType(index, width)(half) for half in halves)
        lanes = join(*(builder.shuffle_vector(lanes, lanes, mask) for mask in masks))
    return builder.extract_element(lanes, index(0))


@_intrinsic(np.sum)
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        add = builder.fadd if isinstance(vector.dtype, types.Float) else builder.add
        return _folded(builder, add, arguments[0])

    return vector.dtype(vector), emit


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@_intrinsic(np.maximum)
def maximum(_: Any, first: Any, second: Any) -> Any:
    """Of two vectors of reals, lane by lane."""
    return first(first, second), lambda _, builder, __, arguments: _larger(builder, *arguments)


@_intrinsic(np.max)
def largest(_: Any, vector: Any) -> Any:
    """Of the lanes of a vector of reals."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _folded(builder, partial(_larger, builder), arguments[0])

    return vector.dtype(vector), emit


def _reals(value: float) -> Any:
    return ir.VectorType(ir.DoubleType(), LANES)([value] * LANES)


def _words(value: int) -> Any:
    return ir.VectorType(ir.IntType(64), LANES)([value] * LANES)


def _times_plus(builder: Any, first: Any, second: Any, third: Any) -> Any:
    return builder.fadd(builder.fmul(first, second, flags=["contract"]), third, flags=["contract"])


def _polynomial(builder: Any, coefficients: Sequence[float], x: Any) -> Any:
    """By Estrin's scheme, whose steps need not wait for each other. The constant comes first."""
    terms = [_reals(each) for each in coefficients]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        odd_one = terms[len(terms) // 2 * 2 :]
        terms = [_times_plus(builder, high, x, low) for low, high in pairs] + odd_one
        x = builder.fmul(x, x)
    return terms[0]


@_intrinsic(lambda x: np.exp(x) * (x > LEAST_EXPONENT))
def exp(_: Any, vector: Any) -> Any:
    """Of doubles up to 700, to 11 digits. It is 0 from `LEAST_EXPONENT` down."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, shift = arguments[0], _reals(1.5 * 2**52)  # adding it rounds into the last bits
        shifted = _times_plus(builder, x, _reals(1 / math.log(2)), shift)
        rest = _times_plus(builder, builder.fsub(shifted, shift), _reals(-math.log(2)), x)
        series = _polynomial(builder, [1 / math.factorial(power) for power in range(10)], rest)
        bits, twos = (builder.bitcast(each, _words(0).type) for each in (series, shifted))
        value = builder.bitcast(builder.add(bits, builder.shl(twos, _words(52))), x.type)
        above = builder.fcmp_ordered(">", x, _reals(LEAST_EXPONENT))
        return builder.select(above, value, _reals(0.0))

    return Vector(types.float64)(Vector(types.float64)), emit


@_intrinsic(np.log)
def log(_: Any, vector: Any) -> Any:
    """Of finite doubles above 1e-300, to 11 digits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, one = builder.bitcast(arguments[0], _words(0).type), _reals(1.0)
        lowest = _words(int(np.sqrt(0.5).view(np.int64)))
        twos = builder.ashr(builder.sub(bits, lowest), _words(52))
        rest = builder.bitcast(builder.sub(bits, builder.shl(twos, _words(52))), one.type)
        ratio = builder.fdiv(builder.fsub(rest, one), builder.fadd(rest, one))
        square = builder.fmul(ratio, ratio)
        series = _polynomial(builder, [2 / odd for odd in range(1, 15, 2)], square)
        twos = builder.sitofp(builder.trunc(twos, ir.VectorType(ir.IntType(32), LANES)), one.type)
        return _times_plus(builder, twos, _reals(math.log(2)), builder.fmul(series, ratio))

    return Vector(types.float64)(Vector(types.float64)), emit


@_intrinsic(lambda words: np.unpackbits(words.view(np.uint8)).reshape(LANES, 64).sum(1, np.int64))
def bit_counts(_: Any, words: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(arguments[0].type, [arguments[0].type])
        count = cgutils.get_or_insert_function(builder.module, shape, "llvm.ctpop.v8i64")
        return builder.call(count, arguments)

    return words(words), emit


@_intrinsic(lambda first, second: (first != second).any())
def differ(_: Any, first: Any, second: Any) -> Any:
    """Whether two vectors of words differ anywhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(builder.icmp_signed("!=", *arguments), ir.IntType(LANES))
        return builder.icmp_signed("!=", flags, flags.type(0))

    return types.boolean(first, second), emit


@_intrinsic(lambda first, second: np.append(first == second, True).argmax())
def first_equal(_: Any, first: Any, second: Any) -> Any:
    """The first lane in which two vectors of words agree, or `LANES`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(builder.icmp_signed("==", *arguments), ir.IntType(LANES))
        return builder.zext(builder.cttz(flags, ir.IntType(1)(0)), ir.IntType(64))

    return types.int64(first, second), emit


@_intrinsic(lambda first, second: (first < second).astype(first.dtype))
def less(_: Any, first: Any, second: Any) -> Any:
    """1.0 in the lanes where the first is the smaller, and 0.0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered("<", *arguments), arguments[0].type)

    return first(first, second), emit


@_intrinsic(lambda first, second: 1.0 * (np.signbit(first) != np.signbit(second)))
def signs_differ(_: Any, first: Any, second: Any) -> Any:
    """1.0 in the lanes where the sign bits of two doubles differ, and 0.0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.xor(*(builder.bitcast(each, _words(0).type) for each in arguments))
        return builder.select(builder.icmp_signed("<", bits, _words(0)), _reals(1.0), _reals(0.0))

    return first(first, second), emit


def _define(symbol: Callable[..., Any], on_words: str | None, on_reals: str | None) -> None:
    @_intrinsic(symbol)
    def apply(_: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if isinstance(first.dtype, types.Float):
                return getattr(builder, str(on_reals))(*arguments, flags=["contract"])
            return getattr(builder, str(on_words))(*arguments)

        return first(first, second), emit

    @overload(symbol)
    def choose(first, second):  # type: ignore[no-untyped-def]
        if isinstance(first, Vector) and first == second:
            return lambda first, second: apply(first, second)
        return None


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, None, "fmul")
_define(operator.truediv, None, "fdiv")
_define(operator.and_, "and_", None)
_define(operator.or_, "or_", None)


@kernel
def aligned_zeros(length: int, dtype: Any) -> Any:
    """An array that starts on a cache line, with a spare vector or more at its end."""
    room = np.zeros(length + 32, dtype)
    return room[(-np.int64(room.ctypes.data) & 63) // room.itemsize :]


@inlined
def prefetch_rows(indptr: Ints, indices: Ints, queue: Ints, place: int, end: int) -> None:
    """Ask for the rows of the nodes that come a little after `place` in a queue."""
    prefetch(indptr, queue[np.uint64(min(place + 16, end - 1))])
    start = indptr[np.uint64(queue[np.uint64(min(place + 8, end - 1))])]
    prefetch(indices, start)
    prefetch(indices, start + 16)


@inlined
def add_to(array: Floats, start: int, vector: Any) -> None:
    store(array, start, load(array, start) + vector)


def vector_rows(*shape: int) -> Floats:
    """Zeros, with each row lengthened to whole vectors that each lie on one cache line."""
    shape = *shape[:-1], -(-shape[-1] // LANES) * LANES
    room = np.zeros(math.prod(shape) + LANES)
    return np.ndarray(shape, float, room, -room.ctypes.data % 64)


@inlined
def summed_rows(
    table: Floats, column: int, rows: Ints, weights: Floats, start: int, stop: int
) -> Any:
    """The vector from `column` on of `weights[start:stop] @ table[rows[start:stop]]`."""
    summed, width, last = splat(0.0), table.shape[1], len(rows) - 1
    for entry in range(start, stop):
        prefetch(table, np.int64(rows[np.uint64(min(entry + ROWS_AHEAD, last))]) * width + column)
        row = load(table, np.int64(rows[np.uint64(entry)]) * width + column)
        summed = summed + splat(weights[np.uint64(entry)]) * row
    return summed


@inlined
def times_table(weights: Floats, table: Floats, lane: int) -> Any:
    """The vector from `lane` on of `weights @ table`."""
    summed = splat(0.0)
    for row in range(len(table)):
        summed = summed + splat(weights[row]) * load(table, row * table.shape[1] + lane)
    return summed


@inlined
def exponentiate(scores: Floats, width: int) -> tuple[float, float, float]:
    """Turns scores into weights of at most 1. Gives their sum, the log of the sum before that
    scaling, and the entropy of the chances that they stand for.
    """
    tops, masses, gaps = splat(-math.inf), splat(0.0), splat(0.0)
    for lane in range(0, width, LANES):
        tops = maximum(tops, load(scores, lane))
    top = largest(tops)
    for lane in range(0, width, LANES):
        gap = load(scores, lane) - splat(top)
        weight = exp(gap)
        masses, gaps = masses + weight, gaps + weight * gap
        store(scores, lane, weight)
    mass = total(masses)
    return mass, top + math.log(mass), math.log(mass) - total(gaps) / mass

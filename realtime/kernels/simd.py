"""Eight-lane vectors for kernels, in portable LLVM: AVX on x86, pairs of NEON registers on Arm.

Vectors hold float32 or int32, and support arithmetic with vectors of the same type. Nothing here
checks bounds, and every index is a flat index into a contiguous array.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
BLOCK = 4 * LANES
"""The lane count of an accumulator. LLVM splits it over the widest available registers."""

_I32 = ir.IntType(32)
# Callers pass one argument fewer than the definitions take, which a type checker can't follow.
intrinsic: Callable[[Callable], Any] = extending.intrinsic


class _Vector(types.Type):
    def __init__(self, dtype: types.Number, lanes: int = LANES) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"{dtype}x{lanes}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


_FLOATS, _INTS = _Vector(types.float32), _Vector(types.int32)


def _define_operator(
    operation: Callable, float_instruction: str | None, int_instruction: str
) -> None:
    @type_callable(operation)
    def infer_type(context: Any) -> Callable:
        return lambda left, right: left if isinstance(left, _Vector) and left == right else None

    @lower_builtin(operation, _Vector, _Vector)
    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        if signature.return_type != _FLOATS:
            return getattr(builder, int_instruction)(*args)
        return getattr(builder, str(float_instruction))(*args, flags=["contract"])


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "sdiv")
_define_operator(operator.and_, None, "and_")
_define_operator(operator.rshift, None, "lshr")


def _get_address(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, pointee: Any
) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _shuffle_lanes(builder: Any, vector: Any, order: Any) -> Any:
    lanes = ir.Constant(ir.VectorType(_I32, len(order)), list(order))
    return builder.shuffle_vector(vector, vector, lanes)


def _broadcast_value(builder: Any, value: Any, lanes: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return _shuffle_lanes(builder, builder.insert_element(empty, value, _I32(0)), [0] * lanes)


def _create_converter(target: _Vector, instruction: str) -> Any:
    @intrinsic
    def convert(_: Any, value: Any) -> tuple:
        def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
            if isinstance(value, _Vector):
                return getattr(builder, instruction)(args[0], context.get_value_type(target))
            return _broadcast_value(builder, context.cast(builder, args[0], value, target.dtype))

        return target(value), generate

    return convert


to_floats = _create_converter(_FLOATS, "sitofp")
"""Broadcast a scalar to float32 lanes, or convert an int32 vector."""
to_ints = _create_converter(_INTS, "fptosi")
"""Broadcast a scalar to int32 lanes, or truncate a float32 vector toward zero."""


def _create_selector(comparison: str) -> Any:
    @intrinsic
    def select(_: Any, value: Any, limit: Any) -> tuple:
        def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
            compare = builder.fcmp_ordered if value == _FLOATS else builder.icmp_signed
            return builder.select(compare(comparison, *args), *args)

        return value(value, limit), generate

    return select


maximum, minimum = _create_selector(">"), _create_selector("<")
"""`maximum(value, limit)`, lane by lane. A NaN in `value` yields `limit`."""


@intrinsic
def load(_: Any, array: Any, index: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(
            _get_address(context, builder, array, args[0], args[1], vector), align=4
        )

    return _Vector(array.dtype)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> tuple:
    """Store `vector` at `index`. Integers are truncated to the array's dtype."""

    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> None:
        stored = ir.VectorType(context.get_value_type(array.dtype), vector.lanes)
        value = args[2] if array.dtype == vector.dtype else builder.trunc(args[2], stored)
        builder.store(
            value, _get_address(context, builder, array, args[0], args[1], stored), align=1
        )

    return types.void(array, types.intp, vector), generate


@intrinsic
def broadcast(_: Any, array: Any, index: Any) -> tuple:
    """Return a vector with `array[index]` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        lane = context.get_value_type(array.dtype)
        address = _get_address(context, builder, array, args[0], args[1], lane)
        return _broadcast_value(builder, builder.load(address))

    return _Vector(array.dtype)(array, types.intp), generate


@intrinsic
def gather(_: Any, array: Any, base: Any, offsets: Any, index: Any) -> tuple:
    """Load little-endian words from a byte array, at `base + offsets[index : index + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        first = _get_address(context, builder, array, args[0], args[1], ir.IntType(8))
        table = _get_address(context, builder, offsets, args[2], args[3], _I32)
        words = ir.Constant(ir.VectorType(_I32, LANES), ir.Undefined)
        for lane in map(_I32, range(LANES)):
            offset = builder.zext(builder.load(builder.gep(table, [lane])), cgutils.intp_t)
            address = builder.bitcast(builder.gep(first, [offset]), _I32.as_pointer())
            words = builder.insert_element(words, builder.load(address, align=1), lane)
        return words

    return _INTS(array, types.intp, offsets, types.intp), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> tuple:
    """Start loading an element into the cache. `index` may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> None:
        address = _get_address(context, builder, array, args[0], args[1], ir.IntType(8))
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        hint = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(hint, [address, _I32(0), _I32(3), _I32(1)])  # read, high locality, data

    return types.void(array, types.intp), generate


@intrinsic
def sqrt(_: Any, vector: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        function_type = ir.FunctionType(args[0].type, [args[0].type])
        name = f"llvm.sqrt.v{LANES}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, name), args
        )

    return _FLOATS(vector), generate


def _create_reducer(combine: Callable) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> tuple:
        def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
            lanes = args[0]
            for step in (4, 2, 1):
                swapped = _shuffle_lanes(builder, lanes, [i ^ step for i in range(LANES)])
                lanes = combine(builder, lanes, swapped)
            return builder.extract_element(lanes, _I32(0))

        return types.float32(vector), generate

    return reduce


reduce_sum = _create_reducer(lambda builder, a, b: builder.fadd(a, b))
reduce_max = _create_reducer(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
)


def _get_sum_type(weights: Any) -> _Vector:
    """One lane for each pair of weights in 2 * BLOCK bytes."""
    return _Vector(types.int32, BLOCK * 8 // weights.dtype.bitwidth)


@intrinsic
def zero_accumulator(_: Any, weights: Any) -> tuple:
    """Return the zero vector to which the results of `dot_pairs` on `weights` are added."""
    sums = _get_sum_type(weights)
    return sums(weights), lambda context, *_: ir.Constant(context.get_value_type(sums), None)


@intrinsic
def dot_pairs(_: Any, weights: Any, index: Any, values: Any, position: Any) -> tuple:
    """Dot BLOCK pairs of int8 weights, or half as many of int16, with one pair of int16 values."""
    sums = _get_sum_type(weights)

    def generate(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        count, widths = 2 * sums.lanes, (weights.dtype.bitwidth, 16, 32)
        narrow, half, wide = (ir.VectorType(ir.IntType(bits), count) for bits in widths)
        left = builder.load(
            _get_address(context, builder, weights, args[0], args[1], narrow), align=1
        )
        pair = builder.load(_get_address(context, builder, values, args[2], args[3], _I32), align=2)
        right = builder.bitcast(_broadcast_value(builder, pair, sums.lanes), half)
        products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
        even, odd = (_shuffle_lanes(builder, products, range(first, count, 2)) for first in (0, 1))
        return builder.add(even, odd)

    return sums(weights, types.intp, values, types.intp), generate

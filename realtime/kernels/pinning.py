"""Passes a nested tuple of arrays to a kernel as one pointer.

Numba would otherwise unbox every array, and count references to it, on every call.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any, Self

import numpy as np
from numba import extending, typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.np.arrayobj import populate_array

_TUPLE_TYPES: Any = types.BaseTuple  # Numba's stubs omit its `types`.


class _PinnedType(types.Type):
    def __init__(self, value_type: types.Type) -> None:
        self.value_type = value_type
        super().__init__(f"Pinned({value_type})")

    @property
    def key(self) -> types.Type:
        return self.value_type


def _generate_words(value: Any, value_type: Any) -> Iterator[int]:
    """Flatten `value` into 64-bit words, in the order in which `_load_value` reads them."""
    if isinstance(value_type, _TUPLE_TYPES):
        for item, item_type in zip(value, value_type.types, strict=True):
            yield from _generate_words(item, item_type)
    elif isinstance(value_type, types.Array):
        yield from (value.ctypes.data, *value.shape, *value.strides)
    elif isinstance(value_type, types.Float):
        yield int(np.float64(value).view(np.int64))
    elif value is not None:
        yield int(value)


def _load_value(context: Any, builder: Any, value_type: Any, words: Iterator) -> Any:
    if isinstance(value_type, _TUPLE_TYPES):
        items = [_load_value(context, builder, item_type, words) for item_type in value_type.types]
        return context.make_tuple(builder, value_type, items)
    if isinstance(value_type, types.Array):
        array = context.make_array(value_type)(context, builder)
        data = builder.inttoptr(next(words), array.data.type)
        shape, strides = ([next(words) for _ in range(value_type.ndim)] for _ in range(2))
        item_size = context.get_abi_sizeof(context.get_data_type(value_type.dtype))
        return populate_array(array, data, shape, strides, item_size, meminfo=None)._getvalue()
    if isinstance(value_type, types.Float):
        number = builder.bitcast(next(words), context.get_value_type(types.float64))
        return context.cast(builder, number, types.float64, value_type)
    if isinstance(value_type, types.NoneType):
        return context.get_dummy_value()
    return context.cast(builder, next(words), types.int64, value_type)


class Pinned(int):
    """The address of a description of `value`, which kernels read back as `.value`.

    It keeps the arrays alive. A kernel must not return one of them, or a view of one.
    """

    value: Any
    words: np.ndarray
    _numba_type_: _PinnedType

    def __new__(cls, value: tuple) -> Self:
        value_type = typeof(value)
        words = np.array(list(_generate_words(value, value_type)), np.int64)
        pinned = super().__new__(cls, words.ctypes.data)
        pinned.value, pinned.words, pinned._numba_type_ = value, words, _PinnedType(value_type)
        return pinned

    def __reduce__(self) -> tuple:
        return Pinned, (self.value,)


def pin_value(value: tuple) -> Pinned:
    return Pinned(value)


extending.register_model(_PinnedType)(extending.models.OpaqueModel)
extending.typeof_impl.register(Pinned, lambda pinned, _: pinned._numba_type_)


@extending.unbox(_PinnedType)
def _unbox_pinned(_: _PinnedType, pinned: Any, unboxer: Any) -> extending.NativeValue:
    return extending.NativeValue(unboxer.pyapi.long_as_voidptr(pinned))


@extending.infer_getattr
class _PinnedAttributes(AttributeTemplate):
    key = _PinnedType

    def resolve_value(self, pinned_type: _PinnedType) -> types.Type:
        return pinned_type.value_type


@extending.lower_getattr(_PinnedType, "value")
def _lower_value(context: Any, builder: Any, pinned_type: _PinnedType, address: Any) -> Any:
    first = builder.bitcast(address, context.get_value_type(types.int64).as_pointer())
    words = (builder.load(cgutils.gep_inbounds(builder, first, index)) for index in count())
    return _load_value(context, builder, pinned_type.value_type, words)

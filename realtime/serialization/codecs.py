"""The node types of the schema. Each reads and writes the arrays under one key.

The keys of an archive are paths such as `scheme/contours/0`. Codecs read them as a tree of
dictionaries, and remove what they consume.
"""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import count, takewhile
from typing import Any, Protocol, Self

import numpy as np

from realtime.kernels.memory import allocate_aligned

Arrays = dict[str, np.ndarray]
Tree = dict[str, Any]
Entries = Iterator[tuple[str, np.ndarray]]
Dimensions = dict[str, int]
"""The sizes of the named dimensions that the arrays of one record share."""

MAX_MAGNITUDE = 1e9
"""Trained values are far smaller. Larger ones would overflow float32 in the kernels."""


class FormatError(ValueError):
    """The arrays are not a valid model. The message names the key or the constraint."""


def require(condition: Any, message: str) -> None:
    if not condition:
        raise FormatError(message)


class Codec(Protocol):
    key: str

    def read(self, tree: Tree, prefix: str, dimensions: Dimensions) -> Any: ...

    def write(self, value: Any, prefix: str) -> Entries: ...


def build_tree(arrays: Arrays) -> Tree:
    root: Tree = {}
    for path, array in arrays.items():
        *parents, name = path.split("/")
        node = root
        for parent in parents:
            node = node.setdefault(parent, {})
            require(isinstance(node, dict), f"unexpected key {path!r}")
        require(name not in node, f"unexpected key {path!r}")
        node[name] = array
    return root


def _pop_node(tree: Tree, key: str, prefix: str, node_type: type) -> Any:
    node = tree.pop(key, None)
    require(isinstance(node, node_type), f"missing key {prefix}{key}")
    return node


def _require_consumed(tree: Tree, prefix: str) -> None:
    require(not tree, f"unexpected key {prefix + next(iter(tree), '')!r}")


class Array:
    """A dimension is a size, a name that must have one size within a record, or None for any."""

    def __init__(
        self,
        key: str,
        dtype: type,
        *shape: int | str | None,
        minimum: float = -MAX_MAGNITUDE,
        maximum: float = MAX_MAGNITUDE,
    ) -> None:
        self.key, self.dtype, self.shape = key, np.dtype(dtype), shape
        self.minimum, self.maximum = minimum, maximum

    def read(self, tree: Tree, prefix: str, dimensions: Dimensions) -> Any:
        array, path = _pop_node(tree, self.key, prefix, np.ndarray), prefix + self.key
        require(array.dtype == self.dtype, f"{path} must have dtype {self.dtype}")
        expected_shape = tuple(
            dimensions.setdefault(size, actual) if isinstance(size, str) else size or actual
            for size, actual in zip(self.shape, array.shape, strict=False)
        )
        is_shape_valid = array.ndim == len(self.shape) and array.shape == expected_shape
        require(is_shape_valid, f"{path} has the invalid shape {array.shape}")
        if array.size:
            is_in_range = self.minimum <= array.min().item() and array.max().item() <= self.maximum
            require(is_in_range, f"{path} must be between {self.minimum:g} and {self.maximum:g}")
        return self._convert(array)

    def _convert(self, array: np.ndarray) -> Any:
        aligned = allocate_aligned(array.shape, array.dtype)
        aligned[...] = array
        return aligned

    def write(self, value: Any, prefix: str) -> Entries:
        yield prefix + self.key, np.asarray(value, self.dtype)


class Scalar(Array):
    """A Python `int` or `float`."""

    def __init__(self, key: str, python_type: type, **limits: float) -> None:
        super().__init__(key, np.int64 if python_type is int else np.float64, **limits)

    def _convert(self, array: np.ndarray) -> Any:
        return array.item()


class Strings:
    """A tuple of strings."""

    def __init__(self, key: str) -> None:
        self.key = key

    def read(self, tree: Tree, prefix: str, dimensions: Dimensions) -> tuple[str, ...]:
        array = _pop_node(tree, self.key, prefix, np.ndarray)
        is_valid = array.dtype.kind == "U" and array.ndim == 1
        require(is_valid, f"{prefix}{self.key} must be a list of strings")
        return tuple(array.tolist())

    def write(self, value: Any, prefix: str) -> Entries:
        yield prefix + self.key, np.array(value, str)


class Record:
    """A named tuple or dataclass. The keywords are its Python field names.

    `check` receives the constructed value, and raises FormatError if its fields are inconsistent.
    """

    key = ""

    def __init__(
        self, python_type: type, check: Callable[[Any], None] | None = None, /, **fields: Codec
    ) -> None:
        self.python_type, self.check, self.fields = python_type, check, fields

    def with_key(self, key: str) -> Self:
        record = copy(self)
        record.key = key
        return record

    def read(self, tree: Tree, prefix: str, dimensions: Dimensions) -> Any:
        return self.read_fields(_pop_node(tree, self.key, prefix, dict), f"{prefix}{self.key}/")

    def read_fields(self, tree: Tree, prefix: str) -> Any:
        dimensions: Dimensions = {}
        fields = {name: codec.read(tree, prefix, dimensions) for name, codec in self.fields.items()}
        _require_consumed(tree, prefix)
        value = self.python_type(**fields)
        if self.check is not None:
            try:
                self.check(value)
            except FormatError as error:
                raise FormatError(f"{prefix[:-1] or 'model'}: {error}") from None
        return value

    def write(self, value: Any, prefix: str) -> Entries:
        return self.write_fields(value, f"{prefix}{self.key}/")

    def write_fields(self, value: Any, prefix: str) -> Entries:
        for name, codec in self.fields.items():
            yield from codec.write(getattr(value, name), prefix)


class Optional:
    """A key that may be missing, and then reads as `default`. None is not written."""

    def __init__(self, codec: Codec, default: Any = None) -> None:
        self.key, self.codec, self.default = codec.key, codec, default

    def read(self, tree: Tree, prefix: str, dimensions: Dimensions) -> Any:
        return self.codec.read(tree, prefix, dimensions) if self.key in tree else self.default

    def write(self, value: Any, prefix: str) -> Entries:
        if value is not None:
            yield from self.codec.write(value, prefix)


class Repeated:
    """A tuple, whose items have the keys `0`, `1`, ... under the key of `codec`."""

    def __init__(self, codec: Codec) -> None:
        self.key, self.codec = codec.key, codec

    def _get_item_codec(self, index: int) -> Codec:
        codec = copy(self.codec)
        codec.key = str(index)
        return codec

    def read(self, tree: Tree, prefix: str, dimensions: Dimensions) -> tuple:
        items = _pop_node(tree, self.key, prefix, dict) if self.key in tree else {}
        prefix = f"{prefix}{self.key}/"
        indices = takewhile(lambda index: str(index) in items, count())
        values = tuple(self._get_item_codec(i).read(items, prefix, dimensions) for i in indices)
        _require_consumed(items, prefix)
        return values

    def write(self, value: Any, prefix: str) -> Entries:
        for index, item in enumerate(value):
            yield from self._get_item_codec(index).write(item, f"{prefix}{self.key}/")


class OneOf:
    """One of several records, which have different keys and different Python types."""

    def __init__(self, *records: Record) -> None:
        self.key, self.records = records[0].key, records

    def read(self, tree: Tree, prefix: str, dimensions: Dimensions) -> Any:
        record = next((each for each in self.records if each.key in tree), self.records[0])
        return record.read(tree, prefix, dimensions)

    def write(self, value: Any, prefix: str) -> Entries:
        (record,) = (each for each in self.records if isinstance(value, each.python_type))
        return record.write(value, prefix)

"""How each type of `Face` field is encoded as JSON, decoded from it and spread over columns.

No method receives None: the callers handle absent values. `decode` raises TypeError or ValueError
for a JSON value of the wrong type or shape.
"""

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import orjson


@dataclass(frozen=True)
class Field:
    """The base class: one value that JSON stores unchanged."""

    name: str
    """The attribute of `Face`, and the JSON key."""

    def encode(self, value: Any) -> Any:
        return value

    def decode(self, value: Any) -> Any:
        raise NotImplementedError

    def round(self, value: Any) -> Any:
        """Return `value` as it is after writing and reading."""
        return self.decode(self.encode(value))

    def get_columns(self, point_count: int) -> Sequence[str]:
        return (self.name,)

    def flatten(self, value: Any) -> tuple[Any, ...]:
        """Return one value for each column."""
        return (value,)

    def format_cells(self, value: Any) -> str:
        """Return the comma-separated CSV cells."""
        return str(value)


@dataclass(frozen=True)
class ExactField(Field):
    """An int, a bool or a single word."""

    value_type: type
    column: str = ""

    def encode(self, value: Any) -> Any:
        return self.value_type(value)

    def decode(self, value: Any) -> Any:
        if type(value) is not self.value_type:
            raise TypeError
        if isinstance(value, str) and not value.isalpha():  # It is written to CSV unquoted.
            raise ValueError
        return value

    def get_columns(self, point_count: int) -> Sequence[str]:
        return (self.column or self.name,)

    def format_cells(self, value: Any) -> str:
        return str(int(value) if self.value_type is bool else value)


@dataclass(frozen=True)
class FloatField(Field):
    digits: int
    """Decimal places that are written."""

    def encode(self, value: Any) -> Any:
        return round(float(value), self.digits)

    def decode(self, value: Any) -> Any:
        return value + 0.0

    def format_cells(self, value: Any) -> str:
        return ",".join([f"{item:.{self.digits}f}" for item in self.flatten(value)])

    def _format_array(self, values: np.ndarray) -> str:
        """Format many values, several times as fast as Python does. NaN is an empty cell."""
        text = orjson.dumps(values.round(self.digits), option=orjson.OPT_SERIALIZE_NUMPY)
        return text[1:-1].replace(b"null", b"").decode()


@dataclass(frozen=True)
class TupleField(FloatField):
    columns: tuple[str, ...]

    def encode(self, value: Sequence[float]) -> list[float]:
        return [round(float(item), self.digits) for item in value]

    def decode(self, value: Any) -> tuple[float, ...]:
        if len(value) != len(self.columns):
            raise ValueError
        return tuple([item + 0.0 for item in value])

    def get_columns(self, point_count: int) -> Sequence[str]:
        return self.columns

    def flatten(self, value: Sequence[float]) -> tuple[float, ...]:
        return tuple(value)


@dataclass(frozen=True)
class ArrayField(FloatField):
    """A (count,) float32 array."""

    name_columns: Callable[[int], Sequence[str]]
    """Takes the model's point count."""

    def encode(self, value: np.ndarray) -> np.ndarray:
        return value.astype(float, order="C").round(self.digits)

    def decode(self, value: Any) -> np.ndarray:
        try:  # Faster than np.array, and it rejects null and strings.
            return np.frombuffer(bytearray(struct.pack(f"{len(value)}f", *value)), np.float32)
        except struct.error:
            raise TypeError from None

    def round(self, value: np.ndarray) -> np.ndarray:
        return self.encode(value).astype(np.float32)

    def get_columns(self, point_count: int) -> Sequence[str]:
        return self.name_columns(point_count)

    def flatten(self, value: np.ndarray) -> tuple[float, ...]:
        return tuple(value.T.ravel().tolist())

    def format_cells(self, value: np.ndarray) -> str:
        return self._format_array(value.T.astype(float).ravel())


@dataclass(frozen=True)
class PointsField(ArrayField):
    """A (count, 2) float32 array. Its columns are every x, then every y."""

    def decode(self, value: Any) -> np.ndarray:
        if set(map(len, value)) != {2}:
            raise ValueError
        return super().decode(list(chain.from_iterable(value))).reshape(-1, 2)


@dataclass(frozen=True)
class MappingField(FloatField):
    """Floats by name. A key of `columns` that a value lacks is NaN."""

    columns: tuple[str, ...]

    def encode(self, value: Mapping[str, float]) -> dict[str, float]:
        rounded = np.fromiter(value.values(), float, len(value)).round(self.digits)
        return dict(zip(value, rounded.tolist(), strict=True))

    def decode(self, value: Any) -> dict[str, float]:
        sum(dict.values(value))  # Raises TypeError unless it is a dict of numbers.
        return value

    def get_columns(self, point_count: int) -> Sequence[str]:
        return self.columns

    def flatten(self, value: Mapping[str, float]) -> tuple[float, ...]:
        return tuple([value.get(key, np.nan) for key in self.columns])

    def format_cells(self, value: Mapping[str, float]) -> str:
        return self._format_array(np.array(self.flatten(value), float))

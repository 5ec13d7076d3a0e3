"""Results as a pandas data frame."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from realtime.errors import InputError
from realtime.outputs.field_types import ExactField, Field
from realtime.outputs.fields import FIELDS
from realtime.outputs.sink import DEFAULT_POINT_COUNT
from realtime.results import Face, Result

if TYPE_CHECKING:
    import pandas as pd

_DTYPES = {int: "int64", bool: "boolean", str: "string"}


def to_dataframe(results: Iterable[Result]) -> "pd.DataFrame":
    """Return one row for each face in each frame: `frame`, `timestamp`, then the face's fields.

    A frame without a face has no row, and a field that is None is a missing value.
    """
    try:
        import pandas as pd
    except ModuleNotFoundError:
        raise InputError(
            "to_dataframe needs pandas: install realtime-aam with its pandas extra"
        ) from None

    frames, timestamps, faces = [], [], []
    for result in results:
        for face in result.faces:
            frames.append(result.frame)
            timestamps.append(result.timestamp)
            faces.append(face)
    point_counts = {len(face.landmarks) for face in faces} or {DEFAULT_POINT_COUNT}
    if len(point_counts) > 1:
        raise InputError(f"faces must have one landmark count, got {sorted(point_counts)}")
    (point_count,) = point_counts
    columns: dict[str, Any] = {
        "frame": np.array(frames, np.int64),
        "timestamp": np.array(timestamps, float),
    }
    for field in FIELDS.values():
        names = field.get_columns(point_count)
        if isinstance(field, ExactField):
            values = [getattr(face, field.name) for face in faces]
            columns[names[0]] = pd.array(values, _DTYPES[field.value_type])
        else:
            columns.update(zip(names, _stack_values(field, faces, len(names)).T, strict=True))
    return pd.DataFrame(columns)


def _stack_values(field: Field, faces: Sequence[Face], column_count: int) -> np.ndarray:
    values = np.full((len(faces), column_count), np.nan)
    for index, face in enumerate(faces):
        if (value := getattr(face, field.name)) is not None:
            values[index] = field.flatten(value)
    return values

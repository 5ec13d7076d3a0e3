"""Each field of `Face`, listed once for JSON, CSV and data frames, for reading and writing."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from realtime.aam.attributes import BLENDSHAPE_NAMES
from realtime.errors import InputError
from realtime.outputs.field_types import (
    ArrayField,
    ExactField,
    Field,
    FloatField,
    MappingField,
    PointsField,
    TupleField,
)
from realtime.results import Face, Result

TIMESTAMP_DIGITS = 6
RESULT_FLAGS = ("frozen",)
"""Boolean fields of `Result` that are saved when they are true."""


def _name_coordinate_columns(point_count: int) -> list[str]:
    return [f"{axis}_{index}" for axis in "xy" for index in range(point_count)]


def _name_iris_columns(_point_count: int) -> list[str]:
    return ["left_iris_x", "right_iris_x", "left_iris_y", "right_iris_y"]


def _name_visibility_columns(point_count: int) -> list[str]:
    return [f"visibility_{index}" for index in range(point_count)]


_FIELDS: tuple[Field, ...] = (
    ExactField("id", int, column="face_id"),
    ExactField("label", str),
    FloatField("confidence", 3),
    FloatField("yaw", 2),
    FloatField("pitch", 2),
    FloatField("roll", 2),
    TupleField("position", 1, ("position_x", "position_y", "position_z")),
    TupleField("eye_openness", 3, ("left_eye_openness", "right_eye_openness")),
    FloatField("mouth_openness", 3),
    ExactField("eyes_closed", bool),
    PointsField("landmarks", 2, _name_coordinate_columns),
    FloatField("gaze_yaw", 2),
    FloatField("gaze_pitch", 2),
    PointsField("irises", 2, _name_iris_columns),
    MappingField("blendshapes", 3, BLENDSHAPE_NAMES),
    ArrayField("visibility", 2, _name_visibility_columns),
)
FIELDS = {field.name: field for field in _FIELDS}
"""In the order of the JSON keys and of the columns. A new field goes last."""
_REQUIRED_NAMES = ("id", "confidence", "landmarks")
_ARRAY_NAMES = [field.name for field in _FIELDS if isinstance(field, ArrayField)]


def encode_face(face: Face) -> dict[str, Any]:
    """Return the rounded JSON record of `face`, with arrays left as arrays.

    A field that is None is omitted, except that `eyes_closed` is null for eyes that are not
    visible to a model that estimates them.
    """
    has_eye_state = face.eye_openness is not None or face.mouth_openness is not None
    record = {}
    for name, field in FIELDS.items():
        if (value := getattr(face, name)) is not None:
            record[name] = field.encode(value)
        elif name == "eyes_closed" and has_eye_state:
            record[name] = None
    return record


def decode_face(record: Mapping[str, Any]) -> Face:
    """Return the face of a JSON record. Unknown keys are ignored, and absent fields are None."""
    values: dict[str, Any] = {"label": None}
    for name, field in FIELDS.items():
        if (value := record.get(name)) is not None:
            try:
                values[name] = field.decode(value)
            except (TypeError, ValueError, OverflowError):
                raise InputError(f"a face has an invalid {name!r}") from None
        elif name in _REQUIRED_NAMES:
            raise InputError(f"a face has no {name!r}")
    point_count = len(values["landmarks"])
    for name in _ARRAY_NAMES:
        if name in values and values[name].size != _count_columns(name, point_count):
            raise InputError(f"a face's {name!r} has the wrong length")
    return Face(**values)


def round_result(result: Result) -> Result:
    """Return `result` with the timestamp and the faces that reading its JSON line gives."""
    timestamp = round(float(result.timestamp), TIMESTAMP_DIGITS)
    return result._replace(timestamp=timestamp, faces=list(map(_round_face, result.faces)))


def _round_face(face: Face) -> Face:
    return Face._make(
        None if value is None else FIELDS[name].round(value)
        for name, value in zip(Face._fields, face, strict=True)
    )


@cache
def _count_columns(name: str, point_count: int) -> int:
    return len(FIELDS[name].get_columns(point_count))

"""CSV with the columns of OpenFace's FeatureExtraction, and the remaining fields of `Face`."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from realtime.geometry.camera import compute_camera_rotation
from realtime.io.line_writer import LineWriter
from realtime.outputs.action_units import ACTION_UNIT_COLUMNS, ACTION_UNITS, compute_action_units
from realtime.outputs.field_types import Field
from realtime.outputs.fields import FIELDS
from realtime.outputs.sink import SinkContext
from realtime.results import Face, Result

FRAME_COLUMNS = ("frame", "face_id", "timestamp", "confidence", "success")
POSE_COLUMNS = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")
GAZE_COLUMNS = (
    *(f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"),
    *("gaze_angle_x", "gaze_angle_y"),
)
POSE_FORMAT = "%.1f,%.1f,%.1f,%.4f,%.4f,%.4f"
GAZE_FORMAT = ",".join(["%.4f"] * len(GAZE_COLUMNS))
OPENFACE_FIELD_NAMES = ("id", "confidence", "position", "landmarks")
"""The fields that OpenFace's columns already hold."""


def compute_openface_pose(face: Face) -> tuple[float, ...] | None:
    """Return the position in mm, then the angles in radians for which R = Rx·Ry·Rz."""
    rotation = compute_camera_rotation(face)
    if rotation is None or face.position is None:
        return None
    (xx, xy, xz), (_, _, yz), (_, _, zz) = rotation.tolist()
    return (
        *face.position,
        math.atan2(-yz, zz),
        math.atan2(xz, math.hypot(xx, xy)),
        math.atan2(-xy, xx),
    )


def compute_openface_gaze(face: Face) -> tuple[float, ...] | None:
    """Return the unit gaze vector in camera axes once for each eye, then two angles in radians."""
    if face.gaze_yaw is None or face.roll is None:
        return None
    # The gaze angles exclude the image's whole quarter turns, as the head's yaw and pitch do.
    quarter_turns = face.roll - math.remainder(face.roll, 90)
    eye = face._replace(yaw=face.gaze_yaw, pitch=face.gaze_pitch, roll=quarter_turns)
    if (rotation := compute_camera_rotation(eye)) is None:
        return None
    x, y, z = (-rotation[:, 2]).tolist()
    return x, y, z, x, y, z, math.atan2(x, -z), math.atan2(y, -z)


class ColumnGroup(NamedTuple):
    columns: Sequence[str]
    get_value: Callable[[Face], Any]
    """Returns None for empty cells."""
    format_cells: Callable[[Any], str]
    no_face_cell: str = "0"
    """OpenFace's columns hold zeros in a frame without a face, and the others are empty."""


def _build_column_groups(point_count: int) -> list[ColumnGroup]:
    def build_field_group(field: Field, no_face_cell: str) -> ColumnGroup:
        columns = field.get_columns(point_count)
        return ColumnGroup(columns, attrgetter(field.name), field.format_cells, no_face_cell)

    own_fields = [field for name, field in FIELDS.items() if name not in OPENFACE_FIELD_NAMES]
    unit_format = ",".join(["%.2f"] * len(ACTION_UNITS) + ["%d"] * len(ACTION_UNITS))
    return [
        ColumnGroup(POSE_COLUMNS, compute_openface_pose, POSE_FORMAT.__mod__),
        build_field_group(FIELDS["landmarks"], "0"),
        *(build_field_group(field, "") for field in own_fields),
        ColumnGroup(GAZE_COLUMNS, compute_openface_gaze, GAZE_FORMAT.__mod__),
        ColumnGroup(
            ACTION_UNIT_COLUMNS,
            lambda face: compute_action_units(face.blendshapes),
            unit_format.__mod__,
        ),
    ]


class OpenFaceCsvSink(LineWriter):
    """Writes one row for each face, and one with `success` 0 for a frame without a face."""

    def __init__(self, path: Path, context: SinkContext) -> None:
        super().__init__(path, context.overwrite)
        self._context = context
        self._groups = _build_column_groups(context.point_count)
        columns = [column for group in self._groups for column in group.columns]
        self.write(",".join([*FRAME_COLUMNS, *columns, *context.frame_columns]))
        no_face_cells = [group.no_face_cell for group in self._groups for _ in group.columns]
        self._no_face_cells = ",".join(["0,0", *no_face_cells])

    def add(self, result: Result) -> None:
        values = map(self._context.get_frame_values().get, self._context.frame_columns)
        suffix = "".join("," if value is None else f",{value}" for value in values)
        faces = [(face.id, self._format_face(face)) for face in result.faces]
        rows = (
            f"{result.frame},{face_id},{result.timestamp:.3f},{cells}{suffix}"
            for face_id, cells in faces or [(0, self._no_face_cells)]
        )
        self.write("\n".join(rows))

    def _format_face(self, face: Face) -> str:
        cells = [f"{face.confidence:.3f},1"]
        for columns, get_value, format_cells, _ in self._groups:
            value = get_value(face)
            cells.append("," * (len(columns) - 1) if value is None else format_cells(value))
        return ",".join(cells)

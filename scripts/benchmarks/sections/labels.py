"""The pose label on london, by view and group."""

from collections.abc import Iterator

from benchmarks import london
from benchmarks.context import BenchmarkContext
from benchmarks.ground_truth import Row
from benchmarks.mesh_converter import MAX_FRONT_YAW_DEGREES
from benchmarks.tables import Table
from realtime.results import Face


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    frontal, profiles = (
        london.LondonPortraits(context, is_profile) for is_profile in (False, True)
    )
    yield Table(
        "Pose labels",
        "The test people of london. A face that is not found counts as not correct. Face Mesh's "
        f"label comes from its yaw, with `front` within {MAX_FRONT_YAW_DEGREES}°.",
        london.HEADER,
        [
            frontal.build_row("front and three-quarter, correct", _is_correct),
            *frontal.build_grouped_rows("view", _is_correct),
            *frontal.build_grouped_rows("group", _is_correct),
            profiles.build_row("profile, correct", _is_correct),
            *profiles.build_grouped_rows("group", _is_correct),
            profiles.build_row("profile, found and incorrect", _is_incorrect),
        ],
    )


def _is_correct(face: Face | None, row: Row) -> bool:
    return face is not None and face.label == row["label"]


def _is_incorrect(face: Face | None, row: Row) -> bool:
    return face is not None and face.label != row["label"]

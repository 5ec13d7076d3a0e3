"""Blendshapes against the action units of CK+, and head pose against jaw motion."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.ground_truth import Detections, Row
from benchmarks.tables import Table, format_mean, format_percentage
from realtime.geometry.shape_model import compute_mean_distance
from realtime.training.datasets import splits

MAIN_PAIRS = {
    1: "browInnerUp",
    2: "browOuterUp",
    4: "browDown",
    5: "eyeWide",
    7: "eyeSquint",
    12: "mouthSmile",
    17: "mouthShrugLower",
    20: "mouthStretch",
    24: "mouthPress",
    27: "jawOpen",
}
OTHER_PAIRS = {
    6: "eyeSquint",
    9: "mouthUpperUp",
    10: "mouthUpperUp",
    14: "mouthDimple",
    15: "mouthFrown",
    16: "mouthLowerDown",
    23: "mouthPucker",
    25: "mouthLowerDown",
    26: "jawOpen",
    43: "eyeBlink",
    45: "eyeBlink",
}
INNER_LIP_POINTS = [62, 66]


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield _measure_action_units(context)
    yield _measure_jaw_coupling(context)


def compute_auc(detections: Detections | None, rows: list[Row], unit: int, name: str) -> float:
    """Return the AUC of the blendshape `name`, sides summed, for an action `unit`; else NaN."""
    labels, scores = [], []
    for face, row in zip(ground_truth.get_first_faces(detections or []), rows, strict=False):
        if face and face.blendshapes:
            labels.append(str(unit) in row["action_units"].split())
            scores.append(
                sum(face.blendshapes.get(name + side, 0) for side in ("", "Left", "Right"))
            )
    return roc_auc_score(labels, scores) if len(set(labels)) == 2 else np.nan


def _measure_action_units(context: BenchmarkContext) -> Table:
    directory = context.data_directory / "action_units"
    rows = context.sample_evenly(splits.read_rows(directory))
    source = ground_truth.create_row_source(directory, rows)
    comparison = context.fit_images(source, use_landmarker=True)

    def build_row(unit: int, name: str) -> list[str]:
        count = sum(str(unit) in row["action_units"].split() for row in rows)
        areas = [compute_auc(detections, rows, unit, name) for detections in comparison]
        return [f"AU{unit}", f"`{name}`", str(count), *(format_mean([area], 3) for area in areas)]

    def format_mean_auc(detections: Detections) -> str:
        return format_mean((compute_auc(detections, rows, *pair) for pair in MAIN_PAIRS.items()), 3)

    return Table(
        "Expressions",
        f"The area under the ROC curve on the {len(rows)} neutral and peak frames of action_units, "
        "each fitted as a single image. A blendshape's left and right values are summed.",
        ["action unit", "blendshape", "positives", "ours", "Face Landmarker"],
        [
            *(build_row(*pair) for pair in MAIN_PAIRS.items()),
            ["**mean of the above**", "", "", *comparison.format_cells(format_mean_auc)],
            *(build_row(*pair) for pair in OTHER_PAIRS.items()),
            ["faces found", "", "", *comparison.format_cells(format_percentage)],
        ],
    )


def _measure_jaw_coupling(context: BenchmarkContext) -> Table:
    source = context.get_clip(context.cases_directory / "mouth_only.mp4")
    columns = map(_format_pose_changes, context.track_frames(source, use_landmarker=True))
    return Table(
        "Head pose and the jaw",
        "mouth_only.mp4 is frozen above the nose tip, so the head's pose should not change. The "
        "first figure is the mean over the tenth of frames with the widest lip gap, minus the mean "
        "over the tenth with the narrowest; in parentheses is the range over all frames.",
        ["change", "ours", "Face Landmarker"],
        list(zip(["pitch, degrees", "distance, mm"], *columns, strict=True)),
    )


def compute_pose_changes(detections: Detections) -> list[tuple[float, float]]:
    """Return the open-minus-closed difference and the range, of pitch and of distance."""
    samples = sorted(
        (compute_mean_distance(*face.landmarks[INNER_LIP_POINTS]), face.pitch, face.position[2])
        for face in ground_truth.get_first_faces(detections)
        if face and face.position
    )
    count = max(1, len(samples) // 10)
    return [
        (values[-count:].mean() - values[:count].mean(), np.ptp(values))
        for values in np.array(samples).T[1:]
    ]


def _format_pose_changes(detections: Detections | None) -> list[str]:
    changes = compute_pose_changes(detections or [])
    return [f"{difference:+.1f} ({extent:.1f})" for difference, extent in changes] or ["", ""]

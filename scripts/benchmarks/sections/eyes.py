"""Closed eyes, open eyes by group, and yawns, in single images."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import ground_truth, london
from benchmarks.context import BenchmarkContext
from benchmarks.ground_truth import Detections, Row, get_first_faces
from benchmarks.mesh_converter import THRESHOLD_FIT_IMAGE_COUNT
from benchmarks.tables import Table, format_percentage
from realtime.attention.thresholds import Thresholds
from realtime.results import Face


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield _measure_eye_state(context)
    yield _measure_yawns(context)


def _measure_eye_state(context: BenchmarkContext) -> Table:
    paths = ground_truth.list_images(context.data_directory / "closed_eyes")
    paths = context.sample_evenly(paths[THRESHOLD_FIT_IMAGE_COUNT:])
    closed = context.fit_images(ground_truth.create_closed_eyes_source(paths))
    portraits = london.LondonPortraits(context, is_profile=False)
    return Table(
        "Eye state",
        f"The images of closed_eyes after the first {THRESHOLD_FIT_IMAGE_COUNT}, padded with "
        f"{ground_truth.CLOSED_EYES_PADDING_PIXELS} replicated pixels, and the front and "
        "three-quarter views of london's test people. Open eyes count as incorrect if they are "
        "reported as not visible or the face is not found. Face Mesh's state is its eye aspect "
        "ratio, at the best threshold for the other images of both sets.",
        london.HEADER,
        [
            ["closed, reported closed", str(len(paths)), *closed.format_cells(_format_closed)],
            portraits.build_row("open, reported open", _is_open),
            *portraits.build_grouped_rows("group", _is_open),
        ],
    )


def _format_closed(detections: Detections) -> str:
    states = [face.eyes_closed if face else None for face in get_first_faces(detections)]
    recall = format_percentage(state for state in states if state is not None)
    return f"{recall or 'none'} on {format_percentage(state is not None for state in states)}"


def _is_open(face: Face | None, _row: Row) -> bool:
    return face is not None and face.eyes_closed is False


def _measure_yawns(context: BenchmarkContext) -> Table:
    directories = (context.data_directory / "yawns" / name for name in ("yawn", "no_yawn"))
    positives, negatives = (
        context.fit_images(ground_truth.create_image_source(context.sample_evenly(paths)))
        for paths in map(ground_truth.list_images, directories)
    )
    threshold = Thresholds().yawn_openness
    names = [
        "faces found",
        "faces with a `mouth_openness`",
        "area under the ROC curve",
        "median: yawn; no_yawn",
        f"yawn, at {threshold:g} or more",
        f"no_yawn, at {threshold:g} or more",
    ]

    def format_scores(yawns: Detections | None, others: Detections | None) -> list[str]:
        high, low = _collect_mouth_openness(yawns), _collect_mouth_openness(others)
        if not (yawns and others and high and low):
            return [""] * len(names)
        return [
            format_percentage(yawns + others),
            f"{len(high + low) / sum(map(bool, yawns + others)):.1%}",
            f"{roc_auc_score([1] * len(high) + [0] * len(low), high + low):.3f}",
            f"{np.median(high):.2f}; {np.median(low):.2f}",
            format_percentage(openness >= threshold for openness in high),
            format_percentage(openness >= threshold for openness in low),
        ]

    ours = format_scores(positives.ours, negatives.ours)
    face_mesh = format_scores(positives.mediapipe, negatives.mediapipe)[:3] + [""] * 3
    return Table(
        "Yawns",
        "How well `mouth_openness` separates the two classes of driver images. Face Mesh's measure "
        "is its inner lip gap over its eye span, which has another scale.",
        ["measure", "ours", "Face Mesh"],
        list(zip(names, ours, face_mesh, strict=True)),
    )


def _collect_mouth_openness(detections: Detections | None) -> list[float]:
    values = (face.mouth_openness for face in get_first_faces(detections or []) if face)
    return [value for value in values if value is not None]

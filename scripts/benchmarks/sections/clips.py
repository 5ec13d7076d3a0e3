"""Frames with a face, agreement with Face Mesh, and blinks, on the unlabelled clips."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from benchmarks.context import MAX_CLIP_FRAMES, BenchmarkContext, Comparison
from benchmarks.ground_truth import get_first_faces
from benchmarks.tables import Table, format_percentage
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.geometry.shape_model import compute_mean_distance
from realtime.results import Face

FRONTAL_CLIP_NAMES = (
    "eyes_closing.mp4",
    "glasses_expressions.mp4",
    "head_turns.avi",
    "light_switch.wmv",
    "long_talk.mp4",
    "phone_rotated.mp4",
    "webcam_talk.mp4",
)
"""The clips of one person facing the camera."""
MAX_AGREEMENT_EYE_SPANS = 0.1
# Face Mesh's eye aspect ratio relative to its baseline in the clip. Values between are unlabelled.
MAX_CLOSED_FRACTION, MIN_OPEN_FRACTION = 0.35, 0.8
BASELINE_PERCENTILE = 75


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    comparisons = {n: context.track_frames(context.get_clip(n)) for n in context.list_clip_names()}
    yield Table(
        "Clips",
        f"Up to {MAX_CLIP_FRAMES} frames of each. Of the frames in which Face Mesh has a face, "
        f"one agrees when our inner points are on average within {MAX_AGREEMENT_EYE_SPANS:.0%} of "
        "the eye span of its points. Agreement is not accuracy: the bundled model was trained on "
        "labels from a related network.",
        ["clip", "frames", "with a face, ours", "with a face, Face Mesh", "agreeing"],
        [
            [
                name,
                str(len(comparison.ours)),
                *comparison.format_cells(format_percentage),
                _format_agreement(comparison) if name in FRONTAL_CLIP_NAMES else "",
            ]
            for name, comparison in comparisons.items()
        ],
    )
    yield Table(
        "Blinks",
        "Model-labelled: the eyes are closed where Face Mesh's eye aspect ratio is under "
        f"{MAX_CLOSED_FRACTION:g} of its {BASELINE_PERCENTILE}th percentile in that clip, and open "
        f"over {MIN_OPEN_FRACTION:g}. A closure is detected if `eyes_closed` is true in one of its "
        "frames or in an adjacent one.",
        ["clip", "closures", "detected", "closed frames correct", "open frames correct"],
        [[name, *_format_blinks(comparisons[name])] for name in FRONTAL_CLIP_NAMES],
    )


def _is_in_agreement(face: Face | None, reference: Face) -> bool:
    if face is None:
        return False
    eye_span = compute_mean_distance(*reference.landmarks[IBUG_68.eye_corners])
    distance = compute_mean_distance(
        face.landmarks[IBUG_68.inner], reference.landmarks[IBUG_68.inner]
    )
    return distance <= MAX_AGREEMENT_EYE_SPANS * eye_span


def _format_agreement(comparison: Comparison) -> str:
    if comparison.mediapipe is None:
        return ""
    pairs = zip(
        get_first_faces(comparison.ours), get_first_faces(comparison.mediapipe), strict=True
    )
    return format_percentage(
        _is_in_agreement(face, reference) for face, reference in pairs if reference
    )


def _format_blinks(comparison: Comparison) -> list[str]:
    if comparison.mediapipe is None:
        return [""] * 4
    eyes = [face.eye_openness if face else None for face in get_first_faces(comparison.mediapipe)]
    ratios = np.array([max(pair) if pair else np.nan for pair in eyes])
    ratios /= np.nanpercentile(ratios, BASELINE_PERCENTILE)
    states = [face.eyes_closed if face else None for face in get_first_faces(comparison.ours)]
    is_closed, is_open = (np.array([state is value for state in states]) for value in (True, False))
    closure_ids, closure_count = ndimage.label(ratios < MAX_CLOSED_FRACTION)
    detected_ids = set(closure_ids[ndimage.binary_dilation(is_closed)]) - {0}
    return [
        str(closure_count),
        str(len(detected_ids)),
        format_percentage(is_closed[ratios < MAX_CLOSED_FRACTION]),
        format_percentage(is_open[ratios > MIN_OPEN_FRACTION]),
    ]

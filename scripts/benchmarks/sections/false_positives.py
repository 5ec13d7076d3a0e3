"""Faces reported where there are none, and the frames needed to find a returning face."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import skimage

from benchmarks import frames, ground_truth
from benchmarks.context import BenchmarkContext, Comparison
from benchmarks.ground_truth import Detections
from benchmarks.tables import Table

CUT_FRAME_INDEX = 72
"""The first frame of face_then_none.mov without the face."""
GRACE_FRAME_COUNT = 2
BACKGROUND_COLUMNS = {
    "head_turns.avi": (0.8, 1.0),
    "hand_over_face.mp4": (0.0, 0.3),
    "webcam_talk.mp4": (0.0, 0.3),
    "light_switch.wmv": (0.8, 1.0),
}
"""Fractions of the width that no face enters."""
BACKGROUND_FRAME_COUNT = 150
SINGLE_IMAGE_STEP = 10
NEGATIVE_IMAGE_NAMES = (
    *("brick.png", "coffee.png", "coins.png", "grass.png", "gravel.png", "horse.png", "ihc.png"),
    *("moon.png", "motorcycle_left.png", "page.png", "retina.jpg", "rocket.jpg", "text.png"),
)
INTERRUPTED_CLIP_NAMES = ("webcam_talk.mp4", "head_turns.avi", "long_talk.mp4")
ABSENT_FRAME_COUNTS = (1, 7, 16, 33, 94)
PRESENT_FRAME_COUNT = 15


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield Table(
        "False positives",
        "The number of faces reported in inputs that have none.",
        ["input", "frames", "ours", "Face Mesh"],
        list(_generate_false_positive_rows(context)),
    )
    yield Table(
        "A returning face",
        f"The clip cuts to a frame of no_face.mp4 for {', '.join(map(str, ABSENT_FRAME_COUNTS))} "
        "frames in turn. Each figure is the frame in which the face is found again, counted from "
        "1.",
        ["clip", "ours", "Face Mesh"],
        [_build_reacquisition_row(context, name) for name in INTERRUPTED_CLIP_NAMES],
    )


def _generate_false_positive_rows(context: BenchmarkContext) -> Iterator[list[str]]:
    yield _build_count_row("no_face.mp4", context.track_frames(context.get_clip("no_face.mp4")))
    yield _build_count_row(
        "face_then_none.mov, from the third frame after the cut",
        context.track_frames(context.get_clip("face_then_none.mov")),
        CUT_FRAME_INDEX + GRACE_FRAME_COUNT,
    )
    path = context.data_directory / "videos" / "no_face.mp4"
    source = partial(frames.read_clip, path, context.limit, SINGLE_IMAGE_STEP)
    yield _build_count_row("no_face.mp4, as single images", context.fit_images(source))
    for name, columns in BACKGROUND_COLUMNS.items():
        source = partial(
            frames.crop_columns, context.get_clip(name, BACKGROUND_FRAME_COUNT), *columns
        )
        yield _build_count_row(
            f"the background beside the face in {name}", context.track_frames(source)
        )
    directory = Path(skimage.__file__).parent / "data"
    paths = [directory / name for name in context.sample_evenly(NEGATIVE_IMAGE_NAMES)]
    comparison = context.fit_images(ground_truth.create_image_source(paths))
    yield _build_count_row("scikit-image's images without a face", comparison)


def _build_count_row(name: str, comparison: Comparison, start_index: int = 0) -> list[str]:
    counts = comparison.format_cells(
        lambda detections: str(sum(map(len, detections[start_index:])))
    )
    return [name, str(len(comparison.ours[start_index:])), *counts]


def _build_reacquisition_row(context: BenchmarkContext, name: str) -> list[str]:
    is_shown = [True] * PRESENT_FRAME_COUNT
    for absent_count in context.sample_evenly(ABSENT_FRAME_COUNTS):
        is_shown += [False] * absent_count + [True] * PRESENT_FRAME_COUNT
    return_indices = np.flatnonzero(np.diff(np.array(is_shown, int)) > 0) + 1
    clip = partial(frames.read_clip, context.data_directory / "videos" / name)
    source = partial(frames.interrupt_frames, clip, context.get_clip("no_face.mp4", 40), is_shown)

    def format_delays(detections: Detections) -> str:
        windows = (list(map(bool, detections[i : i + PRESENT_FRAME_COUNT])) for i in return_indices)
        return ", ".join(
            str(window.index(True) + 1) if any(window) else f"over {PRESENT_FRAME_COUNT}"
            for window in windows
        )

    return [name, *context.track_frames(source).format_cells(format_delays)]

"""Gaze: the distance from the lens in portraits, and the correlation with a target."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.ground_truth import Detections, get_first_faces
from benchmarks.tables import Table, format_mean, format_mean_and_coverage, format_percentage
from realtime.training.datasets import splits

PURSUIT_TARGET_SIGNS = {"0": (1, np.nan), "1": (1, -1), "2": (1, np.nan)}
"""From each video's screen x and y to yaw and pitch. Only video 1 tests the vertical axis."""


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield Table(
        "Gaze",
        "For congress's test fifth, who nearly all look into the lens, the mean angle between the "
        "gaze and the lens. The other four fifths are training data. For the other sets, the "
        "correlation with the target, across and vertically. Each is followed by the percentage of "
        "frames with a gaze. Face Landmarker's gaze is its head angle plus 17° times the signed "
        "sum of its `eyeLook` coefficients.",
        ["input", "frames", "ours", "Face Landmarker"],
        [_build_lens_row(context), _build_circle_row(context), *_generate_pursuit_rows(context)],
    )


def _collect_gazes(detections: Detections) -> np.ndarray:
    """Return (frames, 2) yaw and pitch, with NaN where there is no gaze."""
    faces = get_first_faces(detections)
    return np.array([(f.gaze_yaw, f.gaze_pitch) if f else (None, None) for f in faces], float)


def _build_lens_row(context: BenchmarkContext) -> list[str]:
    paths = context.sample_evenly(splits.split_congress(context.data_directory / "congress", True))
    comparison = context.fit_images(ground_truth.create_image_source(paths), use_landmarker=True)
    cells = comparison.format_cells(
        lambda detections: format_mean_and_coverage(np.hypot(*_collect_gazes(detections).T), "°")
    )
    return ["congress", str(len(paths)), *cells]


def _compute_correlations(targets: np.ndarray, detections: Detections) -> np.ndarray:
    """`targets` has the signs of yaw and pitch, and NaN on an axis without motion."""
    gazes = _collect_gazes(detections)
    is_known = ~np.isnan(gazes[:, 0])
    if is_known.sum() < 3:
        return np.full(2, np.nan)
    return np.corrcoef(gazes[is_known].T, targets[: len(gazes)][is_known].T).diagonal(2)


def _format_correlations(correlations: np.ndarray) -> str:
    """Format the mean of the rows of `correlations`, for each axis that has one."""
    return "; ".join(filter(None, map(format_mean, np.atleast_2d(correlations).T)))


def _format_score(targets: np.ndarray, detections: Detections) -> str:
    coverage = format_percentage(~np.isnan(_collect_gazes(detections)[:, 0]))
    correlations = _format_correlations(_compute_correlations(targets, detections))
    return f"{correlations or 'none'} on {coverage}"


def _build_circle_row(context: BenchmarkContext) -> list[str]:
    directory = context.data_directory / "gaze_circle"
    rows = context.sample_evenly(splits.read_rows(directory))
    directions = np.radians([float(row["direction"]) for row in rows])
    targets = np.column_stack([-np.cos(directions), np.sin(directions)])
    source = ground_truth.create_row_source(directory, rows)
    comparison = context.fit_images(source, use_landmarker=True)
    return [
        "gaze_circle",
        str(len(rows)),
        *comparison.format_cells(partial(_format_score, targets)),
    ]


def _generate_pursuit_rows(context: BenchmarkContext) -> Iterator[list[str]]:
    directory = context.data_directory / "gaze_pursuit"
    ours, landmarker = [], []
    for name, signs in PURSUIT_TARGET_SIGNS.items():
        targets = np.loadtxt(directory / f"{name}.csv", delimiter=",", skiprows=1)[:, 1:] * signs
        clip = context.get_clip(directory / f"{name}.mp4", len(targets))
        comparison = context.track_frames(clip, use_landmarker=True)
        cells = comparison.format_cells(partial(_format_score, targets))
        yield [f"gaze_pursuit, video {name}", str(len(comparison.ours)), *cells]
        ours.append(_compute_correlations(targets, comparison.ours))
        if comparison.mediapipe:
            landmarker.append(_compute_correlations(targets, comparison.mediapipe))
    yield ["… mean", "", *(_format_correlations(np.array(each)) for each in (ours, landmarker))]

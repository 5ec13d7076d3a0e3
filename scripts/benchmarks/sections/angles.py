"""Head angle error on aflw2000, by axis and by yaw."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from benchmarks import ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.ground_truth import ANGLE_NAMES
from benchmarks.mesh_converter import ANGLE_FIT_IMAGE_COUNT
from benchmarks.tables import Table, format_mean, format_mean_and_coverage, format_percentage
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.geometry.shape_model import compute_mean_distance
from realtime.results import Face
from realtime.training.datasets import splits

MAX_MODERATE_YAW_DEGREES, MAX_MODERATE_PITCH_DEGREES = 60, 30
MIN_TURNED_YAW_DEGREES = 40
YAW_BAND_EDGES_DEGREES = (0, 15, 30, 45, 60, 75, 180)


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    directory = context.data_directory / "aflw2000"
    indexed_rows = context.sample_evenly(list(enumerate(splits.read_rows(directory))))
    rows = [row for _, row in indexed_rows]
    is_held_out = np.array([index >= ANGLE_FIT_IMAGE_COUNT for index, _ in indexed_rows])
    labels, shapes = ground_truth.parse_angles(rows), ground_truth.read_aflw_shapes(directory, rows)
    source = ground_truth.create_row_source(directory, rows)
    matches = [
        detections and ground_truth.match_detections(detections, shapes)
        for detections in (*context.fit_images(source), context.run_landmarker(source, True))
    ]
    estimates = [collect_angles(faces) if faces else None for faces in matches]
    yaw_magnitudes = np.abs(labels[:, 0])
    is_extreme = yaw_magnitudes > MAX_MODERATE_YAW_DEGREES
    is_moderate = ~is_extreme & (np.abs(labels[:, 1]) <= MAX_MODERATE_PITCH_DEGREES)

    def format_errors(mask: np.ndarray, axes: list[int]) -> list[str]:
        return [
            ""
            if angles is None
            else format_mean_and_coverage(np.abs(angles - labels)[mask][:, axes].mean(axis=1), "°")
            for angles in estimates
        ]

    def build_rows(name: str, subset: np.ndarray) -> Iterator[list[str]]:
        moderate, extreme = subset & is_moderate, subset & is_extreme
        yield [
            f"{name}: mean of three angles",
            str(moderate.sum()),
            *format_errors(moderate, [0, 1, 2]),
        ]
        yield ["… its median", str(moderate.sum())] + [
            ""
            if angles is None
            else f"{np.nanmedian(np.abs(angles - labels)[moderate].mean(axis=1)):.2f}°"
            for angles in estimates
        ]
        for axis, axis_name in enumerate(ANGLE_NAMES):
            yield [f"… {axis_name}", str(moderate.sum()), *format_errors(moderate, [axis])]
        signs = np.sign(labels[extreme, 0])
        yield [f"… beyond {MAX_MODERATE_YAW_DEGREES}°, correct side", str(extreme.sum())] + [
            ""
            if angles is None
            else format_percentage(angles[extreme, 0] * signs > MIN_TURNED_YAW_DEGREES)
            for angles in estimates
        ]

    yield Table(
        "Head angles",
        f"The mean absolute error on the faces of aflw2000 within {MAX_MODERATE_YAW_DEGREES}° of "
        f"yaw and {MAX_MODERATE_PITCH_DEGREES}° of pitch, and the percentage found. A face beyond "
        f"that yaw is correct if it is found with a yaw over {MIN_TURNED_YAW_DEGREES}° to the "
        "labelled side. Face Mesh has no angles: they come from a ridge regression from the mesh, "
        f"fitted on the first {ANGLE_FIT_IMAGE_COUNT} images, which favors it in the rows for all "
        "images. Face Landmarker's are its own, with no fit.",
        ["images", "faces", "ours", "Face Mesh", "Face Landmarker"],
        [
            *build_rows("all", np.ones_like(is_held_out)),
            *build_rows(f"after the first {ANGLE_FIT_IMAGE_COUNT}", is_held_out),
        ],
    )
    point_errors = [
        _compute_inner_errors(faces, shapes) if faces else None for faces in matches[:2]
    ]
    yield Table(
        "Accuracy by yaw",
        "All faces of aflw2000. The error of the inner points is in percent of the face's size, "
        "against points that were fitted with a 3D model.",
        ["yaw", "faces", "yaw, ours", "yaw, Face Mesh", "points, ours", "points, Face Mesh"],
        [
            [
                f"{low}° to {high}°" if high < YAW_BAND_EDGES_DEGREES[-1] else f"over {low}°",
                str(mask.sum()),
                *format_errors(mask, [0])[:2],
                *("" if errors is None else format_mean(errors[mask]) for errors in point_errors),
            ]
            for low, high in pairwise(YAW_BAND_EDGES_DEGREES)
            if (mask := (low <= yaw_magnitudes) & (yaw_magnitudes < high)).any()
        ],
    )


def collect_angles(faces: list[Face | None]) -> np.ndarray:
    return np.array([(f.yaw, f.pitch, f.roll) if f else (np.nan,) * 3 for f in faces], float)


def _compute_inner_errors(faces: list[Face | None], shapes: list[np.ndarray]) -> np.ndarray:
    distances = [
        compute_mean_distance(face.landmarks[IBUG_68.inner], shape[IBUG_68.inner])
        if face
        else np.nan
        for face, shape in zip(faces, shapes, strict=True)
    ]
    return 100 * np.divide(distances, [ground_truth.compute_face_size(shape) for shape in shapes])

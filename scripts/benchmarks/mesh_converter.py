"""Converts MediaPipe's outputs to `Face` values, with maps fitted on fixed parts of the data."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_curve

from benchmarks import ground_truth
from benchmarks.frames import Source
from benchmarks.peer_inference import LandmarkerOutput
from benchmarks.point_map import RIDGE_PENALTIES, apply_point_map, fit_point_map
from realtime.geometry.box import compute_bounding_box
from realtime.geometry.rotation import matrix_to_angles
from realtime.results import Face
from realtime.training.datasets import splits

Meshes = list[list[np.ndarray]]

ANGLE_FIT_IMAGE_COUNT = 700
"""Face Mesh's angle regression is fitted on this many of aflw2000's first images."""
THRESHOLD_FIT_IMAGE_COUNT = 500
"""Its eye threshold is fitted on this many of closed_eyes' first images."""
MAX_FRONT_YAW_DEGREES = 20
EYE_LOOK_DEGREES = 17
"""Face Landmarker's gaze offset for each unit of an `eyeLook` coefficient."""
_MAX_FIT_PITCH_AND_ROLL_DEGREES = 45
"""Labels wrap around near the pole, and those outliers would dominate a linear fit."""
# Vertex indices: one horizontal pair, then the vertical pairs. The subject's left eye is first.
_EYE_VERTICES = ([(362, 263), (385, 380), (387, 373)], [(33, 133), (160, 144), (158, 153)])
_MOUTH_VERTICES = [(33, 263), (13, 14)]
_IRIS_VERTICES = [473, 468]
_OPENGL_AXIS_SIGNS = np.array([1, -1, -1])


class MeshConverter(NamedTuple):
    point_map: np.ndarray
    """(68, 478)."""
    angle_regressor: RidgeCV
    max_closed_ratio: float

    def convert_mesh(self, mesh: np.ndarray) -> Face:
        """Eye and mouth openness are plain aspect ratios, not on the product's scale."""
        regressor = self.angle_regressor
        yaw, pitch, roll = (regressor.coef_ @ _normalize_mesh(mesh) + regressor.intercept_).tolist()
        left, right = (_compute_aspect_ratio(mesh, eye) for eye in _EYE_VERTICES)
        return Face(
            id=0,
            label=_classify_yaw(yaw),
            confidence=1.0,
            landmarks=apply_point_map(self.point_map, mesh[:, :2]),
            yaw=yaw,
            pitch=pitch,
            roll=roll,
            eye_openness=(left, right),
            mouth_openness=_compute_aspect_ratio(mesh, _MOUTH_VERTICES),
            eyes_closed=(left + right) / 2 <= self.max_closed_ratio,
            irises=mesh[_IRIS_VERTICES, :2],
        )

    def convert_landmarker_output(self, output: LandmarkerOutput) -> Face:
        """The angles and position are Face Landmarker's own, and openness is 1 - `eyeBlink`."""
        mesh, transform, blendshapes = output
        rotation = transform[:3, :3] * np.outer(_OPENGL_AXIS_SIGNS, _OPENGL_AXIS_SIGNS)
        yaw, pitch, roll = matrix_to_angles(rotation)

        def sum_eye_look(*names: str) -> float:
            return EYE_LOOK_DEGREES * sum(blendshapes[f"eyeLook{name}"] for name in names)

        return self.convert_mesh(mesh)._replace(
            label=_classify_yaw(yaw),
            yaw=yaw,
            pitch=pitch,
            roll=roll,
            position=tuple(10 * transform[:3, 3] * _OPENGL_AXIS_SIGNS),
            eye_openness=(1 - blendshapes["eyeBlinkLeft"], 1 - blendshapes["eyeBlinkRight"]),
            gaze_yaw=yaw + sum_eye_look("OutRight", "InLeft") - sum_eye_look("InRight", "OutLeft"),
            gaze_pitch=pitch
            + sum_eye_look("UpLeft", "UpRight")
            - sum_eye_look("DownLeft", "DownRight"),
            blendshapes=blendshapes,
        )


def fit_mesh_converter(
    data_directory: Path, find_meshes: Callable[[Source], Meshes | None]
) -> MeshConverter | None:
    """Return None if `find_meshes` does for any of the fitting images."""
    aflw_directory, london_directory = data_directory / "aflw2000", data_directory / "london"
    landmark_paths = ground_truth.list_images(data_directory / "300w/train")
    angle_rows = splits.read_rows(aflw_directory)[:ANGLE_FIT_IMAGE_COUNT]
    open_rows = [r for r in splits.split_london(london_directory, False) if r["view"] != "profile"]
    closed_paths = ground_truth.list_images(data_directory / "closed_eyes")
    results = []
    for source in (
        ground_truth.create_image_source(landmark_paths),
        ground_truth.create_row_source(aflw_directory, angle_rows),
        ground_truth.create_row_source(london_directory, open_rows),
        ground_truth.create_closed_eyes_source(closed_paths[:THRESHOLD_FIT_IMAGE_COUNT]),
    ):
        if (meshes := find_meshes(source)) is None:
            return None
        results.append(meshes)
    landmark_meshes, angle_meshes, open_meshes, closed_meshes = results
    shapes = ground_truth.read_300w_shapes(landmark_paths)
    matches = _match_meshes(landmark_meshes, shapes)
    angle_shapes = ground_truth.read_aflw_shapes(aflw_directory, angle_rows)
    return MeshConverter(
        fit_point_map((mesh[:, :2], shapes[index]) for index, mesh in matches.items()),
        _fit_angles(
            _match_meshes(angle_meshes, angle_shapes), ground_truth.parse_angles(angle_rows)
        ),
        _fit_closed_ratio(open_meshes, closed_meshes),
    )


def _classify_yaw(yaw: float) -> str:
    return "front" if abs(yaw) <= MAX_FRONT_YAW_DEGREES else "right" if yaw > 0 else "left"


def _normalize_mesh(mesh: np.ndarray) -> np.ndarray:
    centered = mesh - mesh.mean(axis=0)
    return centered.ravel() / np.sqrt(np.square(centered).sum(axis=1).mean())


def _compute_aspect_ratio(mesh: np.ndarray, pairs: Sequence[tuple[int, int]]) -> float:
    width, *heights = (np.linalg.norm(mesh[first] - mesh[second]) for first, second in pairs)
    return float(np.mean(heights) / width)


def _match_meshes(results: Meshes, shapes: Sequence[np.ndarray]) -> dict[int, np.ndarray]:
    return {
        index: mesh
        for index, (meshes, shape) in enumerate(zip(results, shapes, strict=True))
        for mesh in meshes
        if compute_bounding_box(mesh[:, :2]).overlaps(compute_bounding_box(shape))
    }


def _fit_angles(meshes: dict[int, np.ndarray], angles: np.ndarray) -> RidgeCV:
    indices = [i for i in meshes if np.abs(angles[i, 1:]).max() < _MAX_FIT_PITCH_AND_ROLL_DEGREES]
    features = np.array([_normalize_mesh(meshes[index]) for index in indices], float)
    return RidgeCV(RIDGE_PENALTIES).fit(features, angles[indices])


def _fit_closed_ratio(open_meshes: Meshes, closed_meshes: Meshes) -> float:
    """Return the eye aspect ratio that maximizes Youden's index."""
    labels, scores = [], []
    for is_closed, results in enumerate((open_meshes, closed_meshes)):
        for meshes in filter(None, results):
            labels.append(is_closed)
            scores.append(
                -np.mean([_compute_aspect_ratio(meshes[0], eye) for eye in _EYE_VERTICES])
            )
    false_positive_rates, true_positive_rates, thresholds = roc_curve(labels, scores)
    return float(-thresholds[np.argmax(true_positive_rates - false_positive_rates)])

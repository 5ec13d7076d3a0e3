"""Labelled images as sources, and the scoring of detections against their labels."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import frames
from realtime.geometry.box import compute_bounding_box
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.results import Face
from realtime.training.datasets.landmark_files import read_landmarks
from realtime.training.evaluation.metrics import compute_percent_error, match_faces

Detections = list[list[Face]]
"""For each frame, its faces."""
Row = dict[str, str]
"""A row of a data set's labels.csv."""

CLOSED_EYES_PADDING_PIXELS = 50
ANGLE_NAMES = ("yaw", "pitch", "roll")


def list_images(directory: Path) -> list[Path]:
    return sorted(directory.rglob("*.jpg"))


def create_image_source(paths: Iterable[Path]) -> frames.Source:
    return partial(frames.read_images, list(paths))


def create_row_source(directory: Path, rows: Iterable[Row]) -> frames.Source:
    return create_image_source(directory / row["file"] for row in rows)


def create_closed_eyes_source(paths: Iterable[Path]) -> frames.Source:
    return partial(frames.pad_frames, create_image_source(paths), CLOSED_EYES_PADDING_PIXELS)


def read_300w_shapes(image_paths: Iterable[Path]) -> list[np.ndarray]:
    """Read each image's `.pts` file, whose pixel coordinates do not depend on the image size."""
    return [read_landmarks(path.with_suffix(".pts")).to_pixels(0, 0) for path in image_paths]


def read_aflw_shapes(directory: Path, rows: Iterable[Row]) -> list[np.ndarray]:
    return [np.loadtxt((directory / row["file"]).with_suffix(".xyz"))[:, :2] for row in rows]


def parse_angles(rows: Iterable[Row]) -> np.ndarray:
    return np.array([[float(row[name]) for name in ANGLE_NAMES] for row in rows])


def compute_face_size(shape: np.ndarray) -> float:
    return compute_bounding_box(shape[:, :2]).size


def get_first_faces(detections: Detections) -> list[Face | None]:
    return [faces[0] if faces else None for faces in detections]


def match_detections(detections: Detections, shapes: Sequence[np.ndarray]) -> list[Face | None]:
    """Return the face that matches each ground-truth shape, by the rule of `aam evaluate`."""
    return get_first_faces([match_faces(*pair) for pair in zip(detections, shapes, strict=True)])


def compute_errors(detections: Detections, shapes: Sequence[np.ndarray]) -> np.ndarray:
    """Return the errors in percent of the eye span, with NaN where the face was not found."""
    return np.array(
        [
            compute_percent_error(face.landmarks, shape, IBUG_68) if face else np.nan
            for face, shape in zip(match_detections(detections, shapes), shapes, strict=True)
        ]
    )

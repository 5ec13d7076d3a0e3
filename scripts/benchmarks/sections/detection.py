"""Faces found in masks, in infrared, at any roll and by FairFace group; faces reported in pets."""

import csv
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from benchmarks import ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.frames import Frames, Source
from benchmarks.ground_truth import Detections
from benchmarks.tables import Table, format_percentage
from realtime.errors import InputError

ROLL_IMAGE_COUNT = 100
ROLLS_DEGREES = (0, 45, 90, 180, 270)
GROUP_IMAGE_COUNT = 200
HEADER = ("images", "count", "ours", "Face Mesh")


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield Table(
        "Detection",
        "The percentage of images in which a face is found. A rotated face counts only if the fit "
        "is on the labelled face, with its eyes-to-mouth direction within 30°. For pets it is the "
        "number of images with a reported face; a few of them show an owner.",
        HEADER,
        [
            *(_build_directory_row(context, name) for name in ("masks", "infrared", "pets")),
            *(_build_roll_row(context, roll) for roll in ROLLS_DEGREES),
        ],
    )
    yield Table(
        "Detection by group",
        "The percentage of FairFace's validation images in which a face is found, by its labels. "
        "The detector's thresholds were chosen on validation images too.",
        HEADER,
        list(_generate_group_rows(context)),
        is_in_model_card=True,
    )


def _build_directory_row(context: BenchmarkContext, name: str) -> list[str]:
    paths = context.sample_evenly(ground_truth.list_images(context.data_directory / name))
    comparison = context.fit_images(ground_truth.create_image_source(paths))
    format_score = _format_image_count if name == "pets" else format_percentage
    return [name, str(len(paths)), *comparison.format_cells(format_score)]


def _format_image_count(detections: Detections) -> str:
    return str(sum(map(bool, detections)))


def _compute_rotation(image: np.ndarray, roll: float) -> tuple[np.ndarray, int]:
    """Return the matrix that rotates `image` onto the center of a square, and the square's side."""
    height, width = image.shape[:2]
    side = max(height, width)
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), roll, 1)
    matrix[:, 2] += (side - width) // 2, (side - height) // 2
    return matrix, side


def _rotate_frames(source: Source, roll: float) -> Frames:
    for image, timestamp in source():
        matrix, side = _compute_rotation(image, roll)
        yield cv2.warpAffine(image, matrix, (side, side)), timestamp


def _compute_down_direction(shape: np.ndarray) -> complex:
    return complex(*(shape[48:].mean(axis=0) - shape[36:48].mean(axis=0)))


def _build_roll_row(context: BenchmarkContext, roll: int) -> list[str]:
    paths = ground_truth.list_images(context.data_directory / "300w/common")
    paths = context.sample_evenly(paths, ROLL_IMAGE_COUNT)
    source = ground_truth.create_image_source(paths)
    shapes = [
        cv2.transform(shape[None], _compute_rotation(image, roll)[0])[0]
        for shape, (image, _) in zip(ground_truth.read_300w_shapes(paths), source(), strict=True)
    ]

    def format_score(detections: Detections) -> str:
        faces = ground_truth.match_detections(detections, shapes)
        ratios = (
            _compute_down_direction(face.landmarks) / _compute_down_direction(shape) if face else -1
            for face, shape in zip(faces, shapes, strict=True)
        )
        return format_percentage(abs(np.angle(ratio, deg=True)) < 30 for ratio in ratios)

    cells = context.fit_images(partial(_rotate_frames, source, roll)).format_cells(format_score)
    return [f"300w/common, rotated by {roll}°", str(len(paths)), *cells]


def _generate_group_rows(context: BenchmarkContext) -> Iterator[list[str]]:
    path = context.fairface_directory / "val_labels.csv"
    if not path.is_file():
        raise InputError(f"{path} does not exist: pass --fairface")
    with path.open(newline="", encoding="utf-8") as file:
        all_rows = list(csv.DictReader(file))
    rows = [
        row
        for race in sorted({row["race"] for row in all_rows})
        for row in context.sample_evenly(
            [row for row in all_rows if row["race"] == race], GROUP_IMAGE_COUNT
        )
    ]
    comparison = context.fit_images(ground_truth.create_row_source(path.parent, rows))
    for column in ("race", "gender"):
        for value in sorted({row[column] for row in rows}):
            indices = [index for index, row in enumerate(rows) if row[column] == value]
            cells = comparison.format_cells(partial(_format_found_percentage, indices))
            yield [value, str(len(indices)), *cells]


def _format_found_percentage(indices: list[int], detections: Detections) -> str:
    return format_percentage(detections[index] for index in indices)

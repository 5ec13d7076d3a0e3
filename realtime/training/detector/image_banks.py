"""The fixed-size uint8 images from which training scenes are composed."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

from realtime.geometry.landmark_scheme import IBUG_68
from realtime.geometry.oriented_boxes import compute_oriented_boxes
from realtime.geometry.shape_model import normalize_shapes
from realtime.training.datasets.sample import Sample

PATCH_PIXELS = 88
PATCH_SCALE = 1.8
"""The side of a face patch, in box sizes."""
BACKGROUND_PIXELS = 256
CHUNK_SAMPLE_COUNT = 256
PATCHES_PER_NEGATIVE = 4


class ImageBanks(NamedTuple):
    faces: np.ndarray
    """(count, PATCH_PIXELS, PATCH_PIXELS): upright, and centered on their boxes."""
    distractors: np.ndarray
    """Patches without a face. They are pasted as faces are, so that a seam is not a cue."""
    backgrounds: np.ndarray
    """(count, BACKGROUND_PIXELS, BACKGROUND_PIXELS)."""


def _resize_square(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def _crop_box(image: np.ndarray, box: np.ndarray, scale: float, side: int) -> np.ndarray:
    """Return `scale` box sizes around the oriented `box`, upright, as a square of `side` pixels."""
    x, y, size, roll = box.tolist()
    matrix = cv2.getRotationMatrix2D((x, y), -roll, 2 * side / (scale * size))
    matrix[:, 2] += (side - 0.5 - x, side - 0.5 - y)
    doubled = cv2.warpAffine(image, matrix, (2 * side, 2 * side), borderMode=cv2.BORDER_REPLICATE)
    return _resize_square(doubled, side)


def _crop_randomly(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = int(min(image.shape) * rng.uniform(0.55, 1))
    top, left = (rng.integers(length - side + 1) for length in image.shape)
    return _resize_square(image[top : top + side, left : left + side], PATCH_PIXELS)


def _compute_symmetric_mean(samples: Sequence[Sample]) -> np.ndarray:
    mean = normalize_shapes(np.array([shape for _, shape, *_ in samples])).mean(axis=0)
    return (mean + mean[IBUG_68.mirror] * [-1, 1]) / 2


def _build_mosaic(
    images: Sequence[np.ndarray], column_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return a grid of reduced `images`, which shows their content at the size of a face."""
    side = BACKGROUND_PIXELS // column_count
    rows = rng.integers(len(images), size=(column_count, column_count))
    return np.block([[_resize_square(images[index], side) for index in row] for row in rows])


def build_image_banks(
    samples: Sequence[Sample],
    negative_images: Sequence[np.ndarray],
    worker_count: int,
    timeout_seconds: float = math.inf,
) -> ImageBanks:
    """Crop `samples` in random order, and omit those that remain after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    rng = np.random.default_rng(0)
    order = rng.permutation(len(samples)).tolist()
    mean_shape = _compute_symmetric_mean([samples[index] for index in order[:1000]])

    def crop_face_part(scale: float, side: int) -> np.ndarray:
        """An eye, ear or mouth that is magnified beyond the trained sizes is a negative."""
        image, shape, *_ = samples[int(rng.integers(len(samples)))]
        box = compute_oriented_boxes(shape, mean_shape)
        box[:2] += rng.uniform(-0.4, 0.4, 2) * box[2]
        return _crop_box(image, box, scale * rng.uniform(0.7, 1), side)

    def crop_faces(start: int) -> list[np.ndarray]:
        if start and time.monotonic() > deadline:
            return []
        chunk = [samples[index] for index in order[start : start + CHUNK_SAMPLE_COUNT]]
        boxes = compute_oriented_boxes(np.array([shape for _, shape, *_ in chunk]), mean_shape)
        return [
            _crop_box(image, box, PATCH_SCALE, PATCH_PIXELS)
            for (image, *_), box in zip(chunk, boxes, strict=True)
        ]

    with ThreadPoolExecutor(worker_count) as executor:
        chunks = executor.map(crop_faces, range(0, len(order), CHUNK_SAMPLE_COUNT))
        distractors, backgrounds = [], []
        for index, image in enumerate(negative_images):
            distractors += [_crop_randomly(image, rng) for _ in range(PATCHES_PER_NEGATIVE)]
            distractors.append(crop_face_part(0.75, PATCH_PIXELS))
            backgrounds.append(_resize_square(image, BACKGROUND_PIXELS))
            if index % 3 == 0:
                backgrounds.append(crop_face_part(1.05, BACKGROUND_PIXELS))
                backgrounds.append(_build_mosaic(negative_images, 2, rng))
        faces = [face for chunk in chunks for face in chunk]
    return ImageBanks(np.array(faces), np.array(distractors), np.array(backgrounds))

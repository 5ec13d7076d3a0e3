"""Fits every face in a single image, with the refinement stages."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Unpack

import cv2
import numpy as np

from realtime.aam.attributes import transform_attributes
from realtime.aam.fitter import MIN_REFINEMENT_CONFIDENCE, Fit, Fitter
from realtime.aam.workspace import create_workspace
from realtime.detection.detector import Detector
from realtime.estimators.face_builder import FaceBuilder
from realtime.estimators.history import FaceHistory
from realtime.geometry.box import Box
from realtime.kernels.patches import sample_patch
from realtime.kernels.pinning import Pinned
from realtime.kernels.sampling import as_kernel_image
from realtime.kernels.warp import round_up_to_lanes
from realtime.results import Face
from realtime.serialization.loader import ModelChoice, load_model
from realtime.tracking.acquisition import (
    MAX_RETRY_BOX_SCORE,
    MIN_RETRY_SCORE,
    acquire_faces,
    generate_retry_boxes,
)
from realtime.tracking.detector_factory import open_detector
from realtime.tracking.frames import ImageInput, load_image
from realtime.tracking.options import MAX_FACES, FitKeywords, TrackerOptions

MAX_FACE_PIXELS = 200
"""A larger face is downsampled first, with up to 16 taps per pixel, so that it does not alias."""
MAX_MIRRORED_BYTES = 1 << 27
"""A larger image is not copied for a second search."""
CROP_SCALE = 3
"""The side of the crop on which a face is fitted, in box sizes."""


class _ThreadState(threading.local):
    """Creating a workspace for each call would add a fifth to the time of a portrait."""

    def __init__(self) -> None:
        self.workspace = create_workspace()


_thread_state = _ThreadState()


def _crop_around_box(image: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the crop, the position of its first pixel in `image`, and its downsampling factor."""
    left, top, right, bottom = (
        min(max(int(center + side * CROP_SCALE / 2 * box.size), 0), length - 1)
        for side in (-1, 1)
        for center, length in zip(box[:2], image.shape[1::-1], strict=True)
    )
    factor = math.ceil(box.size / MAX_FACE_PIXELS)
    origin = np.array([left, top]) + (factor - 1) / 2
    if factor == 1:
        return as_kernel_image(image[top : bottom + 1, left : right + 1]), origin, 1
    width, height = round_up_to_lanes((right - left) // factor + 1), (bottom - top) // factor + 1
    center = complex(*origin) + factor * complex(width - 1, height - 1) / 2
    patch = sample_patch(image, center, factor, (width, height), 1 if factor == 2 else 2)
    return as_kernel_image(cv2.convertScaleAbs(patch)), origin, factor


def fit_cropped_box(fitter: Fitter, image: np.ndarray, workspace: Pinned, box: Box) -> Fit:
    """Return the refined fit from `box`, computed on a crop around it."""
    crop, origin, factor = _crop_around_box(image, box)
    x, y = ((box[:2] - origin) / factor).tolist()
    fit = fitter.fit_box(crop, box._replace(x=x, y=y, size=box.size / factor), workspace)
    if fit.confidence > MIN_REFINEMENT_CONFIDENCE:
        fit = fitter.refine_fit(crop, fit, workspace)
    transform_attributes((float(factor), 0.0, *origin.tolist()), fit.attributes)
    return fit._replace(shape=(fit.shape * factor + origin).astype(np.float32))


def _generate_fallback_boxes(
    detector: Detector, image: np.ndarray, boxes: list[Box]
) -> Iterator[Box]:
    """Yield further boxes for an image in which no fit from `boxes` was a face."""
    yield from generate_retry_boxes(box for box in boxes if box.score <= MIN_RETRY_SCORE)
    if image.size <= MAX_MIRRORED_BYTES:
        last_column = image.shape[1] - 1
        mirrored_boxes = [
            Box(last_column - box.x, box.y, box.size, MAX_RETRY_BOX_SCORE, -box.roll)
            for box in detector.find_in_image(cv2.flip(image, 1))
        ]
        yield from mirrored_boxes
        yield from generate_retry_boxes(mirrored_boxes)


def fit(
    image: ImageInput, model: ModelChoice = None, **keywords: Unpack[FitKeywords]
) -> list[Face]:
    """Return every face in `image`, largest first. `image` is an array, a path or a PIL image."""
    options = TrackerOptions(max_faces=MAX_FACES, **keywords)
    kernel_image, face_model = load_image(image, options.color_order), load_model(model)
    workspace = _thread_state.workspace
    fit_box = partial(fit_cropped_box, face_model.fitter, kernel_image, workspace)
    with closing(open_detector(options.detector, options.detector_model)) as detector:
        boxes = detector.find_in_image(kernel_image)
        acquired = list(acquire_faces(boxes, fit_box))
        if boxes and not acquired:
            fallback_boxes = _generate_fallback_boxes(detector, kernel_image, boxes)
            acquired = list(acquire_faces(fallback_boxes, fit_box))
    acquired.sort(key=lambda pair: -pair[0].size)
    builder = FaceBuilder(face_model.estimator, options.fov_degrees, options.mirrored, workspace)
    return [
        builder.estimate_face(kernel_image, face_id, fitted, FaceHistory())
        for face_id, (_, fitted) in enumerate(acquired)
    ]

"""Labels for real profiles and steep nods, where the teacher fails, from the student's own fits."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit

from realtime.aam import attributes as layout
from realtime.aam.cascade.fitter import FastFitter
from realtime.aam.fitter import Fit
from realtime.aam.workspace import create_workspace
from realtime.geometry.box import Box
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.geometry.shape_model import compute_relative_error, mirror_shape
from realtime.kernels.pinning import Pinned
from realtime.kernels.sampling import as_kernel_image
from realtime.training.datasets.free_data import FreeData
from realtime.training.recipes.bundled.corpus import encode_image, get_label_weight, read_gray_image
from realtime.training.recipes.bundled.labelling import (
    IMAGE_SOURCES,
    TrainingImage,
    list_training_images,
    read_source_labels,
)
from realtime.training.recipes.bundled.pools import SelfLabelledFace

BOX_SIZE_FRACTION = 0.52
"""A typical face's size over the side of the teacher's window."""
BOX_OFFSETS = ((0, 0.08), (-0.25, 0.08), (0.25, 0.08))
"""Right and down from the window's center, in face sizes."""
MIN_CONFIDENCE = 0.8
MAX_MIRROR_ERROR, MAX_MIRROR_AXIS_DISTANCE = 0.09, 0.17
"""Between the fits of an image and of its mirror image: in face radii, and about in radians."""
MIN_YAW_DEGREES, MIN_PITCH_DEGREES = 42, 28
"""A face is kept if either angle is at least this. The teacher has labelled enough of the rest."""
MAX_NOMINAL_YAW_ERROR_DEGREES = 28
_AXES = slice(layout.HEAD_X_AXIS, layout.ANCHOR)


def _fit_best(fitter: FastFitter, image: np.ndarray, window: tuple, workspace: Pinned) -> Fit:
    (x, y, side), kernel_image = window, as_kernel_image(image)
    size = BOX_SIZE_FRACTION * side
    boxes = (Box(x + right * size, y + down * size, size) for right, down in BOX_OFFSETS)
    fits = (fitter.fit_box(kernel_image, box, workspace) for box in boxes)
    fit = max(fits, key=lambda each: each.attributes[layout.VALIDITY])
    fit = fitter.track_shape(kernel_image, fit.shape, workspace)
    return fitter.refine_fit(kernel_image, fit, workspace)


def label_with_student(
    fitter: FastFitter, image: np.ndarray, row: TrainingImage, workspace: Pinned
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the shape and the target attributes, if the fits agree and the pose is steep."""
    width, (x, y, side) = image.shape[1], row.window
    fit = _fit_best(fitter, image, row.window, workspace)
    if fit.confidence < MIN_CONFIDENCE:
        return None
    flipped = _fit_best(fitter, cv2.flip(image, 1), (width - 1 - x, y, side), workspace)
    shape = mirror_shape(flipped.shape, IBUG_68.mirror, width)
    attributes = layout.mirror_attributes(flipped.attributes, IBUG_68.mirror, width)
    if (
        compute_relative_error(shape, fit.shape) > MAX_MIRROR_ERROR
        or np.linalg.norm((attributes - fit.attributes)[_AXES]) > MAX_MIRROR_AXIS_DISTANCE
    ):
        return None
    attributes = (attributes + fit.attributes) / 2
    attributes[layout.MOUTH_VISIBILITY :] = expit(attributes[layout.MOUTH_VISIBILITY :])
    axes = attributes[_AXES].reshape(2, 3)
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    yaw, pitch, _ = layout.compute_head_angles(attributes)
    is_steep = abs(yaw) >= MIN_YAW_DEGREES or abs(pitch) >= MIN_PITCH_DEGREES
    yaw_error = abs(yaw - row.nominal_angles[0]) if row.nominal_angles else 0
    if not is_steep or yaw_error > MAX_NOMINAL_YAW_ERROR_DEGREES:
        return None
    return (shape + fit.shape) / 2, attributes


def label_steep_faces(
    data: FreeData, labels_directory: Path, fitter: FastFitter
) -> Iterator[SelfLabelledFace]:
    workspace = create_workspace()
    for source in IMAGE_SOURCES:
        directory, is_fairface = data.get_directory(source), source == "fairface_images"
        labels = read_source_labels(labels_directory, source)
        for row, label in zip(list_training_images(data, source), labels, strict=True):
            if not get_label_weight(label):
                image = read_gray_image(directory / row.name)
                if targets := label_with_student(fitter, image, row, workspace):
                    yield SelfLabelledFace(encode_image(image, is_fairface), *targets, is_fairface)

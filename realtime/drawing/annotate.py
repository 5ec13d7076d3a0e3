"""The public image helpers: `draw_faces` and `align_face`."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Literal

import cv2
import numpy as np

from realtime.drawing.canvas import Canvas
from realtime.drawing.face_graphics import FaceGraphics
from realtime.drawing.face_labels import draw_face_labels
from realtime.errors import InputError
from realtime.geometry.landmark_scheme import KNOWN_SCHEMES
from realtime.results import Face

MAX_CROP_SIZE_PIXELS = 8192
CROP_SCALE = 1.6
"""The side of an aligned crop, in sides of the landmarks' upright bounding square."""
CROP_UPWARD_SHIFT = 0.12
"""In the same unit. The landmarks end at the brows, and the crop should include the forehead."""
_PROFILE_EYE_SPAN, _FRONTAL_EYE_SPAN = 0.3, 0.55
"""Distances between the outer eye corners, in distances from the eyes to the chin."""


def draw_faces(
    image: np.ndarray,
    faces: Sequence[Face],
    *,
    labels: bool = True,
    color_order: Literal["bgr", "rgb"] = "bgr",
    mirrored: bool = False,
) -> np.ndarray:
    """Return a copy of the uint8 `image` with `faces` drawn on it.

    The copy has the input's channels, or three for a grayscale input. `labels=False` draws no
    text. Pass `mirrored=True` if the faces were found with it.
    """
    image = _check_image(image)
    if color_order not in ("bgr", "rgb"):
        raise InputError(f"color_order must be 'bgr' or 'rgb', got {color_order!r}")
    if image.ndim == 2 or image.shape[2] == 1:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    channels = [*((2, 1, 0) if color_order == "rgb" else (0, 1, 2)), *range(3, image.shape[2])]
    canvas = Canvas(image.take(channels, axis=2) if color_order == "rgb" else image.copy())
    for face in faces:
        _get_graphics(len(face.landmarks), mirrored).draw(canvas, face)
    if labels:
        draw_face_labels(canvas, faces)
    return canvas.image.take(channels, axis=2) if color_order == "rgb" else canvas.image


def align_face(image: np.ndarray, face: Face, size: int = 224) -> np.ndarray:
    """Return an upright `size` × `size` crop of `face`, with the channels of the uint8 `image`.

    What lies outside the image is black. A face whose landmarks follow neither the 68-point nor
    the 58-point scheme is cropped without rotation.
    """
    image = _check_image(image)
    if not isinstance(size, int | np.integer) or not 1 <= size <= MAX_CROP_SIZE_PIXELS:
        raise InputError(
            f"size must be an integer between 1 and {MAX_CROP_SIZE_PIXELS}, got {size!r}"
        )
    landmarks = np.asarray(face.landmarks, float)
    angle = _compute_tilt_radians(landmarks)
    rotation = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    upright = landmarks @ rotation.T
    face_size = max(1.0, np.ptp(upright, axis=0).max())
    center = (upright.min(axis=0) + upright.max(axis=0)) / 2 - (0, CROP_UPWARD_SHIFT * face_size)
    # warpAffine aliases when it shrinks, so a large face is warped at its own size and reduced.
    warp_size = max(size, min(math.ceil(CROP_SCALE * face_size), MAX_CROP_SIZE_PIXELS))
    scale = warp_size / (CROP_SCALE * face_size)
    matrix = np.column_stack([scale * rotation, (warp_size - 1) / 2 - scale * center])
    crop = cv2.warpAffine(image, matrix, (warp_size, warp_size), flags=cv2.INTER_CUBIC)
    crop = cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA)
    return crop.reshape(size, size, *image.shape[2:])


def _compute_tilt_radians(landmarks: np.ndarray) -> float:
    """Return the clockwise angle of the eye line, or in profile that of the eye-to-chin line."""
    scheme = KNOWN_SCHEMES.get(len(landmarks))
    if scheme is None:
        return 0.0
    points = landmarks @ np.array([1, 1j])
    first_corner, second_corner = points[scheme.eye_corners]
    across = second_corner - first_corner
    down = points[scheme.jaw[len(scheme.jaw) // 2]] - (first_corner + second_corner) / 2
    eye_span = abs(across) / max(abs(down), 1e-9)
    weight = np.interp(eye_span, [_PROFILE_EYE_SPAN, _FRONTAL_EYE_SPAN], [0, 1])
    return float(np.angle(weight * across - (1 - weight) * 1j * down))


@cache
def _get_graphics(point_count: int, mirrored: bool) -> FaceGraphics:
    scheme = KNOWN_SCHEMES.get(point_count)
    return FaceGraphics(point_count, scheme.contours if scheme else (), mirrored)


def _check_image(image: np.ndarray) -> np.ndarray:
    image = np.asarray(image)
    has_valid_shape = image.size and image.ndim > 1 and image.shape[2:] in ((), (1,), (3,), (4,))
    if image.dtype != np.uint8 or not has_valid_shape:
        raise InputError(
            "image must be a uint8 array with 1, 3 or 4 channels, "
            f"got {image.dtype} with shape {image.shape}"
        )
    return image

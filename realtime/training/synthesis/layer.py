"""A face-aligned coordinate system, and a transparent layer to draw on in such a system."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from realtime.training.synthesis.textures import quantize_image

_SUBPIXEL_BITS = 4
_MAX_PIXELS_PER_UNIT = 96
_EYE_CORNER_SPAN_UNITS = 0.8
_EAR_DEPTH_UNITS = 0.7
_SKIN_LANDMARK_PAIRS = np.array([[29, 2], [29, 14], [30, 41], [30, 46], [31, 3], [35, 13]])


class FaceFrame(NamedTuple):
    """Coordinates with the origin at landmark 27, y toward the chin and the chin near (0, 1)."""

    matrix: np.ndarray
    """2x3 similarity from face units to image pixels."""
    points: np.ndarray
    """The 68 landmarks in face units."""
    yaw_sine: float
    """Approximate; positive when the nose points toward +x."""
    yaw_cosine: float


def compute_face_frame(shape: np.ndarray) -> FaceFrame:
    """Derive the frame from 68 iBUG landmarks in pixels, at any roll and yaw."""
    midline, eye_line = shape[8] - shape[27], shape[45] - shape[36]
    angle = np.arctan2(eye_line[1] - midline[0], eye_line[0] + midline[1])
    unit = max(np.hypot(*midline), np.hypot(*eye_line) / _EYE_CORNER_SPAN_UNITS, 1.0)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    points = (shape - shape[27]) @ rotation / unit
    yaw = np.arctan2(
        -(points[0, 0] + points[16, 0]) / 2 / _EAR_DEPTH_UNITS,
        max(points[45, 0] - points[36, 0], 0) / _EYE_CORNER_SPAN_UNITS,
    )
    matrix = np.column_stack([rotation * unit, shape[27]])
    return FaceFrame(matrix, points, float(np.sin(yaw)), float(np.cos(yaw)))


def measure_skin_level(image: np.ndarray, shape: np.ndarray) -> float:
    """Return the median gray level of six points on the cheeks."""
    points = shape[_SKIN_LANDMARK_PAIRS].mean(axis=1)
    columns, rows = np.clip(points, 0, np.array(image.shape[::-1]) - 1).astype(int).T
    return float(np.sort(image[rows, columns])[2:4].mean())


def sample_ellipse(center: ArrayLike, radii: ArrayLike, exponent: float = 2) -> np.ndarray:
    """Return 24 points on a superellipse: a larger `exponent` gives squarer corners."""
    angles = np.arange(24) * (np.pi / 12)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.sign(circle) * np.abs(circle) ** (2 / exponent) * radii + center


def sample_curve(start: ArrayLike, control: ArrayLike, end: ArrayLike) -> np.ndarray:
    """Return 9 points on a quadratic Bezier curve."""
    t = np.arange(9)[:, None] / 8
    return np.hstack([(1 - t) ** 2, 2 * t * (1 - t), t**2]) @ np.array([start, control, end])


class Layer:
    """Premultiplied gray levels and opacity over the rectangle from `low` to `high`, in units."""

    def __init__(self, low: ArrayLike, high: ArrayLike, pixels_per_unit: float) -> None:
        self.low, self.scale = np.asarray(low, float), float(pixels_per_unit)
        width, height = ((np.asarray(high) - self.low) * self.scale).astype(int) + 2
        self.size = (int(height), int(width))
        self.color: np.ndarray = np.zeros(self.size, np.float32)
        self.alpha: np.ndarray = np.zeros(self.size, np.float32)
        self.x = (np.arange(width) / self.scale + self.low[0]).astype(np.float32)
        self.y = (np.arange(height) / self.scale + self.low[1]).astype(np.float32)[:, None]

    @classmethod
    def enclose(cls, points: np.ndarray, frame: FaceFrame, margin: float = 0.12) -> "Layer":
        """Create a layer around `points` at the resolution of the frame's image."""
        scale = np.clip(np.hypot(*frame.matrix[:, 0]), 24, _MAX_PIXELS_PER_UNIT)
        return cls(points.min(axis=0) - margin, points.max(axis=0) + margin, scale)

    def _to_fixed_point(self, points: ArrayLike) -> np.ndarray:
        return ((np.asarray(points) - self.low) * (self.scale * 2**_SUBPIXEL_BITS)).astype(np.int32)

    def fill_polygons(self, *polygons: ArrayLike) -> np.ndarray:
        """Return the antialiased union of `polygons` as a float32 mask."""
        mask = np.zeros(self.size, np.uint8)
        for polygon in polygons:
            cv2.fillPoly(mask, [self._to_fixed_point(polygon)], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
        return mask * np.float32(1 / 255)

    def stroke_lines(self, lines: list | np.ndarray, width: float) -> np.ndarray:
        """Return polylines of `width` units as a float32 mask. Subpixel widths are translucent."""
        mask, pixels = np.zeros(self.size, np.uint8), width * self.scale
        paths = [self._to_fixed_point(line) for line in lines]
        thickness = max(1, int(pixels))
        cv2.polylines(mask, paths, False, (255,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        return mask * np.float32(min(pixels, 1) / 255)

    def blur(self, values: np.ndarray, width: float) -> np.ndarray:
        """Apply a box filter of `width` units twice."""
        kernel = (int(width * self.scale) | 1,) * 2
        return cv2.blur(cv2.blur(values, kernel), kernel)

    def paint(self, mask: np.ndarray, level: float | np.ndarray) -> None:
        """Blend the gray `level` over the layer with the opacity `mask`."""
        self.color += mask * (level - self.color)
        self.alpha += mask * (1 - self.alpha)

    def cast_shadow(self, strength: float, width: float) -> None:
        """Darken the background around and below what has been painted."""
        shadow = np.roll(self.blur(self.alpha, width), int(0.4 * width * self.scale), axis=0)
        self.alpha += strength * shadow * (1 - self.alpha)

    def composite(
        self, image: np.ndarray, matrix: np.ndarray, coverage: np.ndarray, gain: float = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Blend the layer, times `gain`, over a copy of `image`; `matrix` maps units to pixels.

        Return that copy and the layer-sized mask `coverage` as a uint8 map of the image's size.
        """
        affine = np.column_stack([matrix[:, :2] / self.scale, matrix @ [*self.low, 1]])
        height, width = self.size
        corners = affine @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
        left, top = np.maximum(corners.min(axis=1), 0).astype(int)
        right, bottom = np.minimum(corners.max(axis=1) + 1, image.shape[::-1]).astype(int)
        result, image_coverage = image.copy(), np.zeros_like(image)
        if left < right and top < bottom:
            affine[:, 2] -= left, top
            color, alpha, hidden = (
                cv2.warpAffine(plane, affine, (int(right - left), int(bottom - top)))
                for plane in (self.color, self.alpha, coverage)
            )
            region = np.s_[top:bottom, left:right]
            result[region] = quantize_image(gain * color + (1 - alpha) * image[region])
            image_coverage[region] = cv2.convertScaleAbs(hidden, alpha=255)
        return result, image_coverage

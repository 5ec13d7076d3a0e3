"""A training sample: an image with its landmarks, and geometric transforms of both."""

from typing import NamedTuple

import cv2
import numpy as np

from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.shape_model import compute_radius, mirror_shape


class Sample(NamedTuple):
    image: np.ndarray
    """(height, width) uint8, grayscale."""
    shape: np.ndarray
    """(points, 2) float32, in pixels of `image`."""
    label_weight: float = 1.0
    """Below 1 for imprecise landmarks, which the fine stages sample less often."""


def transform_sample(sample: Sample, matrix: np.ndarray, size: tuple[int, int]) -> Sample:
    """Apply the 2×3 affine `matrix` to the image and shape. `size` is the new (width, height)."""
    image = cv2.warpAffine(sample.image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    shape = sample.shape @ matrix[:, :2].T + matrix[:, 2]
    return sample._replace(image=image, shape=shape.astype(np.float32))


def resize_sample(sample: Sample, scale: float) -> Sample:
    old_size = np.array(sample.image.shape[::-1])
    new_size = np.maximum(np.rint(old_size * scale), 1).astype(int)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    image = cv2.resize(sample.image, new_size.tolist(), interpolation=interpolation)
    shape = (sample.shape + 0.5) * new_size / old_size - 0.5
    return sample._replace(image=image, shape=shape.astype(np.float32))


def crop_sample(sample: Sample, extent: float = 3.0, max_radius: float = 64) -> Sample:
    """Crop to `extent` face radii around the center, and downscale to `max_radius` pixels."""
    center, radius = sample.shape.mean(axis=0), float(compute_radius(sample.shape))
    max_index = np.array(sample.image.shape[::-1]) - 1
    left, top = np.clip(center - extent * radius, 0, max_index).astype(int)
    right, bottom = np.clip(center + extent * radius, 0, max_index).astype(int) + 1
    image = sample.image[top:bottom, left:right].copy()
    crop = sample._replace(image=image, shape=(sample.shape - [left, top]).astype(np.float32))
    return resize_sample(crop, max_radius / radius) if radius > max_radius else crop


def mirror_sample(sample: Sample, scheme: LandmarkScheme) -> Sample:
    shape = mirror_shape(sample.shape, scheme.mirror, sample.image.shape[1])
    return sample._replace(image=cv2.flip(sample.image, 1), shape=shape)

"""Random transforms of a sample that keep its landmarks correct."""

from collections.abc import Sequence

import cv2
import numpy as np

from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.shape_model import compute_radius
from realtime.training.datasets.sample import Sample, mirror_sample, resize_sample
from realtime.training.synthesis.camera_effects import apply_camera_effects
from realtime.training.synthesis.textures import sample_smooth_field

__all__ = [
    "add_occlusion",
    "apply_camera_effects",
    "augment_cleanly",
    "augment_sample",
    "build_augmented_pool",
    "deform_face",
]

CLEAN_DEFORMATION = 1.2
CROP_EXTENT_RADII = 2.5
"""Half the side of an augmented image, in face radii. No cascade stage samples beyond it."""


def deform_face(sample: Sample, rng: np.random.Generator, amount: float = 1) -> Sample:
    """Apply a random affine and smooth non-rigid warp scaled by `amount`, and crop to the face."""
    radius, center = float(compute_radius(sample.shape)), sample.shape.mean(axis=0)
    side = int(2 * CROP_EXTENT_RADII * radius) + 1
    linear = np.eye(2) + rng.normal(0, amount, (2, 2)) * [[0.05, 0.025], [0.025, 0.05]]
    amplitude = float(amount * rng.uniform(0, 0.075) * radius)
    displacements = [sample_smooth_field(rng, (side, side)) * amplitude for _ in range(2)]
    coordinates = np.arange(side, dtype=np.float32) - side / 2
    source_maps = [
        field + (float(a) * coordinates + float(c)) + (float(b) * coordinates)[:, None]
        for field, (a, b), c in zip(displacements, linear, center, strict=True)
    ]
    image = cv2.remap(sample.image, *source_maps, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    inverse, offsets = np.linalg.inv(linear).T, np.zeros_like(sample.shape)
    for _ in range(4):  # invert the backward map by fixed-point iteration
        shape = (sample.shape - center - offsets) @ inverse + side / 2
        columns, rows = np.clip(np.rint(shape), 0, side - 1).astype(int).T
        offsets = np.column_stack([field[rows, columns] for field in displacements])
    return sample._replace(image=image, shape=shape.astype(np.float32))


def add_occlusion(
    image: np.ndarray,
    center: np.ndarray,
    radius: float,
    occluder_texture: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fill an ellipse or rectangle of about `radius` pixels with a patch of `occluder_texture`."""
    mask = np.zeros_like(image)
    axes = radius * np.array([rng.uniform(0.3, 1), rng.uniform(1, 2)])
    box = (center.tolist(), (2 * axes).tolist(), rng.uniform(0, 180))
    if rng.random() < 0.6:
        cv2.ellipse(mask, box, (255,), -1)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), (255,))
    height, width = (max(2, int(side * rng.uniform(0.15, 0.5))) for side in occluder_texture.shape)
    top, left = rng.integers(np.maximum(np.subtract(occluder_texture.shape, (height, width)), 1))
    patch = cv2.resize(occluder_texture[top : top + height, left : left + width], image.shape[::-1])
    return np.where(mask > 0, patch, image)


def _mirror_randomly(sample: Sample, scheme: LandmarkScheme, rng: np.random.Generator) -> Sample:
    return mirror_sample(sample, scheme) if len(scheme.mirror) and rng.random() < 0.5 else sample


def augment_cleanly(sample: Sample, scheme: LandmarkScheme, rng: np.random.Generator) -> Sample:
    """Return a random variant of `sample` that has lost no detail."""
    sample = deform_face(_mirror_randomly(sample, scheme, rng), rng, CLEAN_DEFORMATION)
    curve = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.2)
    return sample._replace(image=cv2.LUT(sample.image, curve.round().astype(np.uint8)))


def augment_sample(
    sample: Sample,
    scheme: LandmarkScheme,
    occluder_samples: Sequence[Sample],
    rng: np.random.Generator,
) -> Sample:
    """Return a random variant of `sample`. `occluder_samples` supply the textures of occlusions."""
    sample = _mirror_randomly(sample, scheme, rng)
    radius = float(compute_radius(sample.shape))
    if rng.random() < 0.35:
        sample = resize_sample(sample, min(1, rng.uniform(12, 44) / radius))
    sample = deform_face(sample, rng)
    image, shape, radius = sample.image, sample.shape, float(compute_radius(sample.shape))
    if rng.random() < 0.3:
        center = shape.mean(axis=0) + rng.normal(0, 0.9 * radius, 2)
        texture = occluder_samples[int(rng.integers(len(occluder_samples)))].image
        image = add_occlusion(image, center, rng.uniform(0.2, 0.6) * radius, texture, rng)
    image = apply_camera_effects(image, radius, rng)
    if rng.random() < 0.1:  # partly outside the frame
        margin = int((CROP_EXTENT_RADII - rng.uniform(0.05, 1.4)) * radius)
        cropped_edge = rng.integers(4)
        left, top, right, bottom = (margin * (cropped_edge == edge) for edge in range(4))
        image = image[top : len(image) - bottom, left : len(image) - right].copy()
        shape = shape - np.array([left, top], np.float32)
    return sample._replace(image=image, shape=shape)


def build_augmented_pool(
    samples: Sequence[Sample], scheme: LandmarkScheme, count: int, rng: np.random.Generator
) -> list[Sample]:
    """Return `count` augmented samples, cycling through `samples` in order."""
    return [augment_sample(samples[i % len(samples)], scheme, samples, rng) for i in range(count)]

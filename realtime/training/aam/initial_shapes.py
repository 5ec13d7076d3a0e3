"""Known displacements: the initial shapes from which a stage learns to find the ground truth."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from realtime.geometry.oriented_boxes import (
    compute_oriented_boxes,
    normalize_to_boxes,
    place_in_boxes,
)
from realtime.geometry.shape_model import ShapeModel, compute_procrustes_mean, compute_radius

InitialShapeSampler = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""From ground-truth shapes (count, point_count, 2) to as many initial shapes."""

MAX_DISPLACEMENT_FACTOR, MAX_BOX_DISPLACEMENT_FACTOR = 4, 2.5


def as_complex(shapes: np.ndarray) -> np.ndarray:
    return shapes[..., 0] + 1j * shapes[..., 1]


def as_points(shapes: np.ndarray) -> np.ndarray:
    return np.stack([shapes.real, shapes.imag], axis=-1).astype(np.float32)


class Displacement(NamedTuple):
    """Standard deviations of an initial shape's errors. A log-normal factor scales them all."""

    shift: float
    """Face radii along each axis."""
    scale: float
    """Of the scale's logarithm."""
    angle: float
    """Radians."""
    deform: float
    """Standard deviations of the first shape mode. Minor modes keep less of their true value, and
    the smallest are drawn anew: a stage that could rely on them would drift."""
    tail: float = 0.5
    """The standard deviation of the factor's logarithm."""


def create_displacement_sampler(
    model: ShapeModel, displacement: Displacement
) -> InitialShapeSampler:
    """Displace the ground truth's pose, and its parameters in `model`."""
    mean, modes = as_complex(model.mean), as_complex(model.modes.reshape(-1, *model.mean.shape))

    def sample_shapes(ground_truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        points, count = as_complex(ground_truth), len(ground_truth)
        centers = points.mean(axis=1)[:, None]
        scale_rotations = points @ mean.conj()[:, None] / len(mean)
        parameters = ((points / scale_rotations) @ modes.conj().T).real
        factor = rng.lognormal(0, displacement.tail, (count, 1)).clip(max=MAX_DISPLACEMENT_FACTOR)
        noise_weights = (
            factor * displacement.deform * np.sqrt(model.deviations[0] / model.deviations)
        )
        noise_weights = np.minimum(noise_weights, 1)
        noise = rng.standard_normal(parameters.shape) * model.deviations
        aligned = (
            mean + (parameters * np.sqrt(1 - noise_weights**2) + noise_weights * noise) @ modes
        )
        x, y, scale, angle = rng.standard_normal((4, count, 1)) * factor
        aligned = aligned * np.exp(scale * displacement.scale + 1j * angle * displacement.angle)
        return as_points((aligned + (x + 1j * y) * displacement.shift) * scale_rotations + centers)

    return sample_shapes


def compute_mean_box_shape(shapes: np.ndarray) -> np.ndarray:
    """Return the mean shape in an upright box of side 1 about the origin."""
    boxes = compute_oriented_boxes(shapes, compute_procrustes_mean(shapes))
    return normalize_to_boxes(shapes, boxes).mean(axis=0)


def create_box_sampler(shapes: np.ndarray, displacement: Displacement) -> InitialShapeSampler:
    """Place the mean of `shapes` in the ground truth's box, displaced as a detector's would be."""
    mean, box_shape = compute_procrustes_mean(shapes), compute_mean_box_shape(shapes)

    def sample_shapes(ground_truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        boxes = compute_oriented_boxes(ground_truth, mean)
        factor = rng.lognormal(0, displacement.tail, (len(boxes), 1))
        noise = rng.standard_normal(boxes.shape) * factor.clip(max=MAX_BOX_DISPLACEMENT_FACTOR)
        boxes[:, :2] += (
            noise[:, :2] * displacement.shift * compute_radius(box_shape) * boxes[:, 2:3]
        )
        boxes[:, 2] *= np.exp(noise[:, 2] * displacement.scale)
        boxes[:, 3] += np.degrees(noise[:, 3] * displacement.angle)
        return place_in_boxes(box_shape, boxes)

    return sample_shapes

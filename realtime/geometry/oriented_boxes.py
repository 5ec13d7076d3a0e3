"""Conversions between shapes and oriented boxes.

An oriented box is (x, y, size, roll): the square around the landmarks in the face's own upright
frame. `roll` is in degrees, and positive anticlockwise in the image. A unit shape is a shape in
the coordinates of its box: upright, within a square of side 1 about the origin.
"""

import numpy as np


def _rotate_points(points: np.ndarray, roll_degrees: np.ndarray) -> np.ndarray:
    """Rotate `points` (..., point_count, 2) anticlockwise by `roll_degrees` (...)."""
    roll = np.radians(roll_degrees)[..., None]
    cosine, sine, x, y = np.cos(roll), np.sin(roll), points[..., 0], points[..., 1]
    return np.stack([cosine * x + sine * y, cosine * y - sine * x], axis=-1)


def compute_oriented_boxes(shapes: np.ndarray, mean_shape: np.ndarray) -> np.ndarray:
    """Return the boxes (..., 4) of `shapes` (..., point_count, 2).

    The roll is that of the least-squares similarity from the upright `mean_shape`. Unlike the line
    through the eyes, it remains defined in profile, where the vertical extent determines it.
    """
    products = shapes.swapaxes(-1, -2) @ (mean_shape - mean_shape.mean(axis=0))
    sine = products[..., 0, 1] - products[..., 1, 0]
    roll = np.degrees(np.arctan2(sine, products[..., 0, 0] + products[..., 1, 1]))
    upright = _rotate_points(shapes, -roll)
    low, high = upright.min(axis=-2), upright.max(axis=-2)
    center = _rotate_points((low + high)[..., None, :] / 2, roll)[..., 0, :]
    return np.stack([center[..., 0], center[..., 1], (high - low).max(axis=-1), roll], axis=-1)


def normalize_to_boxes(shapes: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return the float32 unit shapes of `shapes` (..., point_count, 2) in `boxes` (..., 4)."""
    upright = _rotate_points(shapes - boxes[..., None, :2], -boxes[..., 3])
    return (upright / boxes[..., None, 2:3]).astype(np.float32)


def place_in_boxes(unit_shapes: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return float32 shapes in pixels: the inverse of `normalize_to_boxes`."""
    rotated = _rotate_points(unit_shapes, boxes[..., 3])
    return (rotated * boxes[..., None, 2:3] + boxes[..., None, :2]).astype(np.float32)

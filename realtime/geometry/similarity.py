"""2D similarity transforms of shapes.

A shape is (point_count, 2) float32. A similarity, or pose, is (a, b, x, y): it multiplies a point
by the complex number a + ib and then translates it by (x, y).
"""

import numpy as np

from realtime.kernels.jit import leaf_kernel

Similarity = tuple[float, float, float, float]


@leaf_kernel
def estimate_similarity(mean: np.ndarray, shape: np.ndarray) -> Similarity:
    """Return the least-squares similarity from the normalized shape `mean` to `shape`."""
    a = b = x = y = 0.0
    for i in range(len(mean)):
        a += mean[i, 0] * shape[i, 0] + mean[i, 1] * shape[i, 1]
        b += mean[i, 0] * shape[i, 1] - mean[i, 1] * shape[i, 0]
        x += shape[i, 0]
        y += shape[i, 1]
    return a / len(mean), b / len(mean), x / len(mean), y / len(mean)


@leaf_kernel
def invert_similarity(pose: Similarity) -> Similarity:
    a, b, x, y = pose
    a, b = a / (a * a + b * b), -b / (a * a + b * b)
    return a, b, b * y - a * x, -b * x - a * y


@leaf_kernel
def compose_similarities(first: Similarity, second: Similarity) -> Similarity:
    """Return the similarity that applies `first` and then `second`."""
    a, b, x, y = second
    p, q, u, v = first
    return a * p - b * q, b * p + a * q, a * u - b * v + x, b * u + a * v + y


@leaf_kernel
def apply_similarity(pose: Similarity, shape: np.ndarray, out: np.ndarray) -> None:
    """Write the transformed `shape` to `out`, which may be `shape` itself."""
    a, b, x, y = pose
    for i in range(len(shape)):
        u, v = shape[i, 0], shape[i, 1]
        out[i, 0] = a * u - b * v + x
        out[i, 1] = b * u + a * v + y


def transform_shape(pose: Similarity, shape: np.ndarray) -> np.ndarray:
    out = np.empty_like(shape)
    apply_similarity(pose, shape, out)
    return out


def align_shape(mean: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, Similarity]:
    """Return `shape` aligned to the normalized shape `mean`, and the pose that was removed."""
    pose = estimate_similarity(mean, shape)
    return transform_shape(invert_similarity(pose), shape), pose

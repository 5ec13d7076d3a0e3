"""The shape model: Procrustes analysis, then PCA (Wu et al., section II.1)."""

from typing import NamedTuple

import numpy as np

from realtime.kernels.jit import leaf_kernel


class ShapeModel(NamedTuple):
    mean: np.ndarray
    """(point_count, 2), normalized: centered, with a radius of 1."""
    modes: np.ndarray
    """(mode_count, 2 * point_count), orthonormal, and orthogonal to every change of pose."""
    deviations: np.ndarray
    """The standard deviation of the training shapes along each mode."""


def compute_radius(shapes: np.ndarray) -> np.ndarray:
    """Return the root mean square distance of each shape's points from their centroid."""
    return np.sqrt(shapes.var(axis=-2).sum(axis=-1))


def compute_mean_distance(shape: np.ndarray, ground_truth: np.ndarray) -> float:
    """Return the mean Euclidean distance between corresponding points."""
    return float(np.linalg.norm(shape - ground_truth, axis=-1).mean())


def compute_relative_error(shape: np.ndarray, ground_truth: np.ndarray) -> float:
    """Return the mean distance between corresponding points, in radii of `ground_truth`."""
    return compute_mean_distance(shape, ground_truth) / float(compute_radius(ground_truth))


def normalize_shapes(shapes: np.ndarray) -> np.ndarray:
    """Center `shapes` (..., point_count, 2), and scale each to a radius of 1."""
    centered = shapes - shapes.mean(axis=-2, keepdims=True)
    return centered / compute_radius(shapes)[..., None, None]


def align_procrustes(shapes: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Normalize `shapes` (..., point_count, 2) and rotate them onto `target` (Wu's table 1)."""
    shapes = normalize_shapes(shapes)
    left, _, right = np.linalg.svd(shapes.swapaxes(-1, -2) @ normalize_shapes(target))
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]  # excludes reflections
    return shapes @ left @ right


def compute_procrustes_mean(shapes: np.ndarray, max_iterations: int = 50) -> np.ndarray:
    """Return the generalized Procrustes mean of `shapes` (count, point_count, 2)."""
    # Starting from the unaligned mean keeps the orientation of the majority of the shapes.
    mean = normalize_shapes(normalize_shapes(shapes).mean(axis=0))
    for _ in range(max_iterations):
        previous, mean = mean, normalize_shapes(align_procrustes(shapes, mean).mean(axis=0))
        if np.abs(mean - previous).max() < 1e-7:
            break
    return mean


def compute_principal_components(
    rows: np.ndarray, components: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the modes of `rows` about their mean, and the standard deviation along each.

    `components` is a number of modes or, below 1, the fraction of the variance to explain.
    """
    from sklearn.decomposition import PCA

    if components == 0:
        return np.zeros((0, rows.shape[1]), np.float32), np.zeros(0, np.float32)
    if components >= 1:
        components = min(int(components), len(rows) - 1, rows.shape[1])
    pca = PCA(components, random_state=0).fit(rows)
    modes = np.ascontiguousarray(pca.components_, np.float32)
    return modes, np.sqrt(pca.explained_variance_).astype(np.float32)


def learn_shape_model(shapes: np.ndarray, components: float) -> ShapeModel:
    """Wu's equations 2 to 4. `components` is as in `compute_principal_components`."""
    shapes = shapes.astype(np.float64)
    mean = compute_procrustes_mean(shapes)
    aligned = align_procrustes(shapes, mean)
    # Scale onto the mean's tangent plane, where pose and modes are independent.
    aligned /= (aligned * mean).sum(axis=2).mean(axis=1)[:, None, None]
    components = min(components, mean.size - 4)  # the pose has four degrees of freedom
    modes, deviations = compute_principal_components(aligned.reshape(len(shapes), -1), components)
    return ShapeModel(np.ascontiguousarray(mean, np.float32), modes, deviations)


@leaf_kernel
def project_shape(modes: np.ndarray, aligned: np.ndarray, parameters: np.ndarray) -> None:
    """Write the `parameters` of an aligned shape. The mean is orthogonal to `modes`."""
    for k in range(len(modes)):
        parameter = np.float32(0)
        for i in range(2 * len(aligned)):
            parameter += modes[k, i] * aligned.flat[i]
        parameters[k] = parameter


@leaf_kernel
def synthesize_shape(
    mean: np.ndarray, modes: np.ndarray, parameters: np.ndarray, out: np.ndarray
) -> None:
    """Write the aligned shape with the given `parameters` to `out` (Wu's equation 4)."""
    for i in range(mean.size):
        out.flat[i] = mean.flat[i]
    for k in range(len(modes)):
        parameter = parameters[k]
        for i in range(mean.size):
            out.flat[i] += parameter * modes[k, i]


def mirror_shape(shape: np.ndarray, mirror: np.ndarray, width: int) -> np.ndarray:
    """Return `shape` in a horizontally flipped image. `mirror` is `LandmarkScheme.mirror`."""
    reflected = shape[mirror]
    reflected[:, 0] = width - 1 - reflected[:, 0]
    return reflected

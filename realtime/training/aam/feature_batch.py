"""Features for training, computed by the kernels that track."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.typed import List

from realtime.aam.features import FeatureExtractor, compute_features, get_feature_count
from realtime.aam.workspace import create_workspace
from realtime.kernels.jit import kernel
from realtime.kernels.pinning import Pinned
from realtime.kernels.sampling import as_kernel_image
from realtime.training.aam.initial_shapes import as_complex


class FeatureBatch(NamedTuple):
    features: np.ndarray
    """(count, feature_count) float32."""
    scale_rotations: np.ndarray
    """(count, 1) complex: the scale and rotation of each initial shape's pose."""
    projected_shapes: np.ndarray
    """(count, point_count) complex: each initial shape as the warp used it, in image pixels."""


@kernel
def _extract_features(
    extractor: FeatureExtractor,
    images: List,
    shapes: np.ndarray,
    pinned_workspace: Pinned,
    features: np.ndarray,
    aligned: np.ndarray,
    poses: np.ndarray,
) -> None:
    workspace = pinned_workspace.value
    for i, image in enumerate(images):
        pose = compute_features(extractor, image, shapes[i], workspace)
        poses[i, 0], poses[i, 1], poses[i, 2], poses[i, 3] = pose
        for k in range(features.shape[1]):
            features[i, k] = workspace.features[k]
        for k in range(aligned.shape[1]):
            aligned[i, k, 0], aligned[i, k, 1] = workspace.aligned[k, 0], workspace.aligned[k, 1]


def extract_feature_batch(
    extractor: FeatureExtractor, images: Sequence[np.ndarray], initial_shapes: np.ndarray
) -> FeatureBatch:
    """Return the features of each image under its initial shape.

    It is thread-safe: each call has its own workspace, and releases the GIL for the whole batch.
    """
    shapes = np.ascontiguousarray(initial_shapes, np.float32)
    expected_shape = (len(images), *extractor.shape_model.mean.shape)
    if shapes.shape != expected_shape:
        raise ValueError(f"initial_shapes must have shape {expected_shape}, got {shapes.shape}")
    features = np.empty((len(shapes), get_feature_count(extractor)), np.float32)
    aligned, poses = np.empty_like(shapes), np.empty((len(shapes), 4))
    kernel_images = List([as_kernel_image(image) for image in images])
    _extract_features(
        extractor, kernel_images, shapes, create_workspace(), features, aligned, poses
    )
    scale_rotations, translations = as_complex(poses[:, None, :2]), as_complex(poses[:, None, 2:])
    projected_shapes = as_complex(aligned) * scale_rotations + translations
    return FeatureBatch(features, scale_rotations, projected_shapes)

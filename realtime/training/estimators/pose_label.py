"""The kNN label's training set: jaw features of fitted shapes, with their labels."""

from collections.abc import Sequence

import numpy as np

from realtime.estimators.pose_label import (
    FEATURE_COUNT,
    JAW_POINT_COUNT,
    Exemplars,
    compute_jaw_features,
)
from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.similarity import estimate_similarity

MAX_EXEMPLARS = 768
"""Every tracked frame is compared with all of them."""


def compute_wu_features(
    shapes: Sequence[np.ndarray], scheme: LandmarkScheme, mean_shape: np.ndarray
) -> np.ndarray:
    """Return (count, 24) features in the paper's order. `mean_shape` is the whole face's."""
    features = np.empty((len(shapes), 2 * (JAW_POINT_COUNT - 1)), np.float32)
    for shape, row in zip(shapes, features, strict=True):
        compute_jaw_features(shape, scheme.jaw, estimate_similarity(mean_shape, shape)[:2], row)
    return features


def build_exemplars(
    shapes: Sequence[np.ndarray],
    labels: Sequence[int],
    scheme: LandmarkScheme,
    mean_shape: np.ndarray,
) -> Exemplars:
    indices = np.random.default_rng(0).permutation(len(shapes))[:MAX_EXEMPLARS]
    features = compute_wu_features([shapes[index] for index in indices], scheme, mean_shape)
    return Exemplars(features[:, :FEATURE_COUNT].T.copy(), np.array(labels, np.int8)[indices])

"""A linear map from one landmark convention to another, such as 300-W's."""

from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import RidgeCV

from benchmarks.ground_truth import compute_face_size

RIDGE_PENALTIES = np.logspace(-3, 1, 5)


def fit_point_map(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Fit the (output points, input points) weights to `pairs` of a shape and its ground truth.

    The weights act on centered points and are shared by x and y, so the map commutes with any
    similarity. For equal point counts the ridge penalty shrinks them toward the identity.
    """
    inputs, targets = [], []
    for shape, ground_truth in pairs:
        center, size = shape.mean(axis=0), compute_face_size(shape)
        inputs.extend((shape - center).T / size)
        targets.extend((ground_truth - center).T / size)
    prior = np.eye(len(targets[0]), len(inputs[0])) * (len(targets[0]) == len(inputs[0]))
    features = np.array(inputs, float)
    regressor = RidgeCV(RIDGE_PENALTIES, fit_intercept=False)
    return prior + regressor.fit(features, targets - features @ prior.T).coef_


def apply_point_map(weights: np.ndarray, shape: np.ndarray) -> np.ndarray:
    center = shape.mean(axis=0)
    return weights @ (shape - center) + center

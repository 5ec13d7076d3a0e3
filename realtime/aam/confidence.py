"""The confidence model: the probability that the image under a shape is a well-fitted face."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from realtime.aam.features import FeatureExtractor, compute_features
from realtime.aam.workspace import Workspace
from realtime.kernels.jit import internal_kernel, kernel, leaf_kernel
from realtime.kernels.orientation_histograms import FEATURES_PER_POINT
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.quantized_network import Regressor, run_regressor


class AppearanceModel(NamedTuple):
    """A PCA model of the descriptors of well-fitted faces."""

    mean: np.ndarray
    projection: Regressor
    """From the features to their parameters along orthonormal modes."""
    residual_weight: float = 100.0
    """Scales the residual to the range of the other features."""


@internal_kernel
def add_residual_feature(appearance: AppearanceModel, workspace: Workspace) -> None:
    """Set the last of `workspace.features` to the descriptors' mean squared PCA residual."""
    features, outputs = workspace.features, workspace.outputs
    run_regressor(appearance.projection, features, workspace.levels, outputs)
    energy = np.float32(0)
    for i in range(len(appearance.mean)):
        energy += (features[i] - appearance.mean[i]) ** 2
    for k in range(appearance.projection.output_count):
        energy -= outputs[k] ** 2
    residual = float(energy) / len(appearance.mean)
    features[len(appearance.mean) + FEATURES_PER_POINT - 1] = appearance.residual_weight * residual


@internal_kernel
def compute_confidence_logit(
    appearance: AppearanceModel, regressor: Regressor, workspace: Workspace
) -> float:
    """Return the logit for the features that are in `workspace`."""
    add_residual_feature(appearance, workspace)
    run_regressor(regressor, workspace.features, workspace.levels, workspace.outputs)
    return workspace.outputs[0]


@leaf_kernel
def compute_sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


@leaf_kernel
def _compute_confidence(
    model: Pinned, image: np.ndarray, shape: np.ndarray, workspace: Pinned
) -> float:
    extractor, appearance, regressor = model.value
    compute_features(extractor, image, shape, workspace.value)
    return compute_sigmoid(compute_confidence_logit(appearance, regressor, workspace.value))


@kernel
def extract_confidence_features(
    model: Pinned, image: np.ndarray, shape: np.ndarray, workspace: Pinned
) -> np.ndarray:
    """Return the inputs of the confidence regressor. `model` is (extractor, appearance)."""
    extractor, appearance = model.value
    compute_features(extractor, image, shape, workspace.value)
    add_residual_feature(appearance, workspace.value)
    return workspace.value.features[: len(appearance.mean) + FEATURES_PER_POINT].copy()


@dataclass(frozen=True)
class ConfidenceModel:
    extractor: FeatureExtractor
    appearance: AppearanceModel
    regressor: Regressor
    """To the logit, from the extractor's features with the appearance residual as the last."""

    @cached_property
    def _pinned(self) -> Pinned:
        return pin_value((self.extractor, self.appearance, self.regressor))

    def compute_confidence(self, image: np.ndarray, shape: np.ndarray, workspace: Pinned) -> float:
        return _compute_confidence(self._pinned, image, shape, workspace)

"""One stage of the fast recipe: a feature extractor, and a regression on its features."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from realtime.aam.attributes import VALIDITY, transform_attributes
from realtime.aam.confidence import AppearanceModel, compute_confidence_logit, compute_sigmoid
from realtime.aam.features import FeatureExtractor, compute_features
from realtime.aam.fitter import REFIT_CONFIDENCE
from realtime.aam.workspace import Workspace
from realtime.geometry.similarity import apply_similarity
from realtime.kernels.jit import internal_kernel, leaf_kernel
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.quantized_network import Regressor, run_regressor

MAX_RELIABLE_DISPLACEMENT = 0.16
"""Face radii. If a stage moves the points further, the face may be outside its capture range."""


class StageModel(NamedTuple):
    """All that `apply_stage` reads."""

    extractor: FeatureExtractor
    regressor: Regressor
    confidence: tuple[AppearanceModel, Regressor] | None
    """None if the confidence is among the attributes."""
    confidence_extractor: FeatureExtractor | None
    """None if the confidence reuses the stage's features."""
    converged_displacement: float
    """Face radii. If the stage moves the points further, it is applied a second time."""


@internal_kernel
def _compute_logit(
    confidence: tuple[AppearanceModel, Regressor] | None,
    extractor: FeatureExtractor | None,
    image: np.ndarray,
    shape: np.ndarray,
    workspace: Workspace,
    attributes: np.ndarray,
) -> float:
    """Numba prunes a branch on None only if the value is an argument."""
    if extractor is not None:
        compute_features(extractor, image, shape, workspace)
    if confidence is not None:
        return compute_confidence_logit(confidence[0], confidence[1], workspace)
    return attributes[VALIDITY] if len(attributes) else np.nan


@internal_kernel
def _correct_shape(
    extractor: FeatureExtractor,
    regressor: Regressor,
    image: np.ndarray,
    shape: np.ndarray,
    workspace: Workspace,
    out: np.ndarray,
    attributes: np.ndarray,
) -> float:
    """Write the corrected shape to `out`, which may be `shape`, and fill `attributes`.

    Return the mean displacement of the points, in face radii.
    """
    pose = compute_features(extractor, image, shape, workspace)
    run_regressor(regressor, workspace.features, workspace.levels, workspace.outputs)
    corrected = workspace.aligned[: len(out)]
    for i in range(corrected.size):
        corrected.flat[i] += workspace.outputs[i]
    for i in range(len(attributes)):
        attributes[i] = workspace.outputs[corrected.size + i]
    transform_attributes(pose, attributes)
    apply_similarity(pose, corrected, corrected)
    displacement = 0.0
    for i in range(len(out)):
        x, y = corrected[i, 0], corrected[i, 1]
        displacement += np.sqrt((x - shape[i, 0]) ** 2 + (y - shape[i, 1]) ** 2)
        out[i, 0], out[i, 1] = x, y
    return displacement / len(out) / np.sqrt(pose[0] * pose[0] + pose[1] * pose[1])


@internal_kernel
def apply_stage(
    model: StageModel,
    image: np.ndarray,
    shape: np.ndarray,
    workspace: Workspace,
    out: np.ndarray,
    attributes: np.ndarray,
) -> tuple[float, bool]:
    """Correct `shape` once or twice. Return the confidence, and whether to refit."""
    extractor, regressor, confidence_model, confidence_extractor, converged_displacement = model
    displacement = _correct_shape(extractor, regressor, image, shape, workspace, out, attributes)
    if displacement > converged_displacement:
        _correct_shape(extractor, regressor, image, out, workspace, out, attributes)
    logit = _compute_logit(
        confidence_model, confidence_extractor, image, out, workspace, attributes
    )
    confidence = compute_sigmoid(logit)
    is_reliable = displacement < MAX_RELIABLE_DISPLACEMENT and confidence > REFIT_CONFIDENCE
    return confidence, not is_reliable


@leaf_kernel
def apply_pinned_stage(
    model: Pinned,
    image: np.ndarray,
    shape: np.ndarray,
    workspace: Pinned,
    out: np.ndarray,
    attributes: np.ndarray,
) -> tuple[float, bool]:
    return apply_stage(model.value, image, shape, workspace.value, out, attributes)


@dataclass(frozen=True)
class CascadeStage:
    extractor: FeatureExtractor
    regressor: Regressor
    """From the features to a correction of each point of the projected shape, then attributes."""

    @cached_property
    def attribute_count(self) -> int:
        return self.regressor.output_count - self.extractor.shape_model.mean.size

    @cached_property
    def _pinned(self) -> Pinned:
        return pin_value(StageModel(self.extractor, self.regressor, None, None, np.inf))

    def predict_outputs(
        self, image: np.ndarray, shape: np.ndarray, workspace: Pinned
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the corrected shape and the attributes."""
        out, attributes = np.empty_like(shape), np.empty(self.attribute_count, np.float32)
        apply_pinned_stage(self._pinned, image, shape, workspace, out, attributes)
        return out, attributes

    def update_shape(self, image: np.ndarray, shape: np.ndarray, workspace: Pinned) -> np.ndarray:
        return self.predict_outputs(image, shape, workspace)[0]

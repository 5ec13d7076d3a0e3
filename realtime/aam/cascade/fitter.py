"""The fast recipe's two-stage fit: short cascades of regression stages, from coarse to fine."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from realtime.aam.attributes import VALIDITY, mirror_attributes
from realtime.aam.cascade.stage import CascadeStage, StageModel, apply_pinned_stage
from realtime.aam.confidence import (
    ConfidenceModel,
    compute_sigmoid,
)
from realtime.aam.fitter import Fit, WholeFacePredictor, get_confidence
from realtime.geometry.box import Box
from realtime.geometry.shape_model import ShapeModel, compute_relative_error, mirror_shape
from realtime.geometry.similarity import align_shape, transform_shape
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.sampling import as_kernel_image

CONVERGED_DISPLACEMENT, ATTRIBUTE_CONVERGED_DISPLACEMENT = 0.02, 0.045
"""See `StageModel`. A tracking stage with attributes has less error left after one application."""
MAX_LANDMARK_STAGE_PASSES, LANDMARK_STAGE_TOLERANCE = 3, 0.015
"""In a model with attributes, a fine stage without them is repeated until it moves the points by
less than this many face radii."""
DEFAULT_PERTURBATIONS = np.array(
    [(1.02, 0, 0.015, 0), (0.98, 0, -0.015, 0), (1, 0.02, 0, 0.015), (1, -0.02, 0, -0.015)]
)

StageOutputs = tuple[np.ndarray, np.ndarray]
"""A shape and its attributes."""


@dataclass(frozen=True)
class Cascade:
    """The stages, and the sequences in which they are applied."""

    initial_shape: np.ndarray
    """The mean face in a box of size 1."""
    inner_indices: np.ndarray
    mirror: np.ndarray
    """As in `LandmarkScheme`; empty if it is unknown."""
    coarse: CascadeStage
    inner: CascadeStage
    whole_from_inner: WholeFacePredictor
    whole: CascadeStage
    tracking: CascadeStage
    fine: tuple[CascadeStage, ...]
    perturbations: np.ndarray = field(default_factory=lambda: DEFAULT_PERTURBATIONS)
    """(count, 4) similarities of the aligned shape: a fine stage averages its results from each."""

    def fit_box(self, image: np.ndarray, box: Box, workspace: Pinned) -> np.ndarray:
        return self.fit_from_inner(image, self.locate_inner(image, box, workspace), workspace)[0]

    def locate_inner(self, image: np.ndarray, box: Box, workspace: Pinned) -> np.ndarray:
        """Return the coarse stage's estimate of the inner points."""
        shape = transform_shape(box.to_similarity(), self.initial_shape[self.inner_indices])
        return self.coarse.update_shape(image, shape, workspace)

    def fit_from_inner(
        self, image: np.ndarray, inner_shape: np.ndarray, workspace: Pinned
    ) -> StageOutputs:
        """Fit the inner face, predict the whole face from it, and fit that."""
        for _ in range(2):
            inner_shape = self.inner.update_shape(image, inner_shape, workspace)
        shape = self.whole_from_inner.predict_shape(inner_shape)
        shape = self.whole.update_shape(image, shape, workspace)
        return self.tracking.predict_outputs(image, shape, workspace)

    def refine_fit(self, image: np.ndarray, fit: Fit, workspace: Pinned) -> StageOutputs:
        """Apply the fine stages, each averaged over perturbed shapes and over the mirror image.

        The attributes are those of the last stage that has any.
        """
        shape, attributes, width = fit.shape, fit.attributes, image.shape[1]
        flipped = as_kernel_image(cv2.flip(image, 1))

        def predict_mirrored(stage: CascadeStage, initial_shape: np.ndarray) -> StageOutputs:
            initial_shape = mirror_shape(initial_shape, self.mirror, width)
            shape, attributes = stage.predict_outputs(flipped, initial_shape, workspace)
            shape = mirror_shape(shape, self.mirror, width)
            return shape, mirror_attributes(attributes, self.mirror, width)

        def predict_averaged(stage: CascadeStage, shape: np.ndarray) -> list[np.ndarray]:
            aligned, pose = align_shape(self.tracking.extractor.shape_model.mean, shape)
            initial_shapes = [
                transform_shape(pose, transform_shape(tuple(perturbation), aligned))
                for perturbation in self.perturbations.tolist()
            ]
            outputs = [stage.predict_outputs(image, each, workspace) for each in initial_shapes]
            if len(self.mirror):
                outputs += [predict_mirrored(stage, each) for each in initial_shapes]
            return [np.mean(each, axis=0) for each in zip(*outputs, strict=True)]

        for stage in self.fine:
            is_landmark_stage = len(attributes) and not stage.attribute_count
            for _ in range(MAX_LANDMARK_STAGE_PASSES if is_landmark_stage else 1):
                previous, (shape, mean_attributes) = shape, predict_averaged(stage, shape)
                if compute_relative_error(previous, shape) < LANDMARK_STAGE_TOLERANCE:
                    break
            if stage.attribute_count:
                attributes = mean_attributes
        return shape, attributes


@dataclass(frozen=True)
class FastFitter:
    """A `Fitter`."""

    cascade: Cascade
    confidence_model: ConfidenceModel | None = None
    """None if the stages output the confidence logit. Otherwise it has the tracking stage's
    extractor, so that a tracked frame computes its features once; format 1 allowed another."""

    @property
    def shape_model(self) -> ShapeModel:
        return self.cascade.tracking.extractor.shape_model

    @cached_property
    def tracking_model(self) -> Pinned:
        """A pinned `StageModel` of the tracking stage."""
        stage, model = self.cascade.tracking, self.confidence_model
        confidence = extractor = None
        if model is not None:
            confidence = model.appearance, model.regressor
            if not np.array_equal(model.extractor.vertices, stage.extractor.vertices):
                extractor = model.extractor
        limit = (
            ATTRIBUTE_CONVERGED_DISPLACEMENT if stage.attribute_count else CONVERGED_DISPLACEMENT
        )
        return pin_value(StageModel(stage.extractor, stage.regressor, confidence, extractor, limit))

    def fit_box(self, image: np.ndarray, box: Box, workspace: Pinned) -> Fit:
        inner_shape = self.cascade.locate_inner(image, box, workspace)
        outputs = self.cascade.fit_from_inner(image, inner_shape, workspace)
        return self._create_fit(image, outputs, workspace)

    def track_shape(self, image: np.ndarray, initial_shape: np.ndarray, workspace: Pinned) -> Fit:
        shape = np.empty_like(initial_shape)
        attributes = np.empty(self.cascade.tracking.attribute_count, np.float32)
        confidence, needs_refit = apply_pinned_stage(
            self.tracking_model, image, initial_shape, workspace, shape, attributes
        )
        fit = Fit(shape, confidence, attributes)
        if not needs_refit:
            return fit
        inner_shape = initial_shape[self.cascade.inner_indices]
        outputs = self.cascade.fit_from_inner(image, inner_shape, workspace)
        return max(fit, self._create_fit(image, outputs, workspace), key=get_confidence)

    def refine_fit(self, image: np.ndarray, fit: Fit, workspace: Pinned) -> Fit:
        return self._create_fit(image, self.cascade.refine_fit(image, fit, workspace), workspace)

    def _create_fit(self, image: np.ndarray, outputs: StageOutputs, workspace: Pinned) -> Fit:
        shape, attributes = outputs
        if self.confidence_model is None:
            confidence = compute_sigmoid(attributes[VALIDITY])
        else:
            confidence = self.confidence_model.compute_confidence(image, shape, workspace)
        return Fit(shape, confidence, attributes)

"""The classic recipe's two-stage fit (Ki et al., section III)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from realtime.aam.classic.search import Aam, Parameters
from realtime.aam.confidence import ConfidenceModel
from realtime.aam.fitter import REFIT_CONFIDENCE, Fit, get_confidence
from realtime.geometry.box import Box
from realtime.geometry.shape_model import ShapeModel
from realtime.geometry.similarity import (
    align_shape,
    compose_similarities,
    estimate_similarity,
    invert_similarity,
    transform_shape,
)
from realtime.kernels.pinning import Pinned

RESTART_PERTURBATIONS = [
    (1.0, 0.0, 0.08, 0.0),
    (1.0, 0.0, -0.08, 0.0),
    (1.0, 0.0, 0.0, 0.08),
    (1.0, 0.0, 0.0, -0.08),
    (1.08, 0.0, 0.0, 0.0),
    (0.92, 0.0, 0.0, 0.0),
]
"""Similarities of the aligned shape, from which a single image is searched again."""


class InnerStage(NamedTuple):
    point_indices: np.ndarray
    aam: Aam
    to_whole: np.ndarray
    """Ki's R0: (whole c, inner c)."""


def predict_whole_parameters(inner: InnerStage, whole: Aam, inner_fit: Parameters) -> Parameters:
    """Ki's equation 7, with the pose that maps the predicted inner points onto `inner_fit`."""
    c = inner.to_whole @ inner_fit.c
    inner_shape = whole.compute_aligned_shape(c)[inner.point_indices]
    inner_pose = estimate_similarity(inner.aam.model.shape_model.mean, inner_shape)
    return Parameters(compose_similarities(invert_similarity(inner_pose), inner_fit.pose), c)


@dataclass(frozen=True)
class TwoStageAam:
    initial_shapes: np.ndarray
    """(count, point_count, 2): typical faces in a box of size 1, frontal and rotated."""
    inner: InnerStage | None
    """Without it, this is the standard AAM."""
    whole: Aam

    @property
    def tracking(self) -> Aam:
        return self.whole

    def search_standard(
        self, image: np.ndarray, initial_shape: np.ndarray, workspace: Pinned
    ) -> Parameters:
        """Ki's baseline: fit the whole face alone."""
        return self.whole.search(image, self.whole.initialize_parameters(initial_shape), workspace)

    def search_two_stage(
        self, image: np.ndarray, initial_shape: np.ndarray, workspace: Pinned
    ) -> Parameters:
        """Fit the inner face, predict the whole face from it, and fit that."""
        if self.inner is None:
            return self.search_standard(image, initial_shape, workspace)
        indices, aam, _ = self.inner
        inner_fit = aam.search(image, aam.initialize_parameters(initial_shape[indices]), workspace)
        initial = predict_whole_parameters(self.inner, self.whole, inner_fit)
        return self.whole.search(image, initial, workspace)

    def fit_shape(
        self, image: np.ndarray, initial_shape: np.ndarray, workspace: Pinned
    ) -> np.ndarray:
        return self.whole.compute_shape(self.search_two_stage(image, initial_shape, workspace))

    def get_initial_shapes(self, box: Box) -> list[np.ndarray]:
        return [transform_shape(box.to_similarity(), shape) for shape in self.initial_shapes]

    def fit_box(self, image: np.ndarray, box: Box, workspace: Pinned) -> np.ndarray:
        """Search from each initial shape, and return the result with the least texture error."""
        results = (
            self.search_two_stage(image, shape, workspace) for shape in self.get_initial_shapes(box)
        )
        best = min(results, key=lambda result: self.whole.compute_error(image, result, workspace))
        return self.whole.compute_shape(best)


@dataclass(frozen=True)
class ClassicFitter:
    """A `Fitter`."""

    stages: TwoStageAam
    confidence_model: ConfidenceModel
    """The texture error alone does not separate an unseen subject from the background."""

    @property
    def shape_model(self) -> ShapeModel:
        return self.stages.whole.model.shape_model

    def fit_box(self, image: np.ndarray, box: Box, workspace: Pinned) -> Fit:
        fits = (
            self._create_fit(image, self.stages.fit_shape(image, shape, workspace), workspace)
            for shape in self.stages.get_initial_shapes(box)
        )
        return max(fits, key=get_confidence)

    def track_shape(self, image: np.ndarray, initial_shape: np.ndarray, workspace: Pinned) -> Fit:
        shape = self.stages.whole.update_shape(image, initial_shape, workspace)
        fit = self._create_fit(image, shape, workspace)
        if fit.confidence > REFIT_CONFIDENCE:
            return fit
        shape = self.stages.fit_shape(image, initial_shape, workspace)
        return max(fit, self._create_fit(image, shape, workspace), key=get_confidence)

    def refine_fit(self, image: np.ndarray, fit: Fit, workspace: Pinned) -> Fit:
        """Return the median of several searches, since each stops in the first local minimum."""
        aligned, pose = align_shape(self.shape_model.mean, fit.shape)
        initial_shapes = (
            transform_shape(compose_similarities(perturbation, pose), aligned)
            for perturbation in RESTART_PERTURBATIONS
        )
        shapes = [self.stages.fit_shape(image, shape, workspace) for shape in initial_shapes]
        return self._create_fit(image, np.median([fit.shape, *shapes], axis=0), workspace)

    def _create_fit(self, image: np.ndarray, shape: np.ndarray, workspace: Pinned) -> Fit:
        return Fit(shape, self.confidence_model.compute_confidence(image, shape, workspace))

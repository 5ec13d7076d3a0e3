"""The interface of a two-stage AAM, for either recipe."""

from typing import NamedTuple, Protocol

import numpy as np

from realtime.geometry.box import Box
from realtime.geometry.shape_model import ShapeModel
from realtime.geometry.similarity import align_shape, transform_shape
from realtime.kernels.pinning import Pinned

MIN_CONFIDENCE = 0.5
"""Fits with a confidence below this value are not reported as faces."""
MIN_REFINEMENT_CONFIDENCE = 0.01
"""Fits with a confidence below this value are not refined."""
REFIT_CONFIDENCE = 0.8
"""A tracked fit with a confidence below this value is repeated from the inner face."""

NO_ATTRIBUTES = np.zeros(0, np.float32)


class Fit(NamedTuple):
    shape: np.ndarray
    """(point_count, 2) float32, in image pixels."""
    confidence: float
    attributes: np.ndarray = NO_ATTRIBUTES
    """float32: the last stage's outputs after its point corrections, if it has any."""


class Fitter(Protocol):
    """`image` comes from `as_kernel_image`, and `workspace` from `create_workspace`.

    Fitters are immutable, so threads with separate workspaces may share one.
    """

    @property
    def shape_model(self) -> ShapeModel:
        """The shape model of the whole face."""

    def fit_box(self, image: np.ndarray, box: Box, workspace: Pinned) -> Fit:
        """Fit the inner face from a detector's `box`, then the whole face predicted from it."""

    def track_shape(self, image: np.ndarray, initial_shape: np.ndarray, workspace: Pinned) -> Fit:
        """Fit from a nearby `initial_shape`. Refit from the inner face if that is unreliable."""

    def refine_fit(self, image: np.ndarray, fit: Fit, workspace: Pinned) -> Fit:
        """Return the slower, more accurate fit that single images use."""


def get_confidence(fit: Fit) -> float:
    return fit.confidence


class WholeFacePredictor(NamedTuple):
    """Ki's equations 5 to 7 on shapes: the whole face's initial shape, from the inner fit."""

    inner_mean: np.ndarray
    matrix: np.ndarray
    """(2 * inner point count, 2 * point count), between shapes without the inner face's pose."""

    def predict_shape(self, inner_shape: np.ndarray) -> np.ndarray:
        aligned, pose = align_shape(self.inner_mean, inner_shape)
        return transform_shape(pose, (aligned.ravel() @ self.matrix).reshape(-1, 2))

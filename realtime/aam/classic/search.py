"""The standard AAM: a combined model, the matrix R, and the search (Wu et al., section III)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from realtime.aam.classic.appearance import (
    CombinedModel,
    compute_combined_parameters,
    compute_texture_residual,
)
from realtime.geometry.shape_model import project_shape, synthesize_shape
from realtime.geometry.similarity import (
    Similarity,
    align_shape,
    compose_similarities,
    transform_shape,
)
from realtime.kernels.jit import internal_kernel, kernel
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.quantized_network import Regressor, run_regressor
from realtime.kernels.warp import round_up_to_lanes

MIN_ERROR_DECREASE = 1e-4
"""Ki's threshold. No real face reaches so small an error, so it applies to the decrease."""
MIN_STEP_SIZE = 1 / 8
"""As a fraction of the step that R predicts."""
MAX_ITERATIONS = 30
MAX_PARAMETER_DEVIATIONS = 3.0
"""Each element of `c` is clamped to this many standard deviations."""
POSE_SIZE = 4


class Parameters(NamedTuple):
    pose: Similarity
    c: np.ndarray


@internal_kernel
def take_step(
    model: CombinedModel,
    pose: Similarity,
    c: np.ndarray,
    delta: np.ndarray,
    step_size: float,
    out: np.ndarray,
) -> Similarity:
    """Add `step_size * delta`. Write `c` to `out`; return the pose, updated in its own frame."""
    for k in range(len(model.deviations)):
        limit = MAX_PARAMETER_DEVIATIONS * model.deviations[k]
        out[k] = min(max(c[k] + step_size * delta[POSE_SIZE + k], -limit), limit)
    a, b = 1 + step_size * delta[0], step_size * delta[1]
    return compose_similarities((a, b, step_size * delta[2], step_size * delta[3]), pose)


@kernel
def search_parameters(
    aam: Pinned, image: np.ndarray, pose: Similarity, c: np.ndarray, pinned_workspace: Pinned
) -> tuple[Similarity, np.ndarray]:
    """Take the steps that R predicts while the error decreases, halving a step that raises it."""
    model, regression = aam.value
    workspace = pinned_workspace.value
    c, trial_c, delta = c.copy(), c.copy(), workspace.features
    error = compute_texture_residual(model, image, pose, c, workspace)
    for _ in range(MAX_ITERATIONS):
        run_regressor(regression, workspace.texture, workspace.levels, delta)  # Wu's equation 18
        step_size, decrease = 1.0, 0.0
        while step_size >= MIN_STEP_SIZE:
            trial_pose = take_step(model, pose, c, delta, step_size, trial_c)
            trial_error = compute_texture_residual(model, image, trial_pose, trial_c, workspace)
            decrease = error - trial_error
            if decrease > 0:
                pose, c, trial_c, error = trial_pose, trial_c, c, error - decrease
                break
            step_size /= 2
        if not decrease >= MIN_ERROR_DECREASE:
            break
    return pose, c


@kernel
def _estimate_parameters(
    model: Pinned, image: np.ndarray, shape: np.ndarray, workspace: Pinned, c: np.ndarray
) -> Similarity:
    return compute_combined_parameters(model.value, image, shape, workspace.value, c)


@kernel
def _compute_residual(
    model: Pinned, image: np.ndarray, pose: Similarity, c: np.ndarray, workspace: Pinned
) -> np.ndarray:
    compute_texture_residual(model.value, image, pose, c, workspace.value)
    return workspace.value.texture[: model.value.texture_model.mesh.pixel_count].copy()


@dataclass(frozen=True)
class AppearanceMatcher:
    """The operations of a combined model that need no matrix R. R is trained with them."""

    model: CombinedModel

    @cached_property
    def _pinned_model(self) -> Pinned:
        return pin_value(self.model)

    def _allocate_parameters(self) -> np.ndarray:
        return np.zeros(round_up_to_lanes(len(self.model.deviations)), np.float32)

    def initialize_parameters(self, shape: np.ndarray) -> Parameters:
        """Return the most likely parameters for `shape` alone. The mean shape gives c = 0."""
        aligned, pose = align_shape(self.model.shape_model.mean, shape)
        c = self._allocate_parameters()
        project_shape(self.model.from_shape, aligned, c)
        return Parameters(pose, c)

    def estimate_parameters(
        self, image: np.ndarray, shape: np.ndarray, workspace: Pinned
    ) -> Parameters:
        """Return the parameters that best reproduce `shape` and the texture under it."""
        c = self._allocate_parameters()
        return Parameters(_estimate_parameters(self._pinned_model, image, shape, workspace, c), c)

    def compute_aligned_shape(self, c: np.ndarray) -> np.ndarray:
        """Wu's equation 16."""
        shape = np.empty_like(self.model.shape_model.mean)
        synthesize_shape(self.model.shape_model.mean, self.model.shape_modes, c, shape)
        return shape

    def compute_shape(self, parameters: Parameters) -> np.ndarray:
        return transform_shape(parameters.pose, self.compute_aligned_shape(parameters.c))

    def compute_residual(
        self, image: np.ndarray, parameters: Parameters, workspace: Pinned
    ) -> np.ndarray:
        return _compute_residual(self._pinned_model, image, *parameters, workspace)

    def compute_error(self, image: np.ndarray, parameters: Parameters, workspace: Pinned) -> float:
        return float(np.square(self.compute_residual(image, parameters, workspace)).mean())


@dataclass(frozen=True)
class Aam(AppearanceMatcher):
    regression: Regressor
    """R: from a texture residual to corrections of the pose and then of `c`."""

    @cached_property
    def _pinned(self) -> Pinned:
        return pin_value((self.model, self.regression))

    def search(self, image: np.ndarray, initial: Parameters, workspace: Pinned) -> Parameters:
        return Parameters(*search_parameters(self._pinned, image, *initial, workspace))

    def update_shape(self, image: np.ndarray, shape: np.ndarray, workspace: Pinned) -> np.ndarray:
        """Search from a `shape` that is nearly correct."""
        initial = self.estimate_parameters(image, shape, workspace)
        return self.compute_shape(self.search(image, initial, workspace))

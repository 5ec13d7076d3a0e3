"""The classic recipe: R for each stage (Wu's table 2), and Ki's map between the stages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from realtime.aam.classic.appearance import CombinedModel
from realtime.aam.classic.fitter import InnerStage
from realtime.aam.classic.search import POSE_SIZE, Aam, AppearanceMatcher, Parameters
from realtime.aam.workspace import create_workspace
from realtime.geometry.similarity import compose_similarities, invert_similarity
from realtime.kernels.quantized_network import Regressor
from realtime.kernels.sampling import as_kernel_image
from realtime.training.aam.appearance import learn_combined_model
from realtime.training.aam.initial_shapes import Displacement
from realtime.training.aam.stage import fit_ridge
from realtime.training.datasets.sample import Sample


class AamPlan(NamedTuple):
    pixel_count: int
    displacement: Displacement
    """The distribution of known displacements. `deform` is the fraction of `c` that is removed."""
    ridge_penalty: float = 1.5
    parameter_noise: float = 1.0


INNER_FACE_PLAN = AamPlan(1200, Displacement(shift=0.08, scale=0.06, angle=0.06, deform=0.4))
WHOLE_FACE_PLAN = AamPlan(2400, Displacement(shift=0.04, scale=0.04, angle=0.04, deform=0.4))


def draw_known_displacement(
    model: CombinedModel, ground_truth: Parameters, plan: AamPlan, rng: np.random.Generator
) -> tuple[Parameters, np.ndarray]:
    """Return displaced parameters and their correction (Wu's table 2, steps 1 to 3)."""
    sigma, mode_count = plan.displacement, len(model.deviations)
    factor = min(rng.lognormal(0, sigma.tail), 4)
    a, b, x, y = rng.normal(0, factor, POSE_SIZE) * (sigma.scale, sigma.angle, *[sigma.shift] * 2)
    removed_fraction = min(factor * sigma.deform, 1)
    c = ground_truth.c * np.float32(1 - removed_fraction)  # A search starts at the mean.
    c[:mode_count] += (
        plan.parameter_noise * removed_fraction * model.deviations * rng.standard_normal(mode_count)
    )
    displaced = Parameters(
        compose_similarities(invert_similarity((1 + a, b, x, y)), ground_truth.pose), c
    )
    return displaced, np.concatenate([(a, b, x, y), (ground_truth.c - c)[:mode_count]])


def learn_regression_matrix(
    model: CombinedModel,
    pool: Sequence[Sample],
    plan: AamPlan,
    row_count: int,
    rng: np.random.Generator,
) -> Regressor:
    """Return R of Wu's equation 18, by ridge regression on at least `row_count` displacements."""
    matcher, workspace, row_count = (
        AppearanceMatcher(model),
        create_workspace(),
        max(row_count, len(pool)),
    )
    residuals = np.empty((row_count, model.texture_model.mesh.pixel_count), np.float32)
    corrections = np.empty((row_count, POSE_SIZE + len(model.deviations)), np.float32)
    for sample_index, sample in enumerate(pool):
        image = as_kernel_image(sample.image)
        ground_truth = matcher.estimate_parameters(image, sample.shape, workspace)
        for row in range(sample_index, row_count, len(pool)):
            displaced, corrections[row] = draw_known_displacement(model, ground_truth, plan, rng)
            residuals[row] = matcher.compute_residual(image, displaced, workspace)
    return fit_ridge(residuals, corrections, plan.ridge_penalty)


def learn_aam(
    samples: Sequence[Sample],
    pool: Sequence[Sample],
    plan: AamPlan,
    displacement_count: int,
    rng: np.random.Generator,
) -> Aam:
    """Learn the combined model from `samples`, and R from `pool`, which may be augmented."""
    model = learn_combined_model(samples, plan.pixel_count)
    return Aam(model, learn_regression_matrix(model, pool, plan, displacement_count, rng))


def learn_inner_to_whole(inner_c: np.ndarray, whole_c: np.ndarray) -> np.ndarray:
    """Return R0 of Ki's equations 4 to 6. Both arguments have one row for each image."""
    return np.linalg.lstsq(inner_c, whole_c)[0].T.astype(np.float32, order="C")


def _select_points(point_indices: np.ndarray, samples: Sequence[Sample]) -> list[Sample]:
    return [sample._replace(shape=sample.shape[point_indices]) for sample in samples]


def _estimate_parameter_rows(aam: Aam, samples: Sequence[Sample]) -> np.ndarray:
    workspace = create_workspace()
    return np.array(
        [
            aam.estimate_parameters(as_kernel_image(sample.image), sample.shape, workspace).c
            for sample in samples
        ]
    )


def learn_inner_stage(
    samples: Sequence[Sample],
    pool: Sequence[Sample],
    point_indices: np.ndarray,
    whole: Aam,
    displacement_count: int,
    rng: np.random.Generator,
) -> InnerStage:
    inner_pool = _select_points(point_indices, pool)
    aam = learn_aam(
        _select_points(point_indices, samples), inner_pool, INNER_FACE_PLAN, displacement_count, rng
    )
    to_whole = learn_inner_to_whole(
        _estimate_parameter_rows(aam, inner_pool), _estimate_parameter_rows(whole, pool)
    )
    return InnerStage(point_indices, aam, to_whole)

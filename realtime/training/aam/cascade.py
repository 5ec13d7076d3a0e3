"""The fast recipe: a cascade of regression stages on pooled gradient orientations."""

from collections.abc import Mapping, Sequence

import numpy as np

from realtime.aam.cascade.fitter import Cascade
from realtime.aam.cascade.stage import CascadeStage
from realtime.aam.fitter import WholeFacePredictor
from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.shape_model import compute_procrustes_mean
from realtime.geometry.similarity import (
    estimate_similarity,
    invert_similarity,
    transform_shape,
)
from realtime.training.aam.initial_shapes import Displacement, compute_mean_box_shape
from realtime.training.aam.stage_data import MAX_SHAPE_MODEL_SAMPLES, ExtractorPlan, StagePlan
from realtime.training.datasets.sample import Sample

STAGE_PLANS = {
    "coarse": StagePlan(
        ExtractorPlan(scale=8, mode_count=0, point_count=30, cell_size=4, extent=1.9),
        Displacement(shift=0.16, scale=0.12, angle=0.27, deform=0, tail=0.35),
        hidden_widths=(256, 128),
        is_inner=True,
        is_from_box=True,
    ),
    "inner": StagePlan(
        ExtractorPlan(scale=10, mode_count=6, point_count=24, cell_size=4, extent=1.3),
        Displacement(shift=0.07, scale=0.06, angle=0.08, deform=0.45),
        hidden_widths=(256, 128),
        is_inner=True,
    ),
    "whole": StagePlan(
        ExtractorPlan(scale=15, mode_count=8, point_count=32, cell_size=4),
        Displacement(shift=0.035, scale=0.035, angle=0.04, deform=0.33),
        hidden_widths=(256, 192),
        label_weight_exponent=0.3,
    ),
    "tracking": StagePlan(
        ExtractorPlan(scale=19, mode_count=12, point_count=40, cell_size=4),
        Displacement(shift=0.022, scale=0.02, angle=0.025, deform=0.2, tail=0.55),
        hidden_widths=(256, 256),
        consistency=0.7,
        label_weight_exponent=0.8,
    ),
    "fine": StagePlan(
        ExtractorPlan(scale=26, mode_count=12, point_count=68, cell_size=4),
        Displacement(shift=0.02, scale=0.02, angle=0.025, deform=0.2),
        hidden_widths=(512, 384),
        label_weight_exponent=1.2,
    ),
    "finest": StagePlan(
        ExtractorPlan(scale=38, mode_count=18, point_count=68, cell_size=5),
        Displacement(shift=0.014, scale=0.014, angle=0.018, deform=0.15),
        hidden_widths=(512, 384),
        label_weight_exponent=2,
    ),
}
"""In the order in which they are applied to a single image."""


def train_whole_face_predictor(shapes: np.ndarray, inner: np.ndarray) -> WholeFacePredictor:
    from sklearn.linear_model import Ridge

    mean = compute_procrustes_mean(shapes[:, inner]).astype(np.float32, order="C")
    poses = (invert_similarity(estimate_similarity(mean, shape[inner])) for shape in shapes)
    aligned = np.array(
        [transform_shape(pose, shape) for pose, shape in zip(poses, shapes, strict=True)]
    )
    # Fitted points are noisier than these, so the least squares is regularized.
    ridge = Ridge(1e-3 * len(shapes), fit_intercept=False)
    ridge.fit(aligned[:, inner].reshape(len(shapes), -1), aligned.reshape(len(shapes), -1))
    return WholeFacePredictor(mean, ridge.coef_.T.astype(np.float32, order="C"))


def assemble_cascade(
    pool: Sequence[Sample], scheme: LandmarkScheme, stages: Mapping[str, CascadeStage]
) -> Cascade:
    """`stages` has the keys of STAGE_PLANS, of which the fine stages are optional."""
    shapes = np.array([sample.shape for sample in pool[:MAX_SHAPE_MODEL_SAMPLES]])
    return Cascade(
        initial_shape=compute_mean_box_shape(shapes),
        inner_indices=scheme.inner,
        mirror=scheme.mirror,
        coarse=stages["coarse"],
        inner=stages["inner"],
        whole_from_inner=train_whole_face_predictor(shapes, scheme.inner),
        whole=stages["whole"],
        tracking=stages["tracking"],
        fine=tuple(stages[name] for name in ("fine", "finest") if name in stages),
    )

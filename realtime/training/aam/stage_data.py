"""The plan of one stage of the fast recipe, and the training data that it leads to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from realtime.aam.features import FeatureExtractor, build_extractor, sample_farthest_points
from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.shape_model import learn_shape_model
from realtime.training.aam.feature_batch import FeatureBatch
from realtime.training.aam.initial_shapes import (
    Displacement,
    InitialShapeSampler,
    as_complex,
    as_points,
    create_box_sampler,
    create_displacement_sampler,
)
from realtime.training.datasets.sample import Sample

MAX_SHAPE_MODEL_SAMPLES = 8000
DISPLACED_MODE_COUNT = 40


class ExtractorPlan(NamedTuple):
    scale: float
    """Texture pixels per face radius. A face is about 2.7 radii wide."""
    mode_count: int
    point_count: int
    cell_size: int
    extent: float = 1
    """Above 1, the described points are moved outward, to include the face's surroundings."""


class StagePlan(NamedTuple):
    extractor: ExtractorPlan
    displacement: Displacement
    hidden_widths: tuple[int, ...]
    """Of a network, after its local layer."""
    consistency: float = 0.3
    """The loss weight of the distance between the results from two initial shapes."""
    label_weight_exponent: float = 0
    """A sample is drawn in proportion to its label weight to this power."""
    is_inner: bool = False
    is_from_box: bool = False


class StageData(NamedTuple):
    extractor: FeatureExtractor
    images: Sequence[np.ndarray]
    shapes: np.ndarray
    weights: np.ndarray
    sample_initial_shapes: InitialShapeSampler
    point_indices: np.ndarray
    """The points that the stage fits."""

    def compute_corrections(self, indices: np.ndarray, batch: FeatureBatch) -> np.ndarray:
        """Return the regression targets for the first rows of `batch`, which show `indices`."""
        ground_truth, rows = self.shapes[indices][:, self.point_indices], slice(len(indices))
        residuals = as_complex(ground_truth) - batch.projected_shapes[rows]
        return as_points(residuals / batch.scale_rotations[rows])


def plan_extractor(shapes: np.ndarray, plan: ExtractorPlan) -> FeatureExtractor:
    model = learn_shape_model(shapes[:MAX_SHAPE_MODEL_SAMPLES], plan.mode_count)
    described = model.mean[sample_farthest_points(model.mean, plan.point_count)] * plan.extent
    return build_extractor(model, plan.scale, described, plan.cell_size)


def prepare_stage_data(
    pool: Sequence[Sample],
    scheme: LandmarkScheme,
    plan: StagePlan,
    extractor: FeatureExtractor | None = None,
) -> StageData:
    """`extractor` is that of a stage to train further. By default one is built from `plan`."""
    images, shape_list, label_weights = zip(*pool, strict=True)
    shapes = np.array(shape_list)
    modelled = shapes[:MAX_SHAPE_MODEL_SAMPLES]
    indices = scheme.inner if plan.is_inner else np.arange(scheme.point_count)
    if plan.is_from_box:
        sampler = create_box_sampler(modelled, plan.displacement)
    else:
        model = learn_shape_model(modelled, DISPLACED_MODE_COUNT)
        sampler = create_displacement_sampler(model, plan.displacement)
    extractor = extractor or plan_extractor(modelled[:, indices], plan.extractor)
    weights = np.array(label_weights) ** plan.label_weight_exponent
    return StageData(extractor, images, shapes, weights, sampler, indices)

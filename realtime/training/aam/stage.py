"""Training one stage of the fast recipe, by ridge regression or as a network."""

from collections.abc import Sequence

import numpy as np

from realtime.aam.cascade.stage import CascadeStage
from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.kernels.quantized_network import Regressor, quantize_layers
from realtime.training.aam.feature_batch import extract_feature_batch
from realtime.training.aam.stage_data import StagePlan, prepare_stage_data
from realtime.training.datasets.sample import Sample

MIN_RIDGE_SAMPLE_COUNT = 12_000
"""A smaller pool is used from several initial shapes."""
RIDGE_PENALTY = 0.5


def fit_ridge(features: np.ndarray, targets: np.ndarray, penalty: float) -> Regressor:
    """`penalty` is relative to the features' mean variance, per sample."""
    from sklearn.linear_model import Ridge

    center = features.mean(axis=0)
    ridge = Ridge(penalty * len(features) * float(features[:2000].var(axis=0).mean()))
    ridge.fit(features, targets)
    weights = ridge.coef_.reshape(-1, features.shape[1])
    return quantize_layers([(weights, weights @ center + ridge.intercept_)], center)


def train_stage(
    pool: Sequence[Sample],
    scheme: LandmarkScheme,
    plan: StagePlan,
    seed: int = 0,
    batch_count: int = 0,
) -> CascadeStage:
    """Train on a pool of augmented samples: a network if `batch_count` is positive."""
    data = prepare_stage_data(pool, scheme, plan)
    if batch_count:
        from realtime.training.aam.stage_batches import StageBatches
        from realtime.training.aam.stage_network import Schedule, train_stage_network

        return train_stage_network(StageBatches(data, seed=seed), plan, Schedule(batch_count))
    indices = np.arange(max(len(pool), MIN_RIDGE_SAMPLE_COUNT)) % len(pool)
    initial_shapes = data.sample_initial_shapes(data.shapes[indices], np.random.default_rng(seed))
    images = [data.images[index] for index in indices.tolist()]
    batch = extract_feature_batch(data.extractor, images, initial_shapes[:, data.point_indices])
    corrections = data.compute_corrections(indices, batch).reshape(len(indices), -1)
    return CascadeStage(data.extractor, fit_ridge(batch.features, corrections, RIDGE_PENALTY))

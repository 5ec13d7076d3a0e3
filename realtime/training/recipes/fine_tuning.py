"""Fine-tuning the bundled model's landmarks on a user's samples, keeping its other fields."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from realtime.aam.cascade.fitter import FastFitter
from realtime.aam.cascade.stage import CascadeStage
from realtime.face_model import FaceModel
from realtime.training.aam.cascade import STAGE_PLANS
from realtime.training.aam.stage_batches import StageBatches
from realtime.training.aam.stage_data import StagePlan, prepare_stage_data
from realtime.training.aam.stage_network import Schedule, train_stage_network
from realtime.training.datasets.sample import Sample
from realtime.training.synthesis.augmentation import augment_cleanly, build_augmented_pool

BATCH_COUNTS, BATCHES_PER_SAMPLE = (1000, 6000), 3
"""The limits of the default, and its value within them."""
POOL_SIZES, COPIES_PER_SAMPLE = (2000, 36_000), 18
"""The same for the augmented copies."""
DEGRADED_FRACTION = 0.4
"""Of the copies: those with occlusion and camera effects."""
LEARNING_RATE = 1.8e-3
MAX_TRACKING_BATCH_COUNT = 1500
"""Only one layer of the tracking stage is trained, so it converges sooner."""
FINE_PLAN = STAGE_PLANS["finest"]._replace(consistency=0.6)
FINE_REPEAT_COUNT = 2
"""The first copy only converts from the bundled convention."""

logger = logging.getLogger(__name__)


def fine_tune_model(
    model: FaceModel, samples: Sequence[Sample], batch_count: int = 0, seed: int = 0
) -> FaceModel:
    """`model` must have attributes, and `samples` its landmark scheme.

    No weight that an attribute depends on changes. The tracking stage gets new output weights for
    its points, and tuned copies of the last fine stage, without attributes, are appended.
    """
    assert isinstance(model.fitter, FastFitter)
    cascade, rng = model.fitter.cascade, np.random.default_rng(seed)
    logger.info("Augmenting the images")
    pool_size = int(np.clip(COPIES_PER_SAMPLE * len(samples), *POOL_SIZES))
    degraded_count = int(DEGRADED_FRACTION * pool_size)
    pool = build_augmented_pool(samples, model.scheme, degraded_count, rng)
    clean_samples = islice(cycle(samples), pool_size - degraded_count)
    pool += [augment_cleanly(sample, model.scheme, rng) for sample in clean_samples]
    batch_count = batch_count or int(np.clip(BATCHES_PER_SAMPLE * len(samples), *BATCH_COUNTS))

    def tune_stage(
        stage: CascadeStage, plan: StagePlan, schedule: Schedule, keeps_attributes: bool
    ) -> CascadeStage:
        data = prepare_stage_data(pool, model.scheme, plan, stage.extractor)
        return train_stage_network(
            StageBatches(data, seed=seed), plan, schedule, stage, keeps_attributes
        )

    logger.info("Fine-tuning the tracking stage")
    schedule = Schedule(
        min(batch_count, MAX_TRACKING_BATCH_COUNT), learning_rate=LEARNING_RATE, weight_decay=0
    )
    tracking = tune_stage(
        cascade.tracking, STAGE_PLANS["tracking"], schedule, keeps_attributes=True
    )
    logger.info("Fine-tuning the finest stage")
    schedule = Schedule(batch_count, learning_rate=LEARNING_RATE)
    last = tune_stage(cascade.fine[-1], FINE_PLAN, schedule, keeps_attributes=False)
    kept = (stage for stage in cascade.fine if stage.attribute_count)
    fine = (*kept, *[last] * FINE_REPEAT_COUNT)
    return replace(model, fitter=FastFitter(replace(cascade, tracking=tracking, fine=fine)))

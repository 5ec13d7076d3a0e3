"""The bundled fast model: its cascade stages, and their assembly."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from realtime.aam.attributes import compute_head_angles
from realtime.aam.cascade.fitter import FastFitter
from realtime.aam.cascade.stage import CascadeStage
from realtime.aam.workspace import create_workspace
from realtime.estimators.pose_label import LABELS, MAX_FRONT_YAW_DEGREES, Exemplars, classify_yaw
from realtime.geometry.box import compute_bounding_box
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.kernels.sampling import as_kernel_image
from realtime.training.aam.cascade import STAGE_PLANS, assemble_cascade
from realtime.training.aam.stage_batches import NegativeChains, StageBatches
from realtime.training.aam.stage_data import prepare_stage_data
from realtime.training.aam.stage_network import Schedule, train_stage_network
from realtime.training.datasets.sample_pool import SamplePool
from realtime.training.estimators.pose_label import MAX_EXEMPLARS, build_exemplars
from realtime.training.recipes.bundled.pools import Pools
from realtime.training.synthesis.augmentation import build_augmented_pool

ATTRIBUTE_STAGES = ("tracking", "finest")
PERTURBATIONS = np.array([(1.0, 0, 0, 0)])
"""Averaging over more initial shapes than the image's and its mirror image's gains too little."""
EXEMPLAR_MARGINS_DEGREES = 3, 28
"""An exemplar's yaw is between these distances from a label boundary. Nearer ones would mix the
labels, and so hold a label for too long; the neighbors are never asked about farther ones."""


def train_bundled_stage(
    name: str, pools: Pools, pair_count: int, schedule: Schedule, initial: CascadeStage | None
) -> CascadeStage:
    """Train the stage `name` of STAGE_PLANS, from random weights or from `initial`."""
    plan = STAGE_PLANS[name]
    data = prepare_stage_data(pools.faces, IBUG_68, plan, initial.extractor if initial else None)
    batches = StageBatches(data, pair_count)
    if name in ATTRIBUTE_STAGES:
        batches = replace(
            batches, labels=pools.faces.labels, negatives=NegativeChains(pools.negatives)
        )
    return train_stage_network(batches, plan, schedule, initial)


def train_landmark_stage(
    pool: SamplePool, sample_count: int, schedule: Schedule, initial: CascadeStage
) -> CascadeStage:
    """Continue the fine stage `initial`, without its attributes, on deformed copies of `pool`.

    The teacher's shapes vary less than real ones. Deformation makes the stage follow the image
    instead of that prior, but it would falsify the head pose and the blendshapes.
    """
    plan, rng = STAGE_PLANS["finest"], np.random.default_rng(0)
    weights = pool.labels["label_weight"].astype(np.float64) ** plan.label_weight_exponent
    indices = rng.choice(len(pool), sample_count, p=weights / weights.sum())
    samples = [pool[index]._replace(label_weight=1) for index in indices]
    samples = build_augmented_pool(samples, IBUG_68, sample_count, rng)
    data = prepare_stage_data(samples, IBUG_68, plan, initial.extractor)
    return train_stage_network(StageBatches(data), plan, schedule, initial)


def assemble_fitter(pool: SamplePool, stages: Mapping[str, CascadeStage]) -> FastFitter:
    """Without a fine stage, single images are refined by the tracking stage."""
    cascade = assemble_cascade(pool, IBUG_68, stages)
    fine = (*cascade.fine, stages["landmarks"]) if cascade.fine else (cascade.tracking,)
    return FastFitter(replace(cascade, fine=fine, perturbations=PERTURBATIONS))


def collect_exemplars(fitter: FastFitter, pool: SamplePool) -> Exemplars:
    """Label fitted shapes by their fitted yaw."""
    shapes, labels, workspace = [], list[int](), create_workspace()
    min_margin, max_margin = EXEMPLAR_MARGINS_DEGREES
    for image, shape, _ in (sample for sample in pool if sample.label_weight == 1):
        fit = fitter.fit_box(as_kernel_image(image), compute_bounding_box(shape), workspace)
        yaw = compute_head_angles(fit.attributes)[0]
        label, is_near = (
            classify_yaw(yaw),
            min_margin < abs(abs(yaw) - MAX_FRONT_YAW_DEGREES) < max_margin,
        )
        if is_near and labels.count(label) < MAX_EXEMPLARS // len(LABELS):
            shapes.append(fit.shape)
            labels.append(label)
        if len(shapes) == MAX_EXEMPLARS:
            break
    return build_exemplars(shapes, labels, IBUG_68, fitter.shape_model.mean)

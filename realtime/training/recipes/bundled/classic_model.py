"""The bundled classic model: the papers' two-stage AAM, on the free pool."""

import numpy as np

from realtime.aam.attributes import BLENDSHAPES, VISIBILITY, compute_head_angles
from realtime.estimators.pose_label import NO_LABEL, classify_yaw
from realtime.face_model import FaceModel
from realtime.geometry.box import compute_bounding_box
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.training.aam.confidence import NegativeSample
from realtime.training.datasets.sample import Sample
from realtime.training.recipes.bundled.pools import Pools
from realtime.training.recipes.custom import TrainingSettings, train_model

SAMPLE_COUNT = 3000
MAX_YAW_DEGREES, MAX_PITCH_DEGREES, MIN_VISIBILITY = 55, 28, 0.85
MIN_PROFILE_YAW_DEGREES = 70
"""A warp into the mean shape cannot show such a face. The confidence learns to reject it, because
a frontal shape on a profile would be labelled front."""
AMBIGUOUS_YAW_DEGREES = 15, 25


def _create_negative(sample: Sample) -> NegativeSample:
    box = compute_bounding_box(sample.shape)
    return sample.image, box.x, box.y, box.size


def train_classic_model(pools: Pools, fraction: float = 1) -> FaceModel:
    """`fraction` scales the amount of training."""
    settings = TrainingSettings(
        batch_count=max(100, round(fraction * 4000)),
        min_pool_size=max(300, round(fraction * 9000)),
        displacement_count=max(1500, round(fraction * 50_000)),
        negative_count=max(100, round(fraction * 3000)),
    )
    samples, labels = list[Sample](), list[int]()
    negatives = list(map(_create_negative, pools.negatives[: settings.negative_count]))
    pool = pools.detector_faces  # the recipe adds its own camera effects
    for sample, attributes in zip(pool, pool.labels["attributes"], strict=True):
        yaw, pitch, _ = compute_head_angles(attributes.copy())
        is_visible = np.mean(attributes[VISIBILITY:BLENDSHAPES]) > MIN_VISIBILITY
        if abs(yaw) > MIN_PROFILE_YAW_DEGREES:
            negatives.append(_create_negative(sample))
        elif is_visible and abs(yaw) < MAX_YAW_DEGREES and abs(pitch) < MAX_PITCH_DEGREES:
            is_ambiguous = AMBIGUOUS_YAW_DEGREES[0] < abs(yaw) < AMBIGUOUS_YAW_DEGREES[1]
            samples.append(sample)
            labels.append(NO_LABEL if is_ambiguous else classify_yaw(yaw))
        if len(samples) == SAMPLE_COUNT:
            break
    return train_model(samples, labels, IBUG_68, settings, negatives)

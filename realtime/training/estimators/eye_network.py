"""Training the eye network."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch.nn import functional

from realtime.aam.workspace import create_workspace
from realtime.estimators import eye_features, eye_network
from realtime.estimators.eye_features import (
    ANGLE_UNIT_DEGREES,
    EYE_FEATURE_COUNT,
    EyeFrame,
    create_eye_patch_states,
    extract_eye_features,
)
from realtime.estimators.eye_network import (
    BLENDSHAPE_ROOTS,
    CLOSED_LOGIT,
    GAZE,
    GAZE_LOG_ERROR,
    IRIS,
    OPENNESS,
    OUTPUT_COUNT,
    VISIBLE_LOGIT,
    EyeNetwork,
)
from realtime.geometry.shape_model import compute_radius
from realtime.kernels.jit import kernel
from realtime.kernels.pinning import Pinned
from realtime.kernels.sampling import as_kernel_image
from realtime.training.estimators.eye_samples import EyeSample
from realtime.training.network import Network, optimize_network
from realtime.training.synthesis.irises import IRIS_INDICES

HIDDEN_WIDTHS = 96, 64
BATCH_SIZE = 256
GAZE_HUBER_WIDTH = 8 / ANGLE_UNIT_DEGREES
VISIBLE_THRESHOLD, DROOP_LOGIT = 1.8, 5.0
"""Each misclassifies about 1% of the open eyes in FairFace's validation images, or fewer."""
MIN_OPEN_OPENNESS = 0.55
"""Narrower open eyes give no closed target: learning to reject them rejects sleepers too."""
PERTURBATION_COUNT = 2
"""Simulated fits of each image."""
LANDMARK_NOISE_RADII = 0.018
ANGLE_NOISE_DEGREES = np.array([3.0, 4.0, 0.0])
MAX_FAR_EYE_YAW_DEGREES = eye_network.MAX_FAR_EYE_YAW_DEGREES + 5
GAZE_WEIGHT_COLUMN = GAZE_LOG_ERROR
"""The targets have the outputs' layout, with the gaze label's weight in this column."""


def _compute_targets(sample: EyeSample, eye: int, frame: EyeFrame, roll: float) -> np.ndarray:
    targets = np.full(OUTPUT_COUNT, np.nan, np.float32)
    targets[VISIBLE_LOGIT], targets[GAZE_WEIGHT_COLUMN] = sample.visible[eye], sample.gaze_weight
    if sample.visible[eye] != 1:
        return targets
    targets[CLOSED_LOGIT], targets[OPENNESS] = sample.closed[eye], sample.openness[eye]
    targets[BLENDSHAPE_ROOTS:GAZE_LOG_ERROR] = np.sqrt(sample.blendshapes[eye])
    if not sample.closed[eye]:
        if targets[OPENNESS] < MIN_OPEN_OPENNESS:
            targets[CLOSED_LOGIT] = np.nan
        yaw, pitch = eye_features.roll_direction(*map(float, sample.gaze), -roll)
        offset = complex(*sample.landmarks[IRIS_INDICES[eye]]) - complex(frame.x, frame.y)
        offset /= complex(frame.axis_x, frame.axis_y) * eye_network.IRIS_UNIT
        targets[GAZE:IRIS] = frame.side * yaw / ANGLE_UNIT_DEGREES, pitch / ANGLE_UNIT_DEGREES
        targets[IRIS:BLENDSHAPE_ROOTS] = frame.side * offset.real, offset.imag
    return targets


@kernel
def _extract_features(
    image: np.ndarray,
    frame: EyeFrame,
    yaw: float,
    pitch: float,
    state: np.ndarray,
    workspace: Pinned,
) -> np.ndarray:
    extract_eye_features(image, frame, yaw, pitch, state, workspace.value)
    return workspace.value.features[:EYE_FEATURE_COUNT].copy()


def extract_training_rows(
    sample: EyeSample, workspace: Pinned, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The features and targets of each eye, under errors like those of a fitted shape."""
    image, shape = as_kernel_image(sample.image), sample.landmarks[:68]
    noise_pixels = LANDMARK_NOISE_RADII * float(compute_radius(shape))
    for _ in range(PERTURBATION_COUNT):
        noise_scale = rng.lognormal(0, 0.4)
        noise = rng.normal(0, 1, shape.shape) + rng.normal(0, 0.8, 2)
        fitted_shape = (shape + noise_scale * noise_pixels * noise).astype(np.float32)
        angles = sample.head_angles + noise_scale * ANGLE_NOISE_DEGREES * rng.normal(0, 1, 3)
        for eye, state in enumerate(create_eye_patch_states()):
            frame = eye_features.compute_eye_frame(fitted_shape, eye)
            roll = eye_features.compute_patch_roll(frame, angles[2])
            yaw, pitch = eye_features.roll_direction(angles[0], angles[1], -roll)
            if -frame.side * yaw < MAX_FAR_EYE_YAW_DEGREES:
                features = _extract_features(
                    image, frame, frame.side * yaw, pitch, state, workspace
                )
                yield features.astype(np.float16), _compute_targets(sample, eye, frame, roll)


def compute_loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    is_known, targets = ~targets.isnan(), targets.nan_to_num()
    cross_entropies = functional.binary_cross_entropy_with_logits(
        outputs[:, :OPENNESS], targets[:, :OPENNESS], reduction="none"
    )
    errors = (outputs - targets).abs() * is_known
    gaze_errors, log_errors = errors[:, GAZE:IRIS].mean(dim=1), outputs[:, GAZE_LOG_ERROR]
    laplace_losses = gaze_errors.detach() * torch.exp(-log_errors) + log_errors
    # An absolute loss would snap small angles to the lens, at which most people look.
    huber_losses = functional.smooth_l1_loss(
        outputs[:, GAZE:IRIS], targets[:, GAZE:IRIS], reduction="none", beta=GAZE_HUBER_WIDTH
    ).mean(dim=1)
    gaze_losses = (6 * huber_losses + 0.1 * laplace_losses) * targets[:, GAZE_WEIGHT_COLUMN]
    return (
        (cross_entropies * is_known[:, :OPENNESS]).sum(dim=1)
        + gaze_losses * is_known[:, GAZE]
        + 0.7 * errors[:, OPENNESS]
        + 0.2 * errors[:, IRIS:BLENDSHAPE_ROOTS].sum(dim=1)
        + 0.4 * errors[:, BLENDSHAPE_ROOTS:GAZE_LOG_ERROR].sum(dim=1)
    ).mean()


def extract_training_set(samples: Iterable[EyeSample]) -> tuple[np.ndarray, np.ndarray]:
    workspace, rng = create_workspace(), np.random.default_rng(0)
    rows = (row for sample in samples for row in extract_training_rows(sample, workspace, rng))
    features, targets = zip(*rows, strict=True)
    return np.array(features), np.array(targets)


def train_eye_network(features: np.ndarray, targets: np.ndarray, batch_count: int) -> EyeNetwork:
    """Train on the result of `extract_training_set`."""
    network = Network(features[::30].astype(np.float32), (*HIDDEN_WIDTHS, OUTPUT_COUNT))
    rng = np.random.default_rng(0)

    def compute_batch_loss() -> torch.Tensor:
        indices = rng.integers(len(features), size=BATCH_SIZE)
        outputs = network(torch.from_numpy(features[indices]).float())
        return compute_loss(outputs, torch.from_numpy(targets[indices]))

    optimize_network(network, compute_batch_loss, batch_count, decay=0.3)
    prior = float(np.nanmean(targets[:, CLOSED_LOGIT]))
    prior_logit = float(np.log(prior / (1 - prior)))
    return EyeNetwork(network.quantize(), prior_logit, VISIBLE_THRESHOLD, DROOP_LOGIT)

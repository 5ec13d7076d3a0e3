"""All the attributes of a fitted face, as named slices of one array, in one compiled call."""

import math
from typing import NamedTuple

import numpy as np

from realtime.aam.attributes import JAW_OPEN_INDEX, MOUTH_VISIBILITY
from realtime.aam.workspace import Workspace
from realtime.estimators.expression import (
    BLENDSHAPE_OUTPUT,
    QUALITY_OUTPUT,
    VISIBILITY_OUTPUT,
    compute_fit_quality,
    read_blendshapes,
    read_visibility,
)
from realtime.estimators.eye_network import EYE_PAIR_OUTPUT, EyeNetwork, estimate_eyes
from realtime.estimators.eye_state import EYE_OUTPUT, EyeModel, estimate_eye_state
from realtime.estimators.head_pose import (
    HEAD_POSE_OUTPUT,
    PITCH,
    ROLL,
    YAW,
    AngleModel,
    estimate_head_pose,
    read_head_pose,
)
from realtime.estimators.mouth import MOUTH_OUTPUT, compute_mouth_openness
from realtime.estimators.output_layout import allocate_slices
from realtime.estimators.pose_label import FRONT, LABEL_OUTPUT, NO_LABEL, Exemplars, estimate_label
from realtime.geometry.similarity import estimate_similarity
from realtime.kernels.jit import internal_kernel, kernel
from realtime.kernels.pinning import Pinned

OUTPUT_SPECS = (
    LABEL_OUTPUT,
    HEAD_POSE_OUTPUT,
    EYE_OUTPUT,
    EYE_PAIR_OUTPUT,
    MOUTH_OUTPUT,
    QUALITY_OUTPUT,
    BLENDSHAPE_OUTPUT,
    VISIBILITY_OUTPUT,
)
"""Scalar fields first: `FaceBuilder` converts everything before BLENDSHAPES to Python values."""
LABEL, HEAD_POSE, EYES, EYE_PAIR, MOUTH, QUALITY, BLENDSHAPES, VISIBILITY = allocate_slices(
    OUTPUT_SPECS
)
OUTPUT_SIZE = sum(spec.size for spec in OUTPUT_SPECS)


class FaceEstimator(NamedTuple):
    """The components that follow a fit. The outputs of one that is None stay NaN.

    Each component's kernel tests for None itself: Numba prunes that branch only for an argument.
    """

    mean_shape: np.ndarray
    jaw_indices: np.ndarray
    exemplars: Exemplars | None
    angles: AngleModel | None
    eyes: EyeModel | None
    eye_network: EyeNetwork | None
    jaw_pitch_degrees: float
    has_mouth: bool


@internal_kernel
def estimate_face(
    estimator: FaceEstimator,
    image: np.ndarray,
    shape: np.ndarray,
    attributes: np.ndarray,
    focal_length: float,
    previous_label: int,
    eye_patch_states: np.ndarray,
    workspace: Workspace,
    out: np.ndarray,
) -> int:
    """Write OUTPUT_SIZE values to `out`, and return the label. `attributes` is the `Fit`'s."""
    for i in range(len(out)):
        out[i] = np.nan
    a, b, _, _ = estimate_similarity(estimator.mean_shape, shape)
    head_pose = out[HEAD_POSE]
    estimate_head_pose(estimator.angles, image, shape, focal_length, workspace, head_pose)
    has_attributes = len(attributes) > 0
    if has_attributes:
        read_head_pose(attributes, image, focal_length, head_pose)
        out[QUALITY.start] = compute_fit_quality(attributes)
        read_blendshapes(attributes, out[BLENDSHAPES])
        head_pose[PITCH] -= estimator.jaw_pitch_degrees * out[BLENDSHAPES.start + JAW_OPEN_INDEX]
        read_visibility(attributes, image, shape, out[VISIBILITY])
    yaw, pitch = np.float64(head_pose[YAW]), np.float64(head_pose[PITCH])
    label = estimate_label(
        estimator.exemplars, shape, estimator.jaw_indices, (a, b), yaw, previous_label, workspace
    )
    if label != NO_LABEL:
        out[LABEL.start] = label - FRONT
    estimate_eye_state(estimator.eyes, image, shape, yaw, pitch, workspace, out[EYES])
    head_angles = yaw, pitch, np.float64(head_pose[ROLL])
    estimate_eyes(
        estimator.eye_network,
        image,
        shape,
        head_angles,
        eye_patch_states,
        workspace,
        out[EYE_PAIR],
        out[BLENDSHAPES],
    )
    if attributes[MOUTH_VISIBILITY] > 0 if has_attributes else estimator.has_mouth:
        out[MOUTH.start] = compute_mouth_openness(shape, math.hypot(a, b))
    return label


@kernel
def estimate_pinned_face(
    estimator: Pinned,
    image: np.ndarray,
    shape: np.ndarray,
    attributes: np.ndarray,
    focal_length: float,
    previous_label: int,
    eye_patch_states: np.ndarray,
    workspace: Pinned,
    out: np.ndarray,
) -> int:
    """The entry point of `estimate_face` from Python."""
    model, buffers = estimator.value, workspace.value
    return estimate_face(
        model,
        image,
        shape,
        attributes,
        focal_length,
        previous_label,
        eye_patch_states,
        buffers,
        out,
    )

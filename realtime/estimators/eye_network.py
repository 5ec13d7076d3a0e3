"""Gaze, lid closure and visibility of the eyes, from one network that runs on each eye."""

import math
from typing import NamedTuple

import numpy as np

from realtime.aam.attributes import BLENDSHAPE_NAMES
from realtime.aam.workspace import Workspace
from realtime.estimators.eye_features import (
    ANGLE_UNIT_DEGREES,
    EyeFrame,
    compute_eye_frame,
    compute_patch_roll,
    convert_to_image_point,
    extract_eye_features,
    roll_direction,
)
from realtime.estimators.output_layout import OutputSpec
from realtime.kernels.jit import internal_kernel
from realtime.kernels.quantized_network import Regressor, run_regressor

EYE_BLENDSHAPES = (
    "eyeBlink",
    "eyeLookDown",
    "eyeLookIn",
    "eyeLookOut",
    "eyeLookUp",
    "eyeSquint",
    "eyeWide",
)
_BLENDSHAPE_INDICES = np.array(
    [
        [BLENDSHAPE_NAMES.index(name + side) for side in ("Left", "Right")]
        for name in EYE_BLENDSHAPES
    ]
)
_BLINK_LEFT, _BLINK_RIGHT = map(BLENDSHAPE_NAMES.index, ("eyeBlinkLeft", "eyeBlinkRight"))
_SMILE_LEFT, _SMILE_RIGHT = map(BLENDSHAPE_NAMES.index, ("mouthSmileLeft", "mouthSmileRight"))
_CONJUGATE_BLENDSHAPES = np.array([0, 1, 3, 2, 4, 5, 6])
"""For each of EYE_BLENDSHAPES, the one of the other eye that moves with it."""

# The network's outputs for one eye, in patch axes.
CLOSED_LOGIT, VISIBLE_LOGIT, OPENNESS = 0, 1, 2
GAZE = 3
"""Yaw and pitch in ANGLE_UNIT_DEGREES."""
IRIS = 5
"""x and y in IRIS_UNIT."""
BLENDSHAPE_ROOTS = 7
"""The square root of each of EYE_BLENDSHAPES, which resolves small activations."""
GAZE_LOG_ERROR = BLENDSHAPE_ROOTS + len(EYE_BLENDSHAPES)
"""The logarithm of the gaze's expected absolute error."""
OUTPUT_COUNT = GAZE_LOG_ERROR + 1
IRIS_UNIT = 0.1
"""Anchor radii."""

# The outputs for the pair of eyes. Pairs start with the subject's left eye.
CLOSED_SCORE, VISIBLE_SCORE = 0, 1
"""Logits less the model's thresholds: that no visible eye is open, and that an eye is visible."""
PAIR_OPENNESS, PAIR_GAZE, PAIR_IRISES = 2, 4, 6
EYE_PAIR_OUTPUT = OutputSpec(
    size=PAIR_IRISES + 4,
    negated=[PAIR_GAZE],
    swapped=[(PAIR_OPENNESS, PAIR_OPENNESS + 1), *((i, i + 2) for i in (6, 7))],
)

MAX_FAR_EYE_YAW_DEGREES, MAX_YAW_DEGREES = 48.0, 68.0
"""Beyond the first the nose hides one eye, and beyond the second the other is seen edge-on."""
MIN_CLOSED_PITCH_DEGREES = -28.0
"""Below this pitch, the open eyes of a person who looks down appear closed."""
DEGREES_PER_LOGIT = 3.0
"""The limits above are ramps of this slope, so that the scores stay continuous in the pose."""
MAX_CLOSED_LOGIT_EXCESS, MAX_VISIBLE_LOGIT_DEFICIT = 3.0, 3.0
"""A pair's logit is the mean of its eyes', but within these of the more open or visible eye's."""
HIDDEN_EYE_LOGIT = 20.0
UNDECIDED_SCORE = -0.4

# The weight of `EyeNetwork.droop_logit` is the product of ramps. Each pair is at 0, then at 1.
DROOP_BLINK_RAMP = 0.2, 0.5
DROOP_VISIBLE_RAMP = 0.0, 3.0
DROOP_YAW_RAMP_DEGREES, DROOP_PITCH_RAMP_DEGREES = (45.0, 25.0), (-24.0, -12.0)
DROOP_SMILE_RAMP = 1.4, 0.4
"""A full smile leaves 40% of the weight: people also smile with closed eyes."""


class EyeNetwork(NamedTuple):
    regressor: Regressor
    """From `extract_eye_features` to the OUTPUT_COUNT outputs of one eye."""
    closed_threshold: float
    """The closed logit of an image that shows nothing: the prior of the training samples."""
    visible_threshold: float
    droop_logit: float
    """Added to the closed logits when the cascade stage's `eyeBlink` is high.

    That is a second estimate, from the whole face. A smile or the head's pose can explain it.
    """


@internal_kernel
def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-min(max(logit, -30.0), 30.0)))


@internal_kernel
def _clip_to_unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@internal_kernel
def _evaluate_ramp(value: float, ramp: tuple[float, float]) -> float:
    return _clip_to_unit((value - ramp[0]) / (ramp[1] - ramp[0]))


@internal_kernel
def _compute_droop_weight(blendshapes: np.ndarray, yaw: float, pitch: float) -> float:
    """`blendshapes` are the cascade stage's, and NaN if it gives none."""
    blink = (blendshapes[_BLINK_LEFT] + blendshapes[_BLINK_RIGHT]) / 2
    smile = (blendshapes[_SMILE_LEFT] + blendshapes[_SMILE_RIGHT]) / 2
    if math.isnan(blink):
        return 0.0
    return (
        _evaluate_ramp(blink, DROOP_BLINK_RAMP)
        * _evaluate_ramp(smile, DROOP_SMILE_RAMP)
        * _evaluate_ramp(abs(yaw), DROOP_YAW_RAMP_DEGREES)
        * _evaluate_ramp(pitch, DROOP_PITCH_RAMP_DEGREES)
    )


@internal_kernel
def _estimate_eye(
    model: EyeNetwork,
    image: np.ndarray,
    frame: EyeFrame,
    yaw: float,
    pitch: float,
    patch_state: np.ndarray,
    workspace: Workspace,
    out: np.ndarray,
) -> None:
    """Write one eye's outputs, with its logits as scores and its iris in pixels."""
    extract_eye_features(image, frame, frame.side * yaw, pitch, patch_state, workspace)
    run_regressor(model.regressor, workspace.features, workspace.levels, workspace.outputs)
    for index in range(OUTPUT_COUNT):
        out[index] = workspace.outputs[index]
    out[CLOSED_LOGIT] -= model.closed_threshold
    yaw_margin = min(MAX_FAR_EYE_YAW_DEGREES + frame.side * yaw, MAX_YAW_DEGREES - abs(yaw))
    visible_score = out[VISIBLE_LOGIT] - model.visible_threshold
    out[VISIBLE_LOGIT] = min(visible_score, yaw_margin / DEGREES_PER_LOGIT)
    if not (0 <= frame.x <= image.shape[1] - 1 and 0 <= frame.y <= image.shape[0] - 1):
        out[VISIBLE_LOGIT] = -HIDDEN_EYE_LOGIT
    out[GAZE] *= frame.side
    out[IRIS], out[IRIS + 1] = convert_to_image_point(
        frame, out[IRIS] * IRIS_UNIT, out[IRIS + 1] * IRIS_UNIT
    )


@internal_kernel
def _replace_hidden_eye(hidden: np.ndarray, other: np.ndarray) -> None:
    """Blend toward the other eye's state, to the degree that only the other eye is visible."""
    weight = _sigmoid(-2 * hidden[VISIBLE_LOGIT]) * _sigmoid(2 * other[VISIBLE_LOGIT])
    for index in (CLOSED_LOGIT, OPENNESS):
        hidden[index] += weight * (other[index] - hidden[index])
    for index in range(len(EYE_BLENDSHAPES)):
        source = BLENDSHAPE_ROOTS + _CONJUGATE_BLENDSHAPES[index]
        target = BLENDSHAPE_ROOTS + index
        hidden[target] += weight * (other[source] - hidden[target])


@internal_kernel
def _compute_gaze_weight(eye: np.ndarray) -> float:
    precision = math.exp(-2 * min(max(eye[GAZE_LOG_ERROR], -5.0), 5.0))
    return precision * _sigmoid(2 * eye[VISIBLE_LOGIT]) * _sigmoid(-eye[CLOSED_LOGIT])


@internal_kernel
def combine_eyes(left: np.ndarray, right: np.ndarray, pitch: float, out: np.ndarray) -> None:
    """Write EYE_PAIR_OUTPUT from two results of `_estimate_eye`, with the gaze in patch axes."""
    left_weight, right_weight = _compute_gaze_weight(left), _compute_gaze_weight(right)
    scale = ANGLE_UNIT_DEGREES / (left_weight + right_weight)
    for i in range(2):
        out[PAIR_GAZE + i] = scale * (left_weight * left[GAZE + i] + right_weight * right[GAZE + i])
        out[PAIR_IRISES + i], out[PAIR_IRISES + 2 + i] = left[IRIS + i], right[IRIS + i]
    if left[VISIBLE_LOGIT] < right[VISIBLE_LOGIT]:
        _replace_hidden_eye(left, right)
    else:
        _replace_hidden_eye(right, left)
    out[PAIR_OPENNESS] = _clip_to_unit(left[OPENNESS])
    out[PAIR_OPENNESS + 1] = _clip_to_unit(right[OPENNESS])
    first, second = left[VISIBLE_LOGIT], right[VISIBLE_LOGIT]
    out[VISIBLE_SCORE] = max((first + second) / 2, max(first, second) - MAX_VISIBLE_LOGIT_DEFICIT)
    first, second = left[CLOSED_LOGIT], right[CLOSED_LOGIT]
    closed_score = min((first + second) / 2, min(first, second) + MAX_CLOSED_LOGIT_EXCESS)
    # Below the limit it is slightly negative, which is undecided and ends a filtered closure.
    max_closed_score = max((pitch - MIN_CLOSED_PITCH_DEGREES) / DEGREES_PER_LOGIT, UNDECIDED_SCORE)
    out[CLOSED_SCORE] = min(closed_score, max_closed_score)


@internal_kernel
def estimate_eyes(
    model: EyeNetwork | None,
    image: np.ndarray,
    shape: np.ndarray,
    head_angles: tuple[float, float, float],
    patch_states: np.ndarray,
    workspace: Workspace,
    out: np.ndarray,
    blendshapes: np.ndarray,
) -> None:
    """Write EYE_PAIR_OUTPUT and replace the eyes' entries of `blendshapes`, by 0 if hidden."""
    if model is None:
        return
    left, right = workspace.parameters[:OUTPUT_COUNT], workspace.parameters[OUTPUT_COUNT:]
    left_frame, right_frame = compute_eye_frame(shape, 0), compute_eye_frame(shape, 1)
    roll = compute_patch_roll(left_frame, head_angles[2])
    yaw, pitch = roll_direction(head_angles[0], head_angles[1], -roll)
    _estimate_eye(model, image, left_frame, yaw, pitch, patch_states[0], workspace, left)
    _estimate_eye(model, image, right_frame, yaw, pitch, patch_states[1], workspace, right)
    droop_logit = model.droop_logit * _compute_droop_weight(blendshapes, yaw, pitch)
    for eye in (left, right):
        eye[CLOSED_LOGIT] += droop_logit * _evaluate_ramp(eye[VISIBLE_LOGIT], DROOP_VISIBLE_RAMP)
    combine_eyes(left, right, min(pitch, head_angles[1]), out)
    out[PAIR_GAZE], out[PAIR_GAZE + 1] = roll_direction(
        np.float64(out[PAIR_GAZE]), np.float64(out[PAIR_GAZE + 1]), roll
    )
    weight = _sigmoid(2 * out[VISIBLE_SCORE])
    for i in range(len(EYE_BLENDSHAPES)):
        for side, eye in enumerate((left, right)):
            value = _clip_to_unit(eye[BLENDSHAPE_ROOTS + i]) ** 2
            blendshapes[_BLENDSHAPE_INDICES[i, side]] = weight * value

"""Eye openness and eye state, from a band across both eyes of a 68-point face.

They are estimated from appearance, not from the eyelid landmarks: narrow, smiling and downcast
eyes have the same landmarks as closed ones.
"""

from typing import NamedTuple

import numpy as np

from realtime.aam.features import FeatureExtractor, compute_features
from realtime.aam.workspace import Workspace
from realtime.estimators.output_layout import OutputSpec
from realtime.kernels.jit import internal_kernel
from realtime.kernels.orientation_histograms import CELLS_PER_SIDE, FEATURES_PER_POINT
from realtime.kernels.quantized_network import Regressor, run_regressor

OPEN, LOWERED, CLOSED, NOT_VISIBLE = range(4)

LEFT_OPENNESS, RIGHT_OPENNESS, STATE = range(3)
EYE_OUTPUT = OutputSpec(size=3, swapped=[(LEFT_OPENNESS, RIGHT_OPENNESS)])


class EyeThresholds(NamedTuple):
    lowered_logit: float
    closed_logit: float
    """Downcast eyes, and closed eyes in a poor image, have logits between these two."""
    min_pitch_degrees: float
    """Below this pitch, the eyes of a person who looks down appear closed."""
    profile_yaw_degrees: float
    min_profile_pitch_degrees: float
    """The limit beyond that yaw: from the side, a downcast eye shows only its eyelid."""


class EyeModel(NamedTuple):
    extractor: FeatureExtractor
    regressor: Regressor
    """To three pairs, each the subject's left eye and then their right: the openness, the logit
    that the eye is closed, and the logit that it is visible."""
    anchor_indices: np.ndarray
    """The landmarks that position the extractor. A blink does not move them."""
    thresholds: EyeThresholds


@internal_kernel
def _add_brightness_features(extractor: FeatureExtractor, workspace: Workspace) -> None:
    """Add each descriptor's brightness, which identifies sunglasses. Orientations omit it."""
    corners, size = extractor.corners, CELLS_PER_SIDE * extractor.cell_size
    feature_count = (len(corners) + 1) * FEATURES_PER_POINT
    features = workspace.features[feature_count - len(corners) : feature_count]
    max_brightness = 1.0
    for point in range(len(corners)):
        brightness = np.float32(0)
        for row in range(corners[point, 1] + 2, corners[point, 1] + size, 2):
            first = row * extractor.mesh.width + corners[point, 0]
            for index in range(first + 2, first + size, 2):
                brightness += workspace.texture[index]
        features[point] = brightness
        max_brightness = max(max_brightness, float(brightness))
    for point in range(len(corners)):
        features[point] *= 0.5 / max_brightness


@internal_kernel
def is_pitched_down(thresholds: EyeThresholds, yaw: float, pitch: float) -> bool:
    if abs(yaw) > thresholds.profile_yaw_degrees:
        return pitch < thresholds.min_profile_pitch_degrees
    return pitch < thresholds.min_pitch_degrees


@internal_kernel
def estimate_eye_state(
    model: EyeModel | None,
    image: np.ndarray,
    shape: np.ndarray,
    yaw: float,
    pitch: float,
    workspace: Workspace,
    out: np.ndarray,
) -> None:
    """Write EYE_OUTPUT. The state is that of the most open visible eye."""
    if model is None:
        return
    anchors, thresholds = workspace.points[: len(model.anchor_indices)], model.thresholds
    for i, index in enumerate(model.anchor_indices):
        anchors[i, 0], anchors[i, 1] = shape[index, 0], shape[index, 1]
    compute_features(model.extractor, image, anchors, workspace)
    _add_brightness_features(model.extractor, workspace)
    run_regressor(model.regressor, workspace.features, workspace.levels, workspace.outputs)
    outputs, state = workspace.outputs, NOT_VISIBLE
    for eye in range(2):
        out[LEFT_OPENNESS + eye] = min(max(outputs[eye], 0.0), 1.0)
        if outputs[4 + eye] > 0:
            logit = outputs[2 + eye]
            if logit < thresholds.lowered_logit:
                state = OPEN
            else:
                state = min(state, LOWERED if logit < thresholds.closed_logit else CLOSED)
    out[STATE] = NOT_VISIBLE if state != OPEN and is_pitched_down(thresholds, yaw, pitch) else state

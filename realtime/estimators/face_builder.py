"""From a fit and the estimators' outputs to a `Face`."""

import math

import numpy as np

from realtime.aam.attributes import BLENDSHAPE_NAMES
from realtime.aam.fitter import MIN_CONFIDENCE, Fit
from realtime.estimators.eye_features import create_eye_patch_states
from realtime.estimators.eye_filter import create_eye_filter_state, filter_eyes
from realtime.estimators.eye_network import PAIR_IRISES
from realtime.estimators.face_buffers import FaceBuffer, generate_face_buffers
from realtime.estimators.face_estimator import (
    BLENDSHAPES,
    EYE_PAIR,
    EYES,
    HEAD_POSE,
    LABEL,
    MOUTH,
    OUTPUT_SPECS,
    QUALITY,
    estimate_pinned_face,
)
from realtime.estimators.history import FaceHistory
from realtime.estimators.output_layout import build_mirror_transform
from realtime.estimators.pose_label import FRONT, LABELS
from realtime.kernels.pinning import Pinned
from realtime.results import Face

_MIRROR_ORDER, _MIRROR_SIGNS = build_mirror_transform(OUTPUT_SPECS)
_LABEL_NAMES = {float(index - FRONT): name for index, name in enumerate(LABELS)}
_EYE_PAIR_SCALARS = slice(EYE_PAIR.start, EYE_PAIR.start + PAIR_IRISES)


class FaceBuilder:
    """Runs a pinned `FaceEstimator` for one camera, and converts its outputs to `Face` fields."""

    def __init__(
        self, estimator: Pinned, fov_degrees: float, mirrored: bool, workspace: Pinned
    ) -> None:
        self.estimator = estimator
        self.focal_length = 0.5 / math.tan(math.radians(fov_degrees / 2))
        """In lengths of the image's longer side."""
        self._mirrored = mirrored
        self._workspace = workspace

    def estimate_face(
        self, image: np.ndarray, face_id: int, fit: Fit, history: FaceHistory, timestamp: float = 0
    ) -> Face:
        buffer = next(generate_face_buffers(len(fit.shape), 1))
        buffer.landmarks[:] = fit.shape
        history.label = estimate_pinned_face(
            self.estimator,
            image,
            fit.shape,
            fit.attributes,
            self.focal_length,
            history.label,
            create_eye_patch_states(),
            self._workspace,
            buffer.outputs,
        )
        filter_eyes(create_eye_filter_state(), buffer.outputs[EYE_PAIR], 0.0)
        return self.build_face(face_id, fit.confidence, buffer, history, timestamp)

    def build_face(
        self,
        face_id: int,
        confidence: float,
        buffer: FaceBuffer,
        history: FaceHistory,
        timestamp: float,
    ) -> Face:
        """Convert a filled `buffer`, once. `x == x` is false for NaN, which means unknown."""
        landmarks, outputs, numbers, iris_array, visibility_array = buffer
        if self._mirrored:
            outputs[:] = outputs[_MIRROR_ORDER] * _MIRROR_SIGNS
        values: list = numbers.tolist()
        label, mouth, quality = values[LABEL.start], values[MOUTH.start], values[QUALITY.start]
        yaw, pitch, roll, x, y, z = values[HEAD_POSE]
        position = blendshapes = visibility = None
        if yaw == yaw:
            position = x, y, z
        else:
            yaw = pitch = roll = None
        if quality == quality:
            confidence = MIN_CONFIDENCE + quality * (confidence - MIN_CONFIDENCE)
            blendshapes = dict(zip(BLENDSHAPE_NAMES, values[BLENDSHAPES]))  # noqa: B905
            visibility = visibility_array

        eye_openness = eyes_closed = irises = None
        is_closed, is_visible, left, right, gaze_yaw, gaze_pitch = values[_EYE_PAIR_SCALARS]
        if gaze_yaw == gaze_yaw:
            irises = iris_array
        else:
            gaze_yaw = gaze_pitch = None
        if is_visible == is_visible:
            if is_closed == is_closed:
                eyes_closed = is_closed == 1.0
            if is_visible == 1.0:
                eye_openness = left, right
        else:
            left, right, eye_state = values[EYES]
            if eye_state == eye_state:
                eye_openness = left, right
                eyes_closed = history.update_eyes_closed(eye_state, timestamp)
        fields = (
            face_id,
            _LABEL_NAMES.get(label),
            confidence,
            landmarks,
            yaw,
            pitch,
            roll,
            position,
            eye_openness,
            mouth if mouth == mouth else None,
            eyes_closed,
            gaze_yaw,
            gaze_pitch,
            irises,
            blendshapes,
            visibility,
        )
        # `Face(*fields)` would add a third to this method's time when the CPU cache is cold.
        return tuple.__new__(Face, fields)

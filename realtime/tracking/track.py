"""One tracked face, and the single compiled call that advances it by a frame."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import boolean, float64, intp, typeof

from realtime.aam.cascade.fitter import FastFitter
from realtime.aam.cascade.stage import apply_stage
from realtime.aam.fitter import MIN_CONFIDENCE, Fit
from realtime.estimators.eye_features import create_eye_patch_states
from realtime.estimators.eye_filter import create_eye_filter_state, filter_eyes
from realtime.estimators.face_buffers import FaceBuffer, generate_face_buffers
from realtime.estimators.face_builder import FaceBuilder
from realtime.estimators.face_estimator import EYE_PAIR, estimate_face
from realtime.estimators.history import FaceHistory
from realtime.face_model import FaceModel
from realtime.geometry.box import Box
from realtime.kernels.jit import IMAGE_TYPE, SHAPE_TYPE, VECTOR_TYPE, compile_unchecked, leaf_kernel
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.sampling import as_kernel_image
from realtime.results import Face
from realtime.tracking.attribute_smoothing import smooth_attributes
from realtime.tracking.identities import Identity
from realtime.tracking.smoothing import (
    DEFAULT_TIME_DELTA_SECONDS,
    create_smoothing_state,
    predict_initial_shape,
    smooth_shape,
)


class TrackArrays(NamedTuple):
    initial_shape: np.ndarray
    shape: np.ndarray
    """The last fit, before smoothing."""
    attributes: np.ndarray
    smoothing_state: np.ndarray
    smoothed_attributes: np.ndarray
    eye_filter_state: np.ndarray
    eye_patch_states: np.ndarray


class Track:
    __slots__ = (
        "arrays",
        "bounds",
        "buffer",
        "confidence",
        "displacement",
        "history",
        "identity",
        "pinned_arrays",
        "template_timestamp",
        "timestamp",
    )

    def __init__(self, mean_shape: np.ndarray, fit: Fit, identity: Identity) -> None:
        self.arrays = TrackArrays(
            initial_shape=fit.shape.copy(),
            shape=fit.shape.copy(),
            attributes=fit.attributes.copy(),
            smoothing_state=create_smoothing_state(mean_shape, fit.shape),
            smoothed_attributes=fit.attributes.copy(),
            eye_filter_state=create_eye_filter_state(),
            eye_patch_states=create_eye_patch_states(),
        )
        self.pinned_arrays = pin_value(self.arrays)
        self.identity = identity
        self.buffer: FaceBuffer
        """The smoothed shape and the outputs of the last frame."""
        self.history = FaceHistory()
        self.confidence = fit.confidence
        self.displacement = 0.0
        """The mean distance from the predicted to the fitted points, in box sizes."""
        self.bounds = 0.0, 0.0, 0.0
        self.timestamp = self.template_timestamp = -math.inf

    @property
    def box(self) -> Box:
        return Box(*self.bounds)

    def get_fit(self) -> Fit:
        return Fit(self.arrays.shape, self.confidence, self.arrays.attributes)


@leaf_kernel
def advance_track(
    tracking_model: Pinned | None,
    estimator: Pinned,
    pinned_workspace: Pinned,
    arrays: Pinned,
    image: np.ndarray,
    time_delta: float,
    focal_length: float,
    previous_label: int,
    has_fit: bool,
    smoothed: np.ndarray,
    outputs: np.ndarray,
) -> tuple[bool, float, int, float, tuple[float, float, float]]:
    """Predict, fit, smooth and estimate. With `has_fit`, the fit is in `arrays` already.

    Return whether that succeeded, the confidence, the label, `Track.displacement` and
    `Track.bounds`. If it did not, the caller must fit from `arrays.initial_shape` and call again.
    """
    initial_shape, shape, attributes, state, smoothed_attributes, eye_state, patches = arrays.value
    workspace, confidence = pinned_workspace.value, 0.0
    if not has_fit:
        predict_initial_shape(state, shape, time_delta, initial_shape)
        needs_refit = True
        if tracking_model is not None:
            confidence, needs_refit = apply_stage(
                tracking_model.value, image, initial_shape, workspace, shape, attributes
            )
        if needs_refit:
            return False, confidence, previous_label, 0.0, (0.0, 0.0, 0.0)
    model = estimator.value
    smooth_shape(state, model.mean_shape, shape, time_delta, smoothed)
    smooth_attributes(smoothed_attributes, attributes, time_delta)
    label = estimate_face(
        model,
        image,
        smoothed,
        smoothed_attributes,
        focal_length,
        previous_label,
        patches,
        workspace,
        outputs,
    )
    filter_eyes(eye_state, outputs[EYE_PAIR], time_delta)
    left = top = math.inf
    right = bottom = -math.inf
    distance = 0.0
    for i in range(len(shape)):
        x, y = np.float64(shape[i, 0]), np.float64(shape[i, 1])
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        x, y = x - initial_shape[i, 0], y - initial_shape[i, 1]
        distance += math.sqrt(x * x + y * y)
    size = max(right - left, bottom - top)
    bounds = (left + right) / 2, (top + bottom) / 2, size
    return True, confidence, label, distance / len(shape) / size, bounds


class TrackUpdater:
    """Advances tracks with one model, camera and workspace. Images come from `view_frame`."""

    def __init__(self, model: FaceModel, builder: FaceBuilder, workspace: Pinned) -> None:
        self._fitter, self._builder, self._workspace = model.fitter, builder, workspace
        is_fast = isinstance(model.fitter, FastFitter)
        tracking_model = model.fitter.tracking_model if is_fast else None  # type: ignore[union-attr]
        self._models = tracking_model, model.estimator, workspace
        self._advance: Callable = advance_track
        self._buffers = generate_face_buffers(model.scheme.point_count)

    def create_track(
        self, image: np.ndarray, fit: Fit, identity: Identity, timestamp: float
    ) -> Track:
        track = Track(self._fitter.shape_model.mean, fit, identity)
        if self._advance is advance_track:
            pinned_types = map(typeof, (*self._models, track.pinned_arrays))
            entry_point = compile_unchecked(
                advance_track,
                *pinned_types,
                IMAGE_TYPE,
                float64,
                float64,
                intp,
                boolean,
                SHAPE_TYPE,
                VECTOR_TYPE,
            )
            self._advance = partial(entry_point, *self._models)
        track.buffer = next(self._buffers)
        self._apply_fit(track, image, fit, DEFAULT_TIME_DELTA_SECONDS)
        track.timestamp = timestamp
        return track

    def update_track(self, track: Track, image: np.ndarray, timestamp: float) -> bool:
        """Return whether the face is still there. If not, its bounds and timestamp are kept."""
        time_delta = timestamp - track.timestamp
        if time_delta <= 0:
            time_delta = DEFAULT_TIME_DELTA_SECONDS
        track.buffer = buffer = next(self._buffers)
        is_fitted, confidence, label, displacement, bounds = self._advance(
            track.pinned_arrays,
            image,
            time_delta,
            self._builder.focal_length,
            track.history.label,
            False,
            buffer.landmarks,
            buffer.outputs,
        )
        if is_fitted:
            track.confidence, track.history.label = confidence, label
            track.displacement, track.bounds = displacement, bounds
        else:
            initial_shape = track.arrays.initial_shape
            fit = self._fitter.track_shape(as_kernel_image(image), initial_shape, self._workspace)
            if not fit.confidence >= MIN_CONFIDENCE:
                return False
            self._apply_fit(track, image, fit, time_delta)
        track.timestamp = timestamp
        return True

    def build_face(self, track: Track) -> Face:
        return self._builder.build_face(
            track.identity.id, track.confidence, track.buffer, track.history, track.timestamp
        )

    def _apply_fit(self, track: Track, image: np.ndarray, fit: Fit, time_delta: float) -> None:
        track.arrays.shape[:], track.arrays.attributes[:] = fit.shape, fit.attributes
        track.confidence = fit.confidence
        _, _, track.history.label, track.displacement, track.bounds = self._advance(
            track.pinned_arrays,
            image,
            time_delta,
            self._builder.focal_length,
            track.history.label,
            True,
            track.buffer.landmarks,
            track.buffer.outputs,
        )

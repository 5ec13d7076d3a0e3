"""Smoothing of a track's attribute vector, with a gain that rises with the innovation."""

import math

import numpy as np

from realtime.aam import attributes as layout
from realtime.kernels.jit import internal_kernel, leaf_kernel
from realtime.tracking.smoothing import compute_gain

RATE = 5.0
"""Per second: how fast an estimate follows its measurement when the innovation is zero."""
AXIS_NOISE, ANCHOR_NOISE_CM, LOG_SCALE_NOISE, LOGIT_NOISE = 0.012, 0.03, 0.006, 0.25
"""An innovation of this size doubles the rate."""


@internal_kernel
def _smooth_group(
    state: np.ndarray, measured: np.ndarray, start: int, stop: int, noise: float, time_delta: float
) -> None:
    innovation = 0.0
    for i in range(start, stop):
        innovation += (measured[i] - state[i]) ** 2
    gain = compute_gain(RATE, innovation / noise**2, time_delta)
    for i in range(start, stop):
        state[i] += gain * (measured[i] - state[i])


@leaf_kernel
def smooth_attributes(state: np.ndarray, measured: np.ndarray, time_delta: float) -> None:
    """Move `state` toward `measured`, taken `time_delta` seconds later. Both may be empty."""
    if not len(state):
        return
    anchor_noise = ANCHOR_NOISE_CM * math.exp(measured[layout.LOG_SCALE])
    for start, stop, noise in (
        (layout.VALIDITY, layout.LOG_ERROR, LOGIT_NOISE),
        (layout.LOG_ERROR, layout.HEAD_X_AXIS, LOGIT_NOISE),
        (layout.HEAD_X_AXIS, layout.ANCHOR, AXIS_NOISE),
        (layout.ANCHOR, layout.LOG_SCALE, anchor_noise),
        (layout.LOG_SCALE, layout.MOUTH_VISIBILITY, LOG_SCALE_NOISE),
    ):
        _smooth_group(state, measured, start, stop, noise, time_delta)
    for i in range(layout.MOUTH_VISIBILITY, layout.ATTRIBUTE_COUNT):
        residual = measured[i] - state[i]
        state[i] += compute_gain(RATE, (residual / LOGIT_NOISE) ** 2, time_delta) * residual

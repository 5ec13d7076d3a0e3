"""An adaptive low-pass filter for shapes, driven by timestamps.

As in the One Euro filter, the gain rises with the innovation. The pose and the aligned shape are
filtered separately, since a head moves far more than it deforms. The pose is extrapolated with
its velocity, so that a constant motion has no lag.
"""

import math

import numpy as np

from realtime.geometry.similarity import apply_similarity, estimate_similarity, invert_similarity
from realtime.kernels.jit import leaf_kernel

POSE_RATE, SHAPE_RATE = 3.0, 1.5
"""Per second: the rate at which each estimate converges when the innovation is small."""
POSE_NOISE, SHAPE_NOISE = 0.0028, 0.005
"""Face radii. An innovation of this size doubles the rate."""
MOMENTUM = 0.9
"""The fraction of the last velocity with which the next initial shape is extrapolated."""
DEFAULT_TIME_DELTA_SECONDS = 1 / 30
"""Assumed when timestamps do not increase."""
MAX_EXTRAPOLATION_SECONDS = 0.2

_POSE, _VELOCITY, _CENTER, _SPEED, _PREVIOUS_SPEED, _ALIGNED = 0, 2, 4, 5, 6, 7
"""State rows: (a, b) and (x, y), their rates, the raw center, its last two rates, the points."""


def create_smoothing_state(mean: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Return the state of a stationary face at `shape`."""
    state = np.zeros((_ALIGNED + len(shape), 2), np.float32)
    pose = estimate_similarity(mean, shape)
    state[_POSE], state[_POSE + 1], state[_CENTER] = pose[:2], pose[2:], pose[2:]
    apply_similarity(invert_similarity(pose), shape, state[_ALIGNED:])
    return state


def get_speed(state: np.ndarray) -> float:
    """Return the speed in pixels per second, between the last two shapes."""
    return math.hypot(*state[_SPEED])


def get_previous_speed(state: np.ndarray) -> float:
    """Return the speed one frame earlier, which excludes a jump in the last frame."""
    return math.hypot(state.item(_PREVIOUS_SPEED, 0), state.item(_PREVIOUS_SPEED, 1))


@leaf_kernel
def predict_initial_shape(
    state: np.ndarray, shape: np.ndarray, time_delta: float, out: np.ndarray
) -> None:
    """Write the predicted shape of the face that was at `shape`, `time_delta` seconds ago."""
    horizon = MOMENTUM * time_delta if time_delta <= MAX_EXTRAPOLATION_SECONDS else 0.0
    apply_similarity((1.0, 0.0, horizon * state[_SPEED, 0], horizon * state[_SPEED, 1]), shape, out)


@leaf_kernel
def compute_gain(rate: float, innovation: float, time_delta: float) -> float:
    """`innovation` is squared, and in units of the noise."""
    ratio = rate * time_delta * (1 + innovation + 0.1 * innovation * innovation)
    return ratio / (1 + ratio)


@leaf_kernel
def smooth_shape(
    state: np.ndarray, mean: np.ndarray, shape: np.ndarray, time_delta: float, out: np.ndarray
) -> None:
    """Update `state` with `shape`, measured `time_delta` seconds later. Write the estimate."""
    pose = estimate_similarity(mean, shape)
    horizon = time_delta if time_delta <= MAX_EXTRAPOLATION_SECONDS else 0.0
    innovation = 0.0
    for i in range(4):
        row, axis = i // 2, i % 2
        state[_POSE + row, axis] += horizon * state[_VELOCITY + row, axis]
        innovation += (pose[i] - state[_POSE + row, axis]) ** 2
    gain = compute_gain(
        POSE_RATE, innovation / (POSE_NOISE * math.hypot(pose[0], pose[1])) ** 2, time_delta
    )
    # The lower bound keeps a burst of frames from implying a high velocity.
    span = max(time_delta, DEFAULT_TIME_DELTA_SECONDS / 8)
    for i in range(4):
        row, axis = i // 2, i % 2
        residual = pose[i] - state[_POSE + row, axis]
        state[_POSE + row, axis] += gain * residual
        velocity = state[_VELOCITY + row, axis] if horizon else 0.0
        state[_VELOCITY + row, axis] = velocity + 0.5 * gain * gain / (2 - gain) * residual / span
    for axis in range(2):
        state[_PREVIOUS_SPEED, axis] = state[_SPEED, axis]
        state[_SPEED, axis] = (pose[2 + axis] - state[_CENTER, axis]) / max(
            time_delta, DEFAULT_TIME_DELTA_SECONDS / 2
        )
        state[_CENTER, axis] = pose[2 + axis]

    aligned = state[_ALIGNED:]
    apply_similarity(invert_similarity(pose), shape, out)
    mean_innovation = 0.0
    for i in range(len(out)):
        mean_innovation += (
            (out[i, 0] - aligned[i, 0]) ** 2 + (out[i, 1] - aligned[i, 1]) ** 2
        ) / len(out)
    # Each point's own innovation counts too, so that a blink is not filtered out.
    for i in range(len(out)):
        dx, dy = out[i, 0] - aligned[i, 0], out[i, 1] - aligned[i, 1]
        gain = compute_gain(
            SHAPE_RATE, (mean_innovation + dx * dx + dy * dy) / (2 * SHAPE_NOISE**2), time_delta
        )
        aligned[i, 0] += gain * dx
        aligned[i, 1] += gain * dy
    a, b, x, y = state[_POSE, 0], state[_POSE, 1], state[_POSE + 1, 0], state[_POSE + 1, 1]
    apply_similarity((np.float64(a), np.float64(b), np.float64(x), np.float64(y)), aligned, out)

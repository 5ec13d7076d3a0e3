"""Temporal filtering of the eye network's scores and gaze, and the decision on the eye state."""

import math

import numpy as np

from realtime.estimators.eye_network import (
    CLOSED_SCORE,
    PAIR_GAZE,
    PAIR_OPENNESS,
    UNDECIDED_SCORE,
    VISIBLE_SCORE,
)
from realtime.kernels.jit import internal_kernel, leaf_kernel

MAX_SCORE = 6.0
SCORE_TIME_CONSTANT_SECONDS = 0.5
MIN_SCORE_JUMP, JUMP_PER_NOISE = 1.5, 4.0
"""A change of this size plus this multiple of the noise, as in a blink, passes at once."""
MAX_SCORE_NOISE = 2.5
GAZE_TIME_CONSTANT_SECONDS, GAZE_JUMP_DEGREES = 0.1, 10.0
ENTER_SCORE, EXIT_SCORE = 0.7, 0.1
"""Eyes become open or closed beyond the first, and stay so until the score is within the second."""
VISIBLE_HYSTERESIS = 0.7
MAX_OPENNESS_ABOVE_BLINK, SCORE_PER_OPENNESS = 0.11, 60.0
"""Lids that stay this far above a person's own blinks may be lowered for a glance, so they give
UNDECIDED_SCORE. On validation faces, closed eyes read about 0.03 and downcast ones 0.3."""
GLANCE_SECONDS = 0.3, 3.0
"""That applies only within these times. Earlier it is a blink; later it needs an alarm anyway."""
MAX_BLINK_OPENNESS_RISE = 0.03
"""By one closure, so that a few glances or half-seen blinks don't raise the reference."""

# A state holds two score filters, then the last decisions and gaze, which are NaN if unknown.
_SCORE, _MEASUREMENT, _NOISE = range(3)
_CLOSED_FILTER, _VISIBLE_FILTER, _IS_VISIBLE, _IS_CLOSED, _GAZE = 0, 3, 6, 7, 8
_CLOSURE_OPENNESS, _BLINK_OPENNESS, _CLOSURE_SECONDS = 10, 11, 12
"""The least openness in the current closure, and in the earlier ones. Infinite until known."""


def create_eye_filter_state() -> np.ndarray:
    return np.array([0.0] * _IS_VISIBLE + [np.nan] * 4 + [np.inf] * 2 + [0.0])


@internal_kernel
def _compute_gain(distance: float, jump: float, min_gain: float) -> float:
    """Rises from `min_gain` at a `distance` of half of `jump` to 1 at `jump`."""
    return min(max(2 * distance / jump - 1, min_gain), 1.0)


@internal_kernel
def _filter_score(state: np.ndarray, measurement: float, min_gain: float) -> float:
    """Average changes that are within the score's own noise, and follow larger ones at once.

    The noise is the mean absolute change of the measurement between frames.
    """
    change, state[_MEASUREMENT] = abs(measurement - state[_MEASUREMENT]), measurement
    innovation = min(max(measurement, -MAX_SCORE), MAX_SCORE) - state[_SCORE]
    jump = MIN_SCORE_JUMP + JUMP_PER_NOISE * state[_NOISE]
    state[_SCORE] += _compute_gain(abs(innovation), jump, min_gain) * innovation
    state[_NOISE] += min_gain * (min(change, MAX_SCORE_NOISE) - state[_NOISE])
    return state[_SCORE]


@internal_kernel
def _limit_by_blinks(
    state: np.ndarray, closed_score: float, openness: float, time_delta: float
) -> float:
    if state[_IS_CLOSED] == 0:
        if state[_CLOSURE_OPENNESS] < np.inf:
            limit = state[_BLINK_OPENNESS] + MAX_BLINK_OPENNESS_RISE
            state[_BLINK_OPENNESS] = min(state[_CLOSURE_OPENNESS], limit)
        state[_CLOSURE_OPENNESS], state[_CLOSURE_SECONDS] = np.inf, 0.0
    else:
        state[_CLOSURE_SECONDS] += time_delta
    if not GLANCE_SECONDS[0] < state[_CLOSURE_SECONDS] < GLANCE_SECONDS[1]:
        return closed_score
    margin = state[_BLINK_OPENNESS] + MAX_OPENNESS_ABOVE_BLINK - openness
    return min(closed_score, max(SCORE_PER_OPENNESS * margin, UNDECIDED_SCORE))


@leaf_kernel
def filter_eyes(state: np.ndarray, pair: np.ndarray, time_delta: float) -> None:
    """Replace the scores of `pair`, an EYE_PAIR_OUTPUT, by decisions, and filter its gaze.

    A decision is 1 or 0. That on closure is NaN if the eyes are not visible or the image does not
    decide it, and the gaze is NaN unless the eyes are open.
    """
    if np.isnan(pair[CLOSED_SCORE]):
        return
    is_first = np.isnan(state[_IS_VISIBLE])
    gain = 1.0 if is_first else 1 - math.exp(-time_delta / SCORE_TIME_CONSTANT_SECONDS)
    visible_score = _filter_score(state[_VISIBLE_FILTER:], pair[VISIBLE_SCORE], gain)
    if is_first or abs(visible_score) > VISIBLE_HYSTERESIS:
        state[_IS_VISIBLE] = visible_score > 0
    openness = max(pair[PAIR_OPENNESS], pair[PAIR_OPENNESS + 1])
    closed_score = _limit_by_blinks(state, pair[CLOSED_SCORE], openness, time_delta)
    if abs(closed_score - UNDECIDED_SCORE) < 1e-6:  # a limit and not noise, so it applies at once
        state[_CLOSED_FILTER + _SCORE] = min(state[_CLOSED_FILTER + _SCORE], 0.0)
    closed_score = _filter_score(state[_CLOSED_FILTER:], closed_score, gain)
    is_closed = 1.0 if closed_score > 0 else 0.0
    margin = EXIT_SCORE if is_closed == state[_IS_CLOSED] else ENTER_SCORE
    state[_IS_CLOSED] = is_closed if state[_IS_VISIBLE] and abs(closed_score) > margin else np.nan
    if state[_IS_CLOSED] == 1:
        state[_CLOSURE_OPENNESS] = min(state[_CLOSURE_OPENNESS], openness)
    pair[CLOSED_SCORE], pair[VISIBLE_SCORE] = state[_IS_CLOSED], state[_IS_VISIBLE]

    yaw_change, pitch_change = (
        pair[PAIR_GAZE] - state[_GAZE],
        pair[PAIR_GAZE + 1] - state[_GAZE + 1],
    )
    if state[_IS_CLOSED] != 0:
        pair[PAIR_GAZE] = pair[PAIR_GAZE + 1] = np.nan
    elif not np.isnan(yaw_change):
        distance = math.sqrt(yaw_change * yaw_change + pitch_change * pitch_change)
        gain = 1 - math.exp(-time_delta / GAZE_TIME_CONSTANT_SECONDS)
        gain = _compute_gain(distance, GAZE_JUMP_DEGREES, gain)
        pair[PAIR_GAZE] = state[_GAZE] + gain * yaw_change
        pair[PAIR_GAZE + 1] = state[_GAZE + 1] + gain * pitch_change
    state[_GAZE], state[_GAZE + 1] = pair[PAIR_GAZE], pair[PAIR_GAZE + 1]

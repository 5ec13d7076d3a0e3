from itertools import pairwise

import numpy as np
import pytest

from realtime.estimators.eye_filter import create_eye_filter_state, filter_eyes
from realtime.estimators.eye_network import CLOSED_SCORE, PAIR_GAZE, UNDECIDED_SCORE


def filter_frame(state, closed_score, visible_score, gaze=0j, fps=30, openness=1):
    """Return whether the eyes are closed, and the gaze. Either may be None."""
    pair = np.array(
        [closed_score, visible_score, openness, openness, gaze.real, gaze.imag], np.float32
    )
    filter_eyes(state, pair, 1 / fps)
    is_closed, gaze = pair[CLOSED_SCORE], complex(*pair[PAIR_GAZE:])
    return None if np.isnan(is_closed) else bool(is_closed), None if np.isnan(gaze) else gaze


def filter_states(closed_scores, fps, visible_scores=6.0):
    state, frames = create_eye_filter_state(), np.broadcast(closed_scores, visible_scores)
    return [filter_frame(state, *scores, fps=fps)[0] for scores in frames]


@pytest.mark.parametrize(
    ("closed_score", "visible_score", "expected"),
    [(3, 3, True), (-3, 3, False), (0.3, 3, None), (-0.3, 3, None), (9, -1, None), (-9, -1, None)],
)
def test_first_frame_decides_state(closed_score, visible_score, expected):
    assert filter_states([closed_score], 30, visible_score) == [expected]


@pytest.mark.parametrize("fps", [5, 30, 60])
def test_blink_passes_without_delay(fps):
    is_closed = [False] * fps + [True] * (fps // 5) + [False] * fps
    assert filter_states(np.where(is_closed, 2.5, -7), fps) == is_closed


@pytest.mark.parametrize("fps", [10, 30, 60])
@pytest.mark.parametrize("mean_score", [-2, -0.7, 0, 0.7, 2])
def test_held_pose_does_not_flicker(fps, mean_score):
    scores = np.random.default_rng(0).normal(mean_score, 0.4, 10 * fps)
    states = filter_states(scores, fps)
    assert sum(before != after for before, after in pairwise(states)) <= 1


def test_undecided_eyes_do_not_stay_closed_after_blink():
    assert filter_states([-7] * 30 + [5] * 5 + [0] * 30, 30)[-25:] == [None] * 25


@pytest.mark.parametrize(
    ("blink_openness", "held_openness", "expected"),
    [(0.0, 0.25, None), (0.0, 0.05, True), (0.2, 0.25, True), (None, 0.25, True)],
)
def test_lids_above_own_blinks_are_not_closed(blink_openness, held_openness, expected):
    blink = [] if blink_openness is None else [(8, blink_openness)] * 4
    frames = [(-8, 1)] * 10 + blink + [(-8, 1)] * 10 + [(7, held_openness)] * 120
    state = create_eye_filter_state()
    states = [filter_frame(state, score, 6, openness=openness)[0] for score, openness in frames]
    held = states[-120:]
    assert held[12:88] == [expected] * 76
    assert held[:8] + held[93:] == [True] * 35


def test_limit_ends_noisy_closure_at_once():
    noisy_closure = 5 + 2 * (-1) ** np.arange(30)
    assert filter_states([*noisy_closure, UNDECIDED_SCORE], 30)[-2:] == [True, None]


def test_noisy_visibility_of_sunglasses_gives_no_state():
    visible_scores = np.random.default_rng(0).normal(-1.5, 1, 300)
    assert filter_states(6, 30, visible_scores) == [None] * 300


def test_gaze_follows_saccade_and_averages_noise():
    state = create_eye_filter_state()
    gazes = [filter_frame(state, -6, 6, complex(yaw, 5))[1] for yaw in [1, -1] * 15 + [25]]
    assert abs(gazes[-2] - 5j) < 0.25
    assert gazes[-1] == pytest.approx(25 + 5j)
    assert filter_frame(state, 6, 6) == (True, None)

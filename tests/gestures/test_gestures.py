"""Gestures and totals of constructed signals with known answers."""

import numpy as np
import pytest

from realtime.gestures.facial import find_blinks, find_smiles, find_yawns
from realtime.gestures.head import find_head_shakes, find_nods
from realtime.gestures.signals import SignalRecorder
from realtime.gestures.statistics import sum_label_seconds, summarize_signals
from support.results import FACE

CLOSED = {"eyes_closed": True, "eye_openness": (0.05, 0.05)}
FINDERS = find_blinks, find_smiles, find_yawns, find_nods, find_head_shakes
frame_rates = pytest.mark.parametrize("fps", [10, 30, 60])


def record(get_changes, fps=30, timestamps=None):
    """Record 10 s of FACE, changed by `get_changes(timestamp)`. None is an absent face."""
    recorder, rng = SignalRecorder(), np.random.default_rng(0)
    for timestamp in np.arange(10 * fps) / fps if timestamps is None else timestamps:
        faces = {}
        if (changes := get_changes(timestamp)) is not None:
            face = FACE._replace(**changes)
            yaw_noise, pitch_noise = rng.normal(0, 0.3, 2)
            faces[0] = face._replace(yaw=face.yaw + yaw_noise, pitch=face.pitch + pitch_noise)
        recorder.add(timestamp, faces)
    return recorder.get_signals(0)


def schedule(*spans):
    """Return a function that gives the changes of the (start, end, changes) span at a time."""
    return lambda time: next((changes for start, end, changes in spans if start <= time < end), {})


def smile(value):
    return {"blendshapes": {"mouthSmileLeft": value, "mouthSmileRight": value}}


def oscillate(amplitude, cycle_count, hertz=1.5):
    """Return a sine wave that starts at 2 s."""
    return lambda time: amplitude * np.sin(2 * np.pi * np.clip(hertz * (time - 2), 0, cycle_count))


@frame_rates
def test_blinks_are_short_closures_of_both_eyes(fps):
    spans = schedule(
        (1, 1.2, CLOSED),
        (2, 2.2, {"eye_openness": (0.3, 0.3)}),
        (3, 3.2, {"eye_openness": (0.9, 0.0)}),
        (5, 6, CLOSED),
        (8, 8.2, {"eyes_closed": None, "eye_openness": (0.0, 0.0)}),
    )
    np.testing.assert_allclose(find_blinks(record(spans, fps)), [(1, 1.2), (2, 2.2)])


@frame_rates
def test_blink_includes_frames_with_undecided_lids(fps):
    undecided = {"eyes_closed": None, "eye_openness": (0.3, 0.3)}
    spans = schedule((1, 1.1, undecided), (1.1, 1.2, CLOSED), (1.2, 1.3, undecided))
    np.testing.assert_allclose(find_blinks(record(spans, fps)), [(1, 1.3)])


@pytest.mark.parametrize("unknown", [None, {"eyes_closed": None}])
def test_closure_next_to_unobserved_time_is_not_blink(unknown):
    spans = (0, 0.2, CLOSED), (1, 1.2, CLOSED), (1.2, 2, unknown), (2, 2.2, CLOSED)
    assert find_blinks(record(schedule(*spans, (9.8, 10, CLOSED)))) == []


@frame_rates
def test_smile_has_hysteresis_and_minimum_duration(fps):
    spans = schedule(
        (1, 2, smile(0.8)),
        (2, 2.5, smile(0.4)),
        (2.5, 3, smile(0.8)),
        (4, 4.2, smile(0.8)),
        (5, 6, smile(0.4)),
        (7, 8, {**smile(0.8), "mouth_openness": None}),
    )
    np.testing.assert_allclose(find_smiles(record(spans, fps)), [(1, 3)])


@frame_rates
def test_yawn_is_long_wide_opening_and_not_smile(fps):
    spans = schedule((1, 2, {"mouth_openness": 0.9}), (4, 7, {"mouth_openness": 0.9, **smile(0.6)}))
    np.testing.assert_allclose(find_yawns(record(spans, fps)), [(4, 7)])
    assert find_smiles(record(spans, fps)) == []


@frame_rates
@pytest.mark.parametrize("cycle_count", [0.5, 2.5])
def test_single_and_repeated_nods_are_one_gesture(fps, cycle_count):
    signals = record(lambda time: {"pitch": oscillate(-9, cycle_count)(time)}, fps)
    np.testing.assert_allclose(find_nods(signals), [(2, 2 + cycle_count / 1.5)], atol=0.15)
    assert find_head_shakes(signals) == []


@frame_rates
@pytest.mark.parametrize("cycle_count", [1, 3])
def test_head_shake_spans_its_oscillation(fps, cycle_count):
    signals = record(lambda time: {"yaw": oscillate(12, cycle_count)(time)}, fps)
    np.testing.assert_allclose(find_head_shakes(signals), [(2, 2 + cycle_count / 1.5)], atol=0.15)
    assert find_nods(signals) == []


@pytest.mark.parametrize(
    "get_changes",
    [
        schedule(),
        schedule((2, 2.03, {"yaw": 9}), (2.03, 2.06, {"yaw": -9}), (4, 4.03, {"pitch": -9})),
        schedule((2, 3, {"pitch": -25})),
        schedule((2, 2.4, {"yaw": 30})),
        schedule((2, 2.4, {"yaw": 30, "pitch": -8})),
        schedule((2, 3, {"yaw": 40}), (3, 4, {"yaw": -40})),
        lambda time: {"pitch": oscillate(20, 2, hertz=0.25)(time)},
        lambda time: {"yaw": oscillate(30, 2, hertz=0.25)(time)},
        lambda time: None,
    ],
)
def test_glitches_glances_and_slow_turns_are_not_gestures(get_changes):
    signals = record(get_changes)
    assert [find(signals) for find in FINDERS] == [[]] * 5


def test_totals_count_only_observed_time():
    spans = schedule(
        (1, 1.2, CLOSED),
        (2, 3, CLOSED),
        (4, 6, None),
        (6, 8, {"eyes_closed": None, "label": "left"}),
    )
    # The source's timestamps jump from 10 s to 19 s.
    signals = record(spans, timestamps=[*np.arange(100) / 10, *np.arange(190, 200) / 10])
    assert summarize_signals(signals) == pytest.approx(
        {
            "duration": 20,
            "tracked_seconds": 9,
            "coverage": 0.45,
            "blink_count": 1,
            "blinks_per_minute": 60 / 7,
            "perclos": 1.2 / 7,
        }
    )
    assert list(sum_label_seconds(signals).values()) == pytest.approx([2, 7, 0])


@pytest.mark.parametrize("frame_count", [0, 1, 2])
def test_eye_totals_are_unknown_without_visible_eyes(frame_count):
    signals = record(lambda time: {"eyes_closed": None}, timestamps=range(frame_count))
    totals = summarize_signals(signals)
    assert (totals["blink_count"], totals["perclos"]) == (None, None)
    assert [find(signals) for find in FINDERS] == [[]] * 5

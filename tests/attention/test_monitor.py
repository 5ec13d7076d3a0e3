"""Lost faces, outages of the camera, the clock, and the monitor's invariants."""

import math

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from realtime.attention.monitor import AttentionMonitor
from realtime.errors import InputError
from support.driving import (
    ASIDE,
    CLOSED,
    FROZEN,
    GAP,
    NO_FACES,
    ROAD,
    STALLED,
    SUNGLASSES,
    create_face,
)

OUTAGES = [FROZEN, GAP, STALLED]


def test_state_is_starting_until_first_face(scenario):
    scenario.play((1, NO_FACES), (2, ROAD)).assert_events((1, "attentive"), first="starting")


def test_absence_at_start_gives_no_face(scenario):
    scenario.play((5, NO_FACES), (2, ROAD))
    scenario.assert_events((2, "no_face"), (5, "attentive"), first="starting")


def test_glance_continues_after_loss_of_face(scenario):
    scenario.play((5, ROAD), (1.5, ASIDE), (6, NO_FACES), (2, [create_face(id=1)]))
    scenario.assert_events((8, "distracted"), (11, "unresponsive"), (12.5, "attentive"))


def test_closure_continues_after_loss_of_face(scenario):
    scenario.play((5, ROAD), (0.6, CLOSED), (30, NO_FACES))
    scenario.assert_events((6, "microsleep"), (8, "asleep"), (11, "unresponsive"))


def test_loss_of_face_in_blink_is_not_sleep(scenario):
    scenario.play((5, ROAD), (0.2, CLOSED), (10, NO_FACES)).assert_events((7.2, "no_face"))


def test_glitch_before_loss_of_face_is_not_continued(scenario):
    scenario.play((5, ROAD), (1 / scenario.fps, [create_face(50, closed=True)]), (10, NO_FACES))
    scenario.assert_events((7, "no_face"))


def test_short_loss_of_face_keeps_state(scenario):
    scenario.play((5, ROAD), (1.6, NO_FACES), (12, SUNGLASSES), (1.6, NO_FACES), (1, SUNGLASSES))
    scenario.assert_events((16.6, "eyes_unseen"))


def test_false_positives_do_not_end_absence(scenario):
    scenario.play((5, ROAD)).play((10, NO_FACES), glitch=ROAD).assert_events((7, "no_face"))


@pytest.mark.parametrize("outage", OUTAGES)
def test_outage_gives_no_face_with_own_cause(scenario, outage):
    scenario.play((5, ROAD), (60, outage), (2, ROAD))
    scenario.assert_events((7, "no_face"), (65, "attentive"))
    assert scenario.get_cause("no_face").startswith(outage)


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("before", [(0.4, CLOSED), (0.6, ASIDE)], ids=["blink", "glance"])
def test_outage_in_blink_or_glance_gives_only_no_face(scenario, outage, before):
    scenario.play((5, ROAD), before, (20, outage), before, (2, ROAD))
    assert scenario.states == ["attentive", "no_face", "attentive"]


@pytest.mark.parametrize("outage", OUTAGES)
def test_sleep_alarm_resumes_after_outage(scenario, outage):
    scenario.play((5, ROAD), (2, CLOSED), (20, outage), (0.6, CLOSED), (2, ROAD))
    assert scenario.states[1:] == ["microsleep", "asleep", "no_face", "asleep", "attentive"]


def test_loss_of_face_and_gap_add_up(scenario):
    scenario.play((5, ROAD), (1.4, NO_FACES), (1.4, GAP), (2, ROAD))
    scenario.assert_events((7, "no_face"), (7.8, "attentive"))


def test_short_runs_of_repeated_frames_do_not_delay_sleep_alarm(scenario):
    scenario.play((5, ROAD), *[(0.4, CLOSED), (0.4, FROZEN)] * 5)
    scenario.assert_events((6, "microsleep"), (8, "asleep"))


def test_single_changed_frame_does_not_end_freeze(scenario):
    scenario.play((5, ROAD), *[(3, FROZEN), (1 / scenario.fps, ROAD)] * 3)
    scenario.assert_events((7, "no_face"))


def test_first_update_after_gap_returns_no_face():
    monitor = AttentionMonitor()
    states = [monitor.update(ROAD, timestamp).state for timestamp in (0, 0.1, 60, 60.1, 60.2)]
    assert states == ["attentive", "attentive", "no_face", "attentive", "attentive"]


def test_sleep_is_detected_and_ends_at_1_fps():
    monitor = AttentionMonitor()
    frames = [ROAD] * 3 + [CLOSED] * 4 + [ROAD] * 2
    states = [monitor.update(faces, index).state for index, faces in enumerate(frames)]
    assert states[3:] == ["attentive", "microsleep", "microsleep", "asleep", "asleep", "attentive"]


def test_backward_clock_step_does_not_end_alarm():
    monitor = AttentionMonitor()
    for timestamp in [*np.arange(50, 52, 0.1), *np.arange(0, 2, 0.1)]:
        state, _ = monitor.update(CLOSED, timestamp)
    assert state == "asleep"


def test_reset_clears_timers(scenario):
    scenario.play((4, CLOSED)).monitor.reset()
    assert scenario.monitor.update(NO_FACES, 0).state == "starting"
    assert not any(timer.value for timer in scenario.monitor.timers)


def test_nan_angles_count_as_no_face(scenario):
    scenario.play((5, ROAD), (3, [create_face(yaw=math.nan)])).assert_events((7, "no_face"))


def test_face_without_angles_is_rejected():
    with pytest.raises(InputError, match="angles"):
        AttentionMonitor().update([create_face(yaw=None)], 0)


def test_nan_timestamp_is_rejected():
    with pytest.raises(InputError, match="timestamp"):
        AttentionMonitor().update(ROAD, math.nan)


ANGLES = st.sampled_from([0, 0, 10, -22, 45, 80])
DRIVER_FACES = st.builds(
    create_face,
    yaw=ANGLES,
    pitch=st.sampled_from([0, 0, -30]),
    closed=st.sampled_from([True, True, False, None]),
    mouth=st.sampled_from([0.1, 0.9, None]),
    id=st.integers(0, 1),
    gaze=st.none() | st.tuples(ANGLES, ANGLES),
    smile=st.sampled_from([None, 0.0, 0.4, 0.9]),
)
OTHER_FACES = st.builds(
    create_face, yaw=ANGLES, closed=st.booleans(), id=st.just(5), x=st.just(600), size=st.just(60)
)
SCENES = st.tuples(
    st.sampled_from([0.01, 0.1, 0.3, 0.7, 1.2, 2.5, 4.0]),
    DRIVER_FACES | DRIVER_FACES | st.sampled_from([None, *OUTAGES]),
    st.lists(OTHER_FACES, max_size=1),
)


@settings(max_examples=150, phases=[Phase.generate])
@given(fps=st.sampled_from([5, 30, 60]), scenes=st.lists(SCENES, min_size=4, max_size=25))
def test_never_attentive_after_long_closure_or_absence(fps, scenes):
    monitor = AttentionMonitor()
    thresholds = monitor.thresholds
    frame_index, seen_time, closed_since, faces = 0, 0.0, None, []
    # The initial blink establishes the large face as live, and therefore as the driver.
    for seconds, content, others in [(1.2, ROAD[0], []), (0.3, CLOSED[0], []), *scenes]:
        for _ in range(math.ceil(seconds * fps)):
            now, frame_index = frame_index / fps, frame_index + 1
            is_seen = content is not None and content not in OUTAGES
            if is_seen:
                seen_time, faces = now, [*others, content]
            elif content is not FROZEN:
                faces = others if content is None else []
            if not (is_seen and content.eyes_closed):
                closed_since = None
            elif closed_since is None:
                closed_since = now
            if content is GAP:
                continue
            state, _ = monitor.update(
                faces, now, frozen=content is FROZEN, stalled=content is STALLED
            )
            if state == "attentive":
                assert closed_since is None or now - closed_since <= thresholds.microsleep_seconds
                assert now - seen_time <= thresholds.no_face_seconds + 1 / fps

"""Distraction, from the gaze and from the head."""

import numpy as np
import pytest

from support.driving import ASIDE, CLOSED, NO_FACES, PHONE, ROAD, create_face

GAZE_ON_ROAD = [create_face(gaze=(0, 0))]
EYES_ASIDE = [create_face(gaze=(30, 0))]
EYES_DOWN = [create_face(gaze=(0, -28))]
SIDES = [("right", 26, 0), ("left", -26, 0), ("down", 0, -19), ("up", 0, 26)]


def add_gaze_noise(yaw, pitch):
    random = np.random.default_rng(2)
    return [lambda _: create_face(gaze=tuple(random.normal((yaw, pitch), 2)))]


@pytest.mark.parametrize(("side", "yaw", "pitch"), SIDES)
def test_head_turn_without_gaze_escalates_and_ends(scenario, side, yaw, pitch):
    scenario.play((5, ROAD), (7, [create_face(yaw, pitch)]), (3, ROAD))
    scenario.assert_events((8, "distracted"), (11, "unresponsive"), (12, "attentive"))
    assert scenario.get_cause("distracted") == f"off the road for 3 s, looking {side}"
    assert scenario.get_cause("unresponsive") == f"off the road for 6 s, looking {side}"


@pytest.mark.parametrize(("side", "yaw", "pitch"), SIDES)
def test_glance_with_still_head_names_eyes(scenario, side, yaw, pitch):
    scenario.play((5, GAZE_ON_ROAD), (5, [create_face(gaze=(yaw, pitch))]), (3, GAZE_ON_ROAD))
    scenario.assert_events((8, "distracted"), (10, "attentive"))
    expected = f"off the road for 3 s, looking {side} with the eyes only"
    assert scenario.get_cause("distracted") == expected


def test_glance_with_head_and_eyes_does_not_name_eyes(scenario):
    scenario.play((5, GAZE_ON_ROAD), (4, [create_face(20, gaze=(40, 0))]))
    assert scenario.get_cause("distracted") == "off the road for 3 s, looking right"


def test_noisy_gaze_30_degrees_aside_gives_distracted_at_3_seconds(scenario):
    scenario.configure(yaw_degrees=18).play((20, add_gaze_noise(0, 0)), (5, add_gaze_noise(30, 0)))
    scenario.assert_events((23, "distracted"), tolerance=0.21)


def test_eyes_aside_from_first_frame_give_distracted(scenario):
    scenario.configure(yaw_degrees=18).play((5, EYES_ASIDE))
    scenario.assert_events((3, "distracted"), first="calibrating")


def test_turned_head_with_gaze_on_road_is_attentive(scenario):
    turned, blink = [create_face(32, gaze=(5, 0))], [create_face(32, closed=True)]
    scenario.play((5, GAZE_ON_ROAD), *[(1, turned), (0.4, blink)] * 10).assert_events()
    assert scenario.monitor.timers[2].value == 0


def test_gaze_is_relative_to_learned_neutral_gaze(scenario):
    road = [create_face(gaze=(0, -12))]
    scenario.play((20, road), (5, [create_face(gaze=(0, -26))]), (4, [create_face(gaze=(0, -32))]))
    scenario.assert_events((28, "distracted"))
    assert scenario.monitor.neutral_gaze == (0, -12)
    assert scenario.monitor.neutral == (0, 0)


def test_head_is_used_once_gaze_is_lost(scenario):
    scenario.play((5, GAZE_ON_ROAD), (4, [create_face(60, closed=None)]))
    scenario.assert_events((8, "distracted"))


@pytest.mark.parametrize(
    "interruption", [(0.4, CLOSED), (0.2, GAZE_ON_ROAD)], ids=["blink", "saccade"]
)
def test_blinks_and_saccades_do_not_end_glance(scenario, interruption):
    scenario.play((5, GAZE_ON_ROAD), *[(1, EYES_DOWN), interruption] * 5, (1, EYES_DOWN))
    scenario.assert_events((8, "distracted"), (11, "unresponsive"))


def test_saccades_do_not_start_glance(scenario):
    scenario.play((5, GAZE_ON_ROAD), *[(0.2, EYES_ASIDE), (0.2, GAZE_ON_ROAD)] * 80).assert_events()
    assert scenario.monitor.timers[2].value == 0


@pytest.mark.parametrize(("yaw", "pitch"), [(24, 0), (-24, 0), (0, -17), (0, 24)])
def test_angles_within_thresholds_are_on_road(scenario, yaw, pitch):
    scenario.play((20, ROAD), (8, [create_face(yaw, pitch)])).assert_events()


def test_glance_and_closure_add_up_to_unresponsive(scenario):
    scenario.play((5, ROAD), (4, ASIDE), (2.7, CLOSED))
    scenario.assert_events(
        (8, "distracted"), (9, "attentive"), (10, "microsleep"), (11, "unresponsive")
    )


def test_short_glances_accumulate(scenario):
    scenario.play((5, ROAD), *[(2.4, PHONE), (1, ROAD)] * 5, (5, ROAD))
    scenario.assert_events((19, "distracted"), (23, "attentive"))
    assert scenario.get_cause("distracted") == "off the road for 10 s within 30 s, looking down"


def test_two_seconds_on_road_clear_glances(scenario):
    scenario.play((5, ROAD), *[(2.5, PHONE), (2.5, ROAD)] * 12).assert_events()


def test_glances_expire_from_window(scenario):
    scenario.play((5, ROAD), *[(0.6, PHONE), (1.6, ROAD)] * 40).assert_events()


def test_time_without_face_does_not_clear_glances(scenario):
    scenario.play((5, ROAD), *[(2.4, PHONE), (0.8, ROAD), (1, NO_FACES), (0.8, ROAD)] * 5)
    assert scenario.get_cause("distracted").startswith("off the road for 10 s within 30 s")


def test_glitches_do_not_restart_glance_timer(scenario):
    scenario.play((5, ROAD)).play((5, ASIDE), glitch=ROAD).assert_events((8, "distracted"))


def test_glitches_raise_no_alarm(scenario):
    scenario.play((90, ROAD), glitch=[create_face(60, closed=True, mouth=1)]).assert_events()


def test_nan_gaze_falls_back_to_head(scenario):
    scenario.play((5, ROAD), (4, [create_face(50, gaze=(np.nan, 0))]))
    scenario.assert_events((8, "distracted"))

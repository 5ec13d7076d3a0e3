"""Calibration of the neutral head pose and gaze."""

import numpy as np
import pytest

from support.driving import ASIDE, CLOSED, NO_FACES, PHONE, ROAD, create_face

PILLAR = [create_face(45, gaze=(45, 0))]


@pytest.mark.parametrize(("yaw", "pitch"), [(14, -10), (-14, 14)])
def test_aligned_start_is_confirmed_at_once(scenario, yaw, pitch):
    road, phone = [create_face(yaw, pitch)], [create_face(yaw, pitch - 22)]
    scenario.play((1.4, road), (4, phone), (3, road))
    scenario.assert_events((4.4, "distracted"), (5.4, "attentive"))
    assert scenario.monitor.neutral == (yaw, pitch)


@pytest.mark.parametrize(("yaw", "pitch"), [(20, 0), (-45, -10), (60, 0), (30, 28)])
def test_other_start_calibrates_for_30_seconds(scenario, yaw, pitch):
    road, phone = [create_face(yaw, pitch)], [create_face(yaw, pitch - 22)]
    scenario.play((40, road), (4, phone), (3, road))
    scenario.assert_events(
        (30, "attentive"), (43, "distracted"), (44, "attentive"), first="calibrating"
    )
    assert scenario.monitor.neutral == pytest.approx((yaw, pitch))


def test_aligned_start_is_confirmed_despite_looking_around(scenario):
    scenario.play((0.6, ROAD), (0.6, [create_face(20)]), (0.6, ROAD), (4, ASIDE))
    scenario.assert_events((4.8, "distracted"))


def test_calibration_tolerates_noise_and_mirror_checks(scenario):
    random = np.random.default_rng(3)
    road = [lambda _: create_face(random.normal(55, 2), gaze=tuple(random.normal((58, -4), 4)))]
    mirror = [create_face(35, gaze=(20, 10))]
    scenario.play(*[(4, road), (1, mirror)] * 12)
    scenario.assert_events((37, "attentive"), first="calibrating", tolerance=1)
    assert scenario.monitor.neutral_gaze == pytest.approx((58, -4), abs=1)


def test_sleep_and_absence_are_detected_while_calibrating(scenario):
    closed = [create_face(45, closed=True)]
    scenario.play((5, PILLAR), (4, closed), (3, PILLAR), (4, NO_FACES))
    scenario.assert_events(
        (6, "microsleep"), (8, "asleep"), (9, "calibrating"), (14, "no_face"), first="calibrating"
    )


def test_turned_start_becomes_attentive_after_facing_ahead(scenario):
    scenario.play((20, ASIDE), (10, ROAD), (4, PHONE))
    scenario.assert_events((21, "attentive"), (33, "distracted"), first="calibrating")


def test_glance_at_pillar_camera_does_not_invert_calibration(scenario):
    scenario.play((10, PILLAR), (2, ROAD), (40, PILLAR))
    scenario.assert_events(
        (11, "attentive"), (12, "calibrating"), (32, "attentive"), first="calibrating"
    )
    assert scenario.monitor.neutral == (45, 0)


def test_learned_neutral_yields_to_longer_dominance(scenario):
    scenario.play((35, ASIDE), (50, ROAD))
    scenario.assert_events(
        (30, "attentive"),
        (38, "distracted"),
        (41, "unresponsive"),
        (72, "attentive"),
        first="calibrating",
    )
    assert scenario.monitor.neutral == (0, 0)


def test_learned_neutral_survives_shorter_stare(scenario):
    scenario.play((60, PILLAR), (40, ROAD), (3, PILLAR))
    assert scenario.states[1:] == [
        "attentive",
        "distracted",
        "unresponsive",
        "distracted",
        "attentive",
    ]
    assert scenario.monitor.neutral == (45, 0)


@pytest.mark.parametrize("stare", [PHONE, [create_face(pitch=-20)], ASIDE])
def test_stare_never_displaces_confirmed_neutral(scenario, stare):
    scenario.play((2, ROAD), (120, stare)).assert_events((5, "distracted"), (8, "unresponsive"))


def test_aligned_direction_is_confirmed_once_dominant(scenario):
    scenario.play((2, ASIDE), (10, ROAD), (60, ASIDE))
    scenario.assert_events(
        (3, "attentive"), (15, "distracted"), (18, "unresponsive"), first="calibrating"
    )


def test_slow_slump_moves_neutral_by_at_most_5_degrees(scenario):
    scenario.play((20, ROAD), *[(10, [create_face(pitch=-down)]) for down in range(2, 28, 2)])
    assert scenario.states[-1] == "unresponsive"
    assert scenario.monitor.neutral.pitch == pytest.approx(-5)


@pytest.mark.parametrize("turned", [[create_face(80)], PHONE])
def test_start_beyond_limits_is_distraction(scenario, turned):
    scenario.play((40, turned), (5, ROAD))
    assert scenario.states[:3] == ["calibrating", "distracted", "unresponsive"]
    assert scenario.events[1][0] == pytest.approx(3, abs=0.2)
    assert scenario.events[3][0] > 40
    assert scenario.states[-1] == "attentive"


def test_configured_learning_limit_is_kept(scenario):
    scenario.configure(learn_yaw_degrees=35).play((40, ASIDE))
    scenario.assert_events((3, "distracted"), (6, "unresponsive"), first="calibrating")


def test_configured_neutral_is_confirmed_at_once(scenario):
    scenario.configure(distracted_seconds=1.5, neutral_pitch_degrees=-30)
    scenario.play((5, PHONE), (3, ROAD)).assert_events((6.5, "distracted"))


def test_closed_eyes_are_not_learned(scenario):
    scenario.play((40, [create_face(45, closed=True)]), (1, PILLAR))
    assert scenario.monitor.neutral == (0, 0)
    assert scenario.monitor.timers[-1].value == pytest.approx(1, abs=0.25)


def test_set_neutral_confirms_current_pose(scenario):
    turned = [create_face(75, -30)]
    assert scenario.play((4, turned)).monitor.set_neutral()
    scenario.play((20, turned), (4, ROAD))
    scenario.assert_events(
        (3, "distracted"), (4, "attentive"), (27, "distracted"), first="calibrating"
    )


def test_set_neutral_fails_without_face(scenario):
    assert not scenario.play((5, ROAD), (1, NO_FACES)).monitor.set_neutral()


def test_set_neutral_does_not_end_sleep_alarm(scenario):
    scenario.play((5, ROAD), (2, CLOSED)).monitor.set_neutral()
    scenario.play((2, CLOSED)).assert_events((6, "microsleep"), (8, "asleep"))


def test_set_neutral_finds_driver_after_camera_move(scenario):
    moved = [create_face(40, id=1, x=20)]
    scenario.play((5, ROAD), (4, moved)).monitor.set_neutral()
    scenario.play((4, moved)).assert_events((7, "no_face"), (9, "attentive"))

"""Selection of the driver among passengers and photographs."""

import math

import numpy as np
import pytest

from realtime.attention.monitor import AttentionMonitor
from realtime.attention.thresholds import Thresholds
from realtime.errors import InputError
from support.driving import NO_FACES, ROAD, animate, create_face

DRIVER = animate(create_face(x=100))
SLEEPER = create_face(x=100, closed=True)
PASSENGER = animate(create_face(id=7, x=520, size=130))
REAR_PASSENGER = animate(create_face(id=8, x=350, size=60))
PHOTOGRAPH = create_face(id=9, x=520, size=160)
LEFT_HALF = (0, 0, 0.5, 1)


def test_clearly_largest_face_is_driver(scenario):
    scenario.play((5, [REAR_PASSENGER, DRIVER]), (4, [REAR_PASSENGER, SLEEPER]))
    assert scenario.states[-3:] == ["attentive", "microsleep", "asleep"]
    assert scenario.monitor.driver_id == 0


@pytest.mark.parametrize("seconds_alone", [0.4, 20])
def test_clearly_larger_face_replaces_earlier_one(scenario, seconds_alone):
    scenario.play((seconds_alone, [REAR_PASSENGER]), (3, [REAR_PASSENGER, DRIVER]))
    assert scenario.monitor.driver_id == 0
    assert scenario.states[-1] == "attentive"


@pytest.mark.parametrize("seconds_alone", [0, 2, 20])
def test_larger_photograph_loses_to_live_face(scenario, seconds_alone):
    scenario.play((seconds_alone, [PHOTOGRAPH]), (5, [PHOTOGRAPH, DRIVER]))
    scenario.play((4, [PHOTOGRAPH, SLEEPER]))
    assert scenario.states[-3:] == ["attentive", "microsleep", "asleep"]
    assert scenario.events[-1][0] == pytest.approx(seconds_alone + 8, abs=0.3)
    assert "driver_unknown" not in scenario.states


def test_swinging_noisy_photograph_is_not_live(scenario):
    random = np.random.default_rng(5)

    def swing(now):
        yaw, pitch, *gaze = random.normal(0, [1, 1, 2, 2])
        return create_face(yaw, pitch, id=9, x=520 + 30 * math.sin(4 * now), gaze=gaze)

    scenario.play((60, [swing, DRIVER]))
    assert scenario.states == ["starting", "attentive"]
    assert scenario.monitor.driver_id == 0


def test_person_who_sits_still_is_not_taken_for_photograph(scenario):
    def sit_still(now):
        return create_face(math.sin(now), id=7, x=520, size=130)

    scenario.play((8, [DRIVER, sit_still]), (3, [DRIVER, PASSENGER]))
    assert scenario.states == ["starting", "driver_unknown"]


def test_alarm_of_presumed_driver_ends_when_other_face_proves_live(scenario):
    still = create_face(id=7, x=520, size=130)
    scenario.play((2, [SLEEPER, still]), (10, [SLEEPER, PASSENGER]))
    assert scenario.states[:2] == ["starting", "microsleep"]
    assert scenario.states[-1] == "driver_unknown"


def test_blink_alone_makes_face_live(scenario):
    still = create_face(x=100)
    scenario.play((5, [PHOTOGRAPH, still]), (0.2, [PHOTOGRAPH, SLEEPER]), (1, [PHOTOGRAPH, still]))
    assert scenario.monitor.driver_id == 0


def test_closure_counts_from_before_selection(scenario):
    scenario.play((5, [PHOTOGRAPH]), (4, [PHOTOGRAPH, SLEEPER]))
    scenario.assert_events((6, "microsleep"), (8, "asleep"))


def test_neutral_of_photograph_is_discarded(scenario):
    scenario.play((5, [PHOTOGRAPH]), (40, [PHOTOGRAPH, animate(create_face(45, x=100))]))
    assert scenario.states == ["attentive", "calibrating", "attentive"]


def test_photograph_does_not_replace_absent_driver(scenario):
    scenario.play((5, [DRIVER]), (5, [PHOTOGRAPH, DRIVER]), (20, [PHOTOGRAPH]))
    scenario.assert_events((12, "no_face"))


def test_motionless_driver_does_not_lose_to_rear_passenger(scenario):
    scenario.play((5, [DRIVER]), (70, [create_face(x=100, closed=None), REAR_PASSENGER]))
    scenario.assert_events((15, "eyes_unseen"))


def test_comparable_live_faces_give_driver_unknown(scenario):
    scenario.play((10, [DRIVER, PASSENGER]))
    assert scenario.states == ["starting", "driver_unknown"]
    assert scenario.events[1][0] < 3
    assert scenario.events[1][1].state.is_alarm
    assert "--driver-region" in scenario.get_cause("driver_unknown")
    assert scenario.monitor.driver_id is None


@pytest.mark.parametrize("seconds_alone", [0, 2])
def test_driver_stays_unknown_if_one_candidate_leaves_view(scenario, seconds_alone):
    scenario.play((seconds_alone, [PASSENGER]), (10, [DRIVER, PASSENGER]), (30, [PASSENGER]))
    assert scenario.states[1:] == ["driver_unknown"]


def test_brief_visitor_gives_driver_unknown_only_while_present(scenario):
    scenario.play((20, [DRIVER]), (6, [DRIVER, PASSENGER]), (5, [DRIVER]))
    scenario.assert_events((24, "driver_unknown"), (28, "attentive"))


def test_passing_pedestrian_is_ignored(scenario):
    scenario.play((5, [DRIVER]), (2, [DRIVER, PASSENGER]), (5, [DRIVER])).assert_events()


def test_comparable_passenger_does_not_hide_sleeping_driver(scenario):
    scenario.play((5, [DRIVER]), (4.5, [PASSENGER, SLEEPER]))
    scenario.assert_events((6, "microsleep"), (8, "asleep"))


def test_rear_passenger_who_leans_forward_is_not_driver(scenario):
    leaning = animate(create_face(id=8, x=350, size=150))
    scenario.play((30, [DRIVER, REAR_PASSENGER]), (4, [SLEEPER, leaning]))
    assert scenario.states[-2:] == ["microsleep", "asleep"]


def test_region_selects_driver(scenario):
    scenario.configure(driver_region=LEFT_HALF)
    scenario.play((5, [PASSENGER, DRIVER]), (4, [PASSENGER, SLEEPER]))
    scenario.assert_events((6, "microsleep"), (8, "asleep"))
    assert scenario.monitor.driver_id == 0


def test_face_outside_region_is_never_driver(scenario):
    scenario.configure(driver_region=LEFT_HALF).play((5, [PASSENGER]))
    scenario.assert_events((2, "no_face"), first="starting")
    assert not scenario.monitor.set_neutral()


def test_neutral_that_is_set_after_click_is_kept(scenario):
    turned = animate(create_face(45, id=8, x=350, size=60))
    monitor = scenario.play((5, [DRIVER, turned])).monitor
    assert monitor.select_driver(380, 230)
    assert monitor.set_neutral()
    scenario.play((5, [DRIVER, turned])).assert_events()
    assert monitor.driver_id == 8


def test_region_requires_frame_size():
    with pytest.raises(InputError, match="frame size"):
        AttentionMonitor(Thresholds(driver_region=LEFT_HALF)).update(ROAD, 0)


def test_click_selection_survives_loss_of_track(scenario):
    monitor = scenario.play((5, [DRIVER, PASSENGER])).monitor
    assert not monitor.set_neutral()
    assert not monitor.select_driver(400, 20)
    assert monitor.select_driver(150, 250)
    found_again = animate(create_face(id=3, x=110))
    scenario.play((5, [DRIVER, PASSENGER]), (3, [PASSENGER]), (5, [PASSENGER, found_again]))
    assert scenario.states[1:] == ["driver_unknown", "attentive", "no_face", "attentive"]
    assert monitor.driver_id == 3


def test_passenger_does_not_replace_lost_driver(scenario):
    scenario.play((5, [DRIVER]), (60, [PASSENGER]), (1, [create_face(id=2, x=130)]))
    scenario.assert_events((7, "no_face"), (65, "attentive"))
    assert scenario.monitor.driver.id == 2


def test_known_passenger_at_driver_location_is_not_driver(scenario):
    leaning = create_face(id=7, x=100)
    scenario.play((5, [DRIVER]), (2, [DRIVER, PASSENGER]), (5, [leaning]))
    scenario.assert_events((9, "no_face"))


def test_small_face_at_driver_location_is_not_driver(scenario):
    scenario.play((5, ROAD), (5, [create_face(id=3, x=320, size=50)])).assert_events((7, "no_face"))


def test_driver_is_found_again_under_new_id(scenario):
    scenario.play((5, ROAD), (10, NO_FACES), (2, [create_face(id=1)]))
    scenario.assert_events((7, "no_face"), (15, "attentive"))


def test_driver_location_follows_change_of_resolution():
    monitor = AttentionMonitor()
    for index in range(50):
        monitor.update(ROAD, index / 10, frame_size=(800, 480))
    doubled = create_face(id=1)._replace(landmarks=2 * ROAD[0].landmarks)
    monitor.update([doubled], 5, frame_size=(1600, 960))
    assert monitor.driver_id == 1

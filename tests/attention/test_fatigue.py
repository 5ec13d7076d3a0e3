"""Sleep, drowsiness, and hidden eyes and mouths."""

import numpy as np
import pytest

from support.driving import ASIDE, CLOSED, NO_FACES, ROAD, SUNGLASSES, create_face

YAWN = [create_face(mouth=0.8)]
MASK = [create_face(mouth=None)]
LAUGH = [create_face(closed=True, mouth=0.4, smile=0.8)]


def mix_randomly(probability, rare, common):
    random = np.random.default_rng(1)
    return [lambda _: rare[0] if random.random() < probability else common[0]]


def test_blinks_and_mirror_checks_stay_attentive(scenario):
    scenario.play(*[(3, ROAD), (0.2, CLOSED), (3, ROAD), (1.5, ASIDE)] * 10).assert_events()


def test_closure_escalates_and_ends(scenario):
    scenario.play((5, ROAD), (7, CLOSED), (3, ROAD))
    scenario.assert_events(
        (6, "microsleep"), (8, "asleep"), (11, "unresponsive"), (12, "attentive")
    )
    assert scenario.get_cause("asleep") == "eyes closed for 3 s"


def test_closure_below_threshold_is_not_microsleep(scenario):
    scenario.play((5, ROAD), (0.95, CLOSED), (3, ROAD)).assert_events()


@pytest.mark.parametrize("glitch", [ROAD, NO_FACES, SUNGLASSES], ids=["open", "lost", "unseen"])
def test_glitches_do_not_restart_closure_timer(scenario, glitch):
    scenario.play((5, ROAD)).play((5, CLOSED), glitch=glitch)
    scenario.assert_events((6, "microsleep"), (8, "asleep"))


def test_slow_blinks_give_drowsy_until_they_leave_window(scenario):
    scenario.play((5, ROAD), *[(0.8, CLOSED), (2.2, ROAD)] * 13, (40, ROAD))
    scenario.assert_events((38.2, "drowsy"), (68.6, "attentive"), tolerance=3.5)
    assert scenario.get_cause("drowsy") == "eyes closed for 9 s within 60 s"


def test_three_yawns_within_window_give_drowsy(scenario):
    scenario.play(*[(20, ROAD), (3, YAWN)] * 3, (260, ROAD))
    scenario.assert_events((68, "drowsy"), (322, "attentive"))
    assert scenario.get_cause("drowsy") == "3 yawns within 300 s"


def test_yawns_outside_window_are_not_counted(scenario):
    scenario.configure(yawns_window_seconds=30)
    scenario.play((5, ROAD), (3, YAWN), *[(14, ROAD), (3, YAWN)] * 2).assert_events()


def test_long_yawn_counts_once(scenario):
    scenario.configure(yawns=2).play((5, ROAD), (9, YAWN), (5, ROAD), glitch=ROAD).assert_events()


def test_talking_and_shouting_are_not_yawns(scenario):
    scenario.play(*[(4, [create_face(mouth=0.45)]), (1.5, YAWN), (0.5, ROAD)] * 8).assert_events()


def test_laugh_with_closed_eyes_is_not_sleep(scenario):
    scenario.play((5, ROAD), (4, LAUGH), (3, ROAD))
    scenario.assert_events((6, "eyes_unseen"), (9, "attentive"))
    assert scenario.get_cause("eyes_unseen") == "eyes closed in a laugh for 1 s"


def test_closure_that_outlasts_laugh_is_sleep(scenario):
    scenario.play((5, ROAD), (2, LAUGH), (2, [create_face(closed=True, smile=0.1)]))
    scenario.assert_events((6, "eyes_unseen"), (8, "microsleep"))


def test_smile_does_not_end_sleep(scenario):
    scenario.play((5, ROAD), (2, CLOSED), (2, LAUGH))
    scenario.assert_events((6, "microsleep"), (8, "asleep"))


def test_sunglasses_give_eyes_unseen_and_head_rules_apply(scenario):
    turned = [create_face(50, closed=None)]
    scenario.play((5, ROAD), (12, SUNGLASSES), (4, turned), (3, SUNGLASSES), (2, ROAD))
    scenario.assert_events(
        (15, "eyes_unseen"), (20, "distracted"), (21, "eyes_unseen"), (24, "attentive")
    )


@pytest.mark.parametrize("misreading", [CLOSED, ROAD], ids=["closed", "open"])
def test_sporadic_readings_through_sunglasses_are_ignored(scenario, misreading):
    scenario.play((1, SUNGLASSES), (14, mix_randomly(0.15, misreading, SUNGLASSES)))
    scenario.assert_events((10, "eyes_unseen"))


def test_unseen_eyes_do_not_count_as_closed(scenario):
    scenario.play((5, ROAD), (0.6, CLOSED), (8, SUNGLASSES), (0.6, CLOSED), (2, ROAD))
    scenario.assert_events()


def test_unseen_eyes_do_not_count_as_open(scenario):
    scenario.play((5, ROAD), (0.8, CLOSED), (1, SUNGLASSES), (0.8, CLOSED), (1, ROAD))
    scenario.assert_events((7.2, "microsleep"), (7.6, "attentive"))


def test_sleep_alarm_lasts_while_eyes_are_covered(scenario):
    scenario.play((5, ROAD), (4, CLOSED), (15, SUNGLASSES))
    scenario.assert_events((6, "microsleep"), (8, "asleep"), (19, "eyes_unseen"))


def test_head_drop_after_sleep_gives_unresponsive(scenario):
    scenario.play((5, ROAD), (4, CLOSED), (20, [create_face(pitch=-50, closed=None)]))
    scenario.assert_events((6, "microsleep"), (8, "asleep"), (11, "unresponsive"))


def test_sleep_and_distraction_are_detected_in_mask(scenario):
    closed, turned = [create_face(closed=True, mouth=None)], [create_face(50, mouth=None)]
    scenario.play((5, MASK), (2, closed), (3, MASK), (4, turned))
    scenario.assert_events((6, "microsleep"), (7, "attentive"), (13, "distracted"))


def test_sporadic_mouth_readings_in_mask_are_not_yawns(scenario):
    scenario.configure(yawns=1).play((1, MASK), (30, mix_randomly(0.15, YAWN, MASK)))
    scenario.assert_events()

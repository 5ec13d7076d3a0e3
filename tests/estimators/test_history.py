from realtime.estimators.eye_state import CLOSED, LOWERED, NOT_VISIBLE, OPEN
from realtime.estimators.history import FaceHistory


def test_duration_separates_blink_glance_and_sleep():
    update = FaceHistory().update_eyes_closed
    lowered = [update(LOWERED, timestamp) for timestamp in (7.0, 7.3, 7.5, 8.9, 9.1)]
    assert lowered == [True, True, None, None, True]
    assert update(OPEN, 9.2) is False
    assert [update(CLOSED, timestamp) for timestamp in (10, 11)] == [True, True]
    assert update(NOT_VISIBLE, 12) is None

"""Timing of glances off the road: from the gaze, or from the head where there is no gaze."""

import math

from realtime.attention.condition_timer import DEBOUNCE_SECONDS, ConditionTimer, has_reached
from realtime.attention.neutral_pose import NeutralPose
from realtime.attention.states import Direction
from realtime.attention.thresholds import Thresholds

MAX_BLINK_SECONDS = 0.5
SACCADE_SECONDS = 0.25
"""The debounce time of the gaze. A shorter excursion is too brief to take anything in."""
MAX_STILL_HEAD_DEGREES = 10.0
"""A glance with the head this close to neutral is made with the eyes only."""


class GlanceTimer:
    def __init__(self, thresholds: Thresholds) -> None:
        self.off_road = ConditionTimer(thresholds.glances_window_seconds)
        self.description = ""
        """The latest glance, as in `looking down with the eyes only`."""
        self.debounce_seconds = DEBOUNCE_SECONDS
        """That of the signal in use."""
        self._thresholds = thresholds
        self._gaze_loss_time: float | None = None
        self._uses_gaze = False

    def update(
        self, neutral: NeutralPose, head: Direction, gaze: Direction | None, now: float
    ) -> bool:
        """Return whether the driver looks off the road in this frame."""
        since = None
        if gaze is not None:
            self._uses_gaze, self._gaze_loss_time = True, None
        elif self._uses_gaze:
            if self._gaze_loss_time is None:
                self._gaze_loss_time = now
            if not has_reached(now - self._gaze_loss_time, MAX_BLINK_SECONDS):
                self.off_road.extend(now)
                return self.off_road.is_active
            self._uses_gaze, since = False, self._gaze_loss_time

        side = neutral.classify_direction(head, gaze)
        if side is not None:
            self.description = f"looking {side}"
            if gaze is not None and math.dist(head, neutral.head) <= MAX_STILL_HEAD_DEGREES:
                self.description += " with the eyes only"
        self.debounce_seconds = SACCADE_SECONDS if self._uses_gaze else DEBOUNCE_SECONDS
        self.off_road.update(side is not None, now, since, self.debounce_seconds)
        if has_reached(self.off_road.inactive_seconds, self._thresholds.glances_clear_seconds):
            self.off_road.clear_window()
        return side is not None

    def pause(self, now: float, stays_off_road: bool) -> None:
        """Account for a time without the face, in which a glance continues if `stays_off_road`."""
        self.off_road.update(stays_off_road or None, now)
        self._gaze_loss_time = None

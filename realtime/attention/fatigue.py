"""Timers for eye closure and yawns."""

import math
from collections import deque

from realtime.attention.condition_timer import ConditionTimer, has_reached
from realtime.attention.thresholds import Thresholds
from realtime.attention.visibility_filter import VisibilityFilter
from realtime.results import Face

MIN_LAUGH_SMILE = 0.5
"""The mean `mouthSmile` blendshape at which a closure that has just started is a laugh."""
MIN_SUSTAINED_LAUGH_SMILE = 0.3
"""A laugh ends only below this value, so that noise does not end it."""
MAX_LAUGH_ONSET_SECONDS = 0.7
"""A closure is a laugh only if the eyes were open this recently: a sleeper may smile too."""


class EyeTimers:
    def __init__(self, thresholds: Thresholds) -> None:
        self.closed = ConditionTimer(thresholds.drowsy_window_seconds)
        self.unseen = ConditionTimer()
        self.laugh_seconds = 0.0
        """The duration of the current closure if it started as a laugh, which is not sleep."""
        self._filter = VisibilityFilter()
        self._open_time = self._laugh_time = -math.inf
        self._is_laughing = False

    def update(self, face: Face, now: float, time_delta: float) -> bool | None:
        """Return whether the eyes are closed, or None if they are not reliably visible."""
        is_closed = self._filter.update(face.eyes_closed, now, time_delta)
        since = self._filter.since
        self._is_laughing = bool(is_closed) and self._detect_laugh(face, now)
        if self._is_laughing:
            self._laugh_time = now
            self.closed.update(False, now)
        else:
            self.closed.update(is_closed, now, max(since, self._laugh_time))
        self.laugh_seconds = now - since if is_closed and self._laugh_time >= since else 0.0
        if is_closed is None:
            self.unseen.update(True, now)
        else:
            self.unseen.update(False, now, since)
            if not is_closed:
                self._open_time = now
        return is_closed

    def pause(self, now: float, stays_closed: bool) -> None:
        """Account for a time without the face, in which the closure continues if `stays_closed`."""
        self.closed.update(stays_closed or None, now)
        self.unseen.update(None, now)
        self._filter.restart()

    def set_closed_since(self, since: float) -> None:
        """Count a closure that started at `since`, before its face was selected as the driver."""
        self._filter.restart(True, since)

    def _detect_laugh(self, face: Face, now: float) -> bool:
        shapes = face.blendshapes
        if shapes is None:
            return False
        smile = (shapes.get("mouthSmileLeft", 0.0) + shapes.get("mouthSmileRight", 0.0)) / 2
        if self._is_laughing:
            return smile >= MIN_SUSTAINED_LAUGH_SMILE
        return smile >= MIN_LAUGH_SMILE and now - self._open_time <= MAX_LAUGH_ONSET_SECONDS


class YawnCounter:
    """Counts the yawns within `yawns_window_seconds`."""

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._filter = VisibilityFilter()
        self._wide_open = ConditionTimer()
        self._is_yawning = False
        self._times: deque[float] = deque()

    def update(self, mouth_openness: float | None, now: float, time_delta: float) -> None:
        """`mouth_openness` is None if the mouth is hidden or there is no face."""
        thresholds, timer = self._thresholds, self._wide_open
        reading = None if mouth_openness is None else mouth_openness >= thresholds.yawn_openness
        timer.update(self._filter.update(reading, now, time_delta), now)
        if timer.is_active and timer.unknown_seconds > thresholds.no_face_seconds:
            timer.stop()
        is_yawning = timer.is_active and has_reached(timer.active_seconds, thresholds.yawn_seconds)
        if is_yawning and not self._is_yawning:
            self._times.append(now)
        self._is_yawning = is_yawning

    def get_count(self, now: float) -> int:
        while self._times and now - self._times[0] > self._thresholds.yawns_window_seconds:
            self._times.popleft()
        return len(self._times)

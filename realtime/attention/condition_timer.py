"""Timing of one Boolean condition from readings that are noisy, missing or irregularly spaced."""

from collections import deque

DEBOUNCE_SECONDS = 0.1
"""A change is accepted once two readings this far apart agree, and then counts from the first."""
MAX_DROPOUT_SECONDS = 0.45
"""Missing readings between two that are this close, as one at 5 fps, do not pause the timer."""
_TOLERANCE_SECONDS = 1e-3
"""Containers round timestamps to a millisecond."""


def has_reached(seconds: float, limit_seconds: float) -> bool:
    return seconds >= limit_seconds - _TOLERANCE_SECONDS


class ConditionTimer:
    """The current duration of a condition, and its total within the last `window_seconds`.

    All times are in seconds on one monotonic clock that starts at 0.
    """

    def __init__(self, window_seconds: float = 0.0) -> None:
        self.is_active = False
        """The debounced value of the condition."""
        self.unknown_seconds = 0.0
        """The time since the last reading that was not None."""
        self._window_seconds = window_seconds
        self._reading_time = 0.0
        self._start = self._end = 0.0  # The current interval of readings equal to `is_active`.
        self._seconds_before_pause = 0.0
        self._pending_time: float | None = None
        self._past_intervals: deque[tuple[float, float]] = deque()
        self._past_seconds = 0.0

    def update(
        self,
        reading: bool | None,
        now: float,
        since: float | None = None,
        debounce_seconds: float = DEBOUNCE_SECONDS,
    ) -> None:
        """Add a reading, which has held from `since` if that is given. None pauses the timer."""
        if reading is None:
            self.unknown_seconds = now - self._reading_time
            return
        if since is None:
            since = now
        if self.unknown_seconds and since - self._reading_time > MAX_DROPOUT_SECONDS:
            self._seconds_before_pause += self._end - self._start
            self._start_interval(self._end, since)
        self._reading_time, self.unknown_seconds = now, 0.0

        if reading == self.is_active:
            self._end, self._pending_time = now, None
            return
        if self._pending_time is None:
            self._pending_time = since
        if has_reached(now - self._pending_time, debounce_seconds):
            self._start_interval(self._pending_time, self._pending_time)
            self.is_active, self._seconds_before_pause, self._end = reading, 0.0, now

    def extend(self, now: float) -> None:
        """Assume that a running condition still holds, unless the last reading contradicted it."""
        if self.is_running and self._pending_time is None:
            self.update(True, now)

    def stop(self) -> None:
        """End the condition without waiting for readings."""
        self._start_interval(self._end, self._end)
        self.is_active, self._seconds_before_pause = False, 0.0

    def clear_window(self) -> None:
        self._past_intervals.clear()
        self._past_seconds = 0.0

    @property
    def is_running(self) -> bool:
        """Whether the condition is active and not paused."""
        return self.is_active and self.unknown_seconds <= MAX_DROPOUT_SECONDS

    @property
    def active_seconds(self) -> float:
        """The observed duration of the condition, or 0 if it is inactive."""
        return self._seconds_before_pause + self._end - self._start if self.is_active else 0.0

    @property
    def inactive_seconds(self) -> float:
        """The observed time since the condition ended, or 0 if it is active."""
        return 0.0 if self.is_active else self._seconds_before_pause + self._end - self._start

    def get_window_seconds(self, now: float) -> float:
        """Return the total active time within the window that ends at `now`."""
        window_start, intervals = now - self._window_seconds, self._past_intervals
        while intervals and intervals[0][1] <= window_start:
            start, end = intervals.popleft()
            self._past_seconds -= end - start
        total = self._past_seconds - max(0.0, window_start - intervals[0][0]) if intervals else 0.0
        if self.is_active:
            total += max(0.0, self._end - max(self._start, window_start))
        return total

    def _start_interval(self, previous_end: float, start: float) -> None:
        if self.is_active and self._window_seconds and previous_end > self._start:
            self._past_intervals.append((self._start, previous_end))
            self._past_seconds += previous_end - self._start
        self._start = self._end = start
        self._pending_time = None

"""Rejection of sporadic readings from a feature that is mostly hidden."""

from realtime.attention.condition_timer import has_reached

TIME_CONSTANT_SECONDS = 0.5
"""Of the moving average of the fraction of frames in which the feature is hidden."""
MIN_STABLE_SECONDS = 0.3
"""A reading that is constant for this long is accepted, whatever preceded it."""


class VisibilityFilter:
    """Sunglasses and masks give a wrong reading in some frames, which must not start a timer."""

    def __init__(self) -> None:
        self.since = 0.0
        """The time of the first of the consecutive readings that equal the latest one."""
        self._reading: bool | None = None
        self._hidden_fraction = 0.0

    def update(self, reading: bool | None, now: float, time_delta: float) -> bool | None:
        """Return `reading`, or None if it is not reliable. A reading of None means hidden."""
        if reading != self._reading:
            self._reading, self.since = reading, now
        if reading is None or self._hidden_fraction:
            weight = time_delta / (TIME_CONSTANT_SECONDS + time_delta)
            self._hidden_fraction += weight * ((reading is None) - self._hidden_fraction)
        if self._hidden_fraction <= 0.5 or has_reached(now - self.since, MIN_STABLE_SECONDS):
            return reading
        return None

    def restart(self, reading: bool | None = None, since: float = 0.0) -> None:
        """Replace the run of equal readings, for when the face was lost or is a different one."""
        self._reading, self.since = reading, since

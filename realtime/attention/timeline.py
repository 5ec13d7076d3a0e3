"""The state changes of one drive, and the intervals and totals derived from them."""

import math
from collections import Counter
from typing import NamedTuple

from realtime.attention.states import Attention, State


class StateInterval(NamedTuple):
    state: State
    start: float
    end: float
    cause: str
    """The cause at `start`."""


class StateTotal(NamedTuple):
    state: State
    seconds: float
    fraction: float
    interval_count: int


class Timeline:
    def __init__(self) -> None:
        self.latest_timestamp = -math.inf
        self._changes: list[tuple[float, Attention]] = []

    def add(self, attention: Attention, timestamp: float) -> bool:
        """Record `attention` at an increasing `timestamp`. Return whether the state changed."""
        self.latest_timestamp = timestamp
        has_changed = not self._changes or self._changes[-1][1].state != attention.state
        if has_changed:
            self._changes.append((timestamp, attention))
        return has_changed

    def get_intervals(self) -> list[StateInterval]:
        ends = [timestamp for timestamp, _ in self._changes[1:]] + [self.latest_timestamp]
        return [
            StateInterval(state, start, end, cause)
            for (start, (state, cause)), end in zip(self._changes, ends, strict=False)
        ]

    def get_alarms(self) -> list[StateInterval]:
        return [interval for interval in self.get_intervals() if interval.state.is_alarm]

    def get_totals(self) -> list[StateTotal]:
        """Return one total for each state that occurred, in order of precedence."""
        intervals = self.get_intervals()
        counts = Counter(interval.state for interval in intervals)
        seconds = dict.fromkeys(State, 0.0)
        for interval in intervals:
            seconds[interval.state] += interval.end - interval.start
        total_seconds = sum(seconds.values()) or 1.0
        return [
            StateTotal(state, seconds[state], seconds[state] / total_seconds, counts[state])
            for state in State
            if counts[state]
        ]

"""Comparison of the monitor's alarms with annotated intervals."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from realtime.attention.states import State

_ESCALATIONS = [
    {State.MICROSLEEP, State.ASLEEP, State.UNRESPONSIVE},
    {State.DISTRACTED, State.UNRESPONSIVE},
]
"""One event passes through the states of a set, so each of them justifies an alarm of another."""


class SourceInterval(NamedTuple):
    source: str
    state: State
    start: float
    end: float


class StateScore(NamedTuple):
    state: State
    annotation_count: int
    delays: list[float]
    """For each detected annotation, the seconds from its start to that of its first alarm."""
    alarm_count: int
    false_alarm_count: int


class _IntervalIndex:
    """Finds overlapping intervals of one source and state in logarithmic time."""

    def __init__(self, intervals: Iterable[SourceInterval], tolerance_seconds: float) -> None:
        self._tolerance_seconds = tolerance_seconds
        self._groups: dict[tuple[str, State], list[SourceInterval]] = defaultdict(list)
        for interval in sorted(intervals):
            self._groups[interval.source, interval.state].append(interval)
        self._max_ends = {
            key: list(accumulate((interval.end for interval in group), max))
            for key, group in self._groups.items()
        }

    def find_first_overlap(self, query: SourceInterval, state: State) -> SourceInterval | None:
        key = query.source, state
        max_ends = self._max_ends.get(key, [])
        index = bisect_left(max_ends, query.start - self._tolerance_seconds)
        if index == len(max_ends):
            return None
        interval = self._groups[key][index]
        return interval if interval.start <= query.end + self._tolerance_seconds else None


def score_alarms(
    alarms: Sequence[SourceInterval],
    annotations: Sequence[SourceInterval],
    tolerance_seconds: float,
) -> list[StateScore]:
    """Score each alarm state that occurs. Intervals `tolerance_seconds` apart still overlap."""
    alarm_index = _IntervalIndex(alarms, tolerance_seconds)
    annotation_index = _IntervalIndex(annotations, tolerance_seconds)
    scores = []
    for state in State:
        expected = [interval for interval in annotations if interval.state == state]
        raised = [interval for interval in alarms if interval.state == state]
        if not (state.is_alarm and (expected or raised)):
            continue
        delays = [
            alarm.start - annotation.start
            for annotation in expected
            if (alarm := alarm_index.find_first_overlap(annotation, state))
        ]
        related_states = {state}.union(*(states for states in _ESCALATIONS if state in states))
        false_alarm_count = sum(
            not any(annotation_index.find_first_overlap(alarm, other) for other in related_states)
            for alarm in raised
        )
        scores.append(StateScore(state, len(expected), delays, len(raised), false_alarm_count))
    return scores

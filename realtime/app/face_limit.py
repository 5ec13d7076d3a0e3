"""Detects that `--faces` is lower than the number of faces in view."""

import math

from realtime.results import Result
from realtime.tracking.tracker import Tracker

SEARCH_INTERVAL_SECONDS = 10.0
"""A search of the whole frame costs as much as many tracked frames."""


class FaceLimitCheck:
    """Searches the first and the last frame at the limit, and one in each interval between."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._next_timestamp = -math.inf
        self._unsearched_result: Result | None = None
        self._lines: list[str] = []

    def add(self, result: Result) -> None:
        is_at_limit = len(result.faces) == self._tracker.options.max_faces
        self._unsearched_result = result if is_at_limit and not self._lines else None
        if result.timestamp >= self._next_timestamp:
            self._search_frame()

    def get_summary_lines(self) -> list[str]:
        self._search_frame()
        return self._lines

    def _search_frame(self) -> None:
        result, self._unsearched_result = self._unsearched_result, None
        if result is None:
            return
        self._next_timestamp = result.timestamp + SEARCH_INTERVAL_SECONDS
        if untracked_count := self._tracker.count_untracked_faces(result.image):
            face_count = len(result.faces) + untracked_count
            self._lines = [
                f"more faces were in view than were tracked ({face_count} in frame "
                f"{result.frame}): pass --faces {face_count}"
            ]

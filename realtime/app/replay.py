"""Saved results as the input of a job."""

import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from realtime.errors import InputError
from realtime.io.files import check_readable
from realtime.outputs.saved_results import read_results
from realtime.outputs.sink import DEFAULT_POINT_COUNT
from realtime.results import Result
from realtime.sources.time_range import parse_time_range


class Replay:
    """Yields the saved results with `start` <= timestamp < `end`, and stops at an invalid line."""

    def __init__(self, path: Path, start: float = 0.0, end: float | None = None) -> None:
        self._path = path
        self._start, self._end = parse_time_range(start, end)
        self._error: InputError | None = None
        check_readable(path)
        # The sinks need the first face's properties before the first frame.
        self._results = read_results(path)
        self._first_results = []
        try:
            for result in self._results:
                self._first_results.append(result)
                if result.faces:
                    break
        except InputError as error:
            if not self._first_results:
                raise
            self._error = error
        faces = self._first_results[-1].faces if self._first_results else []
        self.point_count = len(faces[0].landmarks) if faces else DEFAULT_POINT_COUNT
        self.has_angles = not faces or faces[0].yaw is not None

    def __iter__(self) -> Iterator[Result]:
        previous_timestamp, result_count = -math.inf, 0
        try:
            for result in chain(self._first_results, self._results):
                self._check_result(result, previous_timestamp)
                previous_timestamp = result.timestamp
                if result.timestamp >= self._end:
                    return
                if result.timestamp >= self._start:
                    result_count += 1
                    yield result
        except InputError as error:
            self._error = error
        if self._start and not result_count and not self._error:
            self._error = InputError(f"{self._path} ends before --start {self._start:g}")

    def check_complete(self) -> None:
        """Raise InputError if reading stopped at an invalid line."""
        if self._error:
            raise self._error

    def _check_result(self, result: Result, previous_timestamp: float) -> None:
        if result.timestamp <= previous_timestamp:
            raise InputError(
                f"{self._path}, frame {result.frame}: timestamp {result.timestamp:g} does not "
                f"follow {previous_timestamp:g}: expected the results of one recording"
            )
        for face in result.faces:
            if len(face.landmarks) != self.point_count:
                raise InputError(
                    f"{self._path}, frame {result.frame}: expected {self.point_count} landmarks, "
                    f"got {len(face.landmarks)}"
                )

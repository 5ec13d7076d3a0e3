"""The text that a run prints: label changes and the summary."""

import logging
from collections import Counter, deque

import numpy as np

from realtime.drawing.text_format import format_count, format_time
from realtime.results import Result

MAX_TIMED_FRAMES = 10_000
"""Times are summarized over at most this many recent frames, which bounds memory."""

logger = logging.getLogger(__name__)


def describe_result(result: Result) -> str:
    if result.stalled:
        return "no frames from the camera: reconnecting"
    if len(result.faces) == 1:
        return result.faces[0].label or "face"
    return ", ".join(f"#{face.id} {face.label or 'face'}" for face in result.faces) or "no face"


class LabelLogger:
    """Logs the description of a result when it differs from the previous one."""

    def __init__(self) -> None:
        self._previous_description = ""

    def add(self, result: Result) -> None:
        if (description := describe_result(result)) != self._previous_description:
            logger.info("%8s  %s", format_time(result.timestamp), description)
            self._previous_description = description


class RunStatistics:
    def __init__(self) -> None:
        self._frame_count = self._face_frame_count = 0
        self._latest_timestamp = 0.0
        self._label_counts: Counter[str] = Counter()
        self._tracking_times: deque[float] = deque(maxlen=MAX_TIMED_FRAMES)
        self._delays: deque[float] = deque(maxlen=MAX_TIMED_FRAMES)

    def add(self, result: Result) -> None:
        self._frame_count += 1
        self._face_frame_count += bool(result.faces)
        self._latest_timestamp = result.timestamp
        for face in result.faces:
            if face.label:
                self._label_counts[face.label] += 1
        if result.tracking_time:
            self._tracking_times.append(result.tracking_time)
        if result.delay is not None:
            self._delays.append(result.delay)

    def format_lines(self, source_name: str, dropped_frame_count: int) -> list[str]:
        if not self._frame_count:
            return [f"{source_name}: no frames"]
        lines = [
            f"{source_name}: {format_count(self._frame_count, 'frame')} up to "
            f"{format_time(self._latest_timestamp)}, {self._face_frame_count} with a face"
        ]
        if total := self._label_counts.total():
            counts = self._label_counts.most_common()
            fractions = (f"{label} {count / total:.0%}" for label, count in counts)
            lines.append(f"labels: {', '.join(fractions)}")
        if self._tracking_times:
            median_ms = 1000 * np.median(self._tracking_times)
            lines.append(f"tracking: {median_ms:.2f} ms a frame (median)")
        if self._delays:
            median_ms, p95_ms = 1000 * np.percentile(self._delays, [50, 95])
            lines.append(
                f"delay from capture to result: {median_ms:.1f} ms (median), "
                f"{p95_ms:.1f} ms (95%); {format_count(dropped_frame_count, 'frame')} dropped"
            )
        return lines

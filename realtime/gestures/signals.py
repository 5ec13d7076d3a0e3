"""The time series of each face that gestures and totals are computed from."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from realtime.results import Face

LABELS = ("left", "front", "right")
MIN_GAP_SECONDS = 0.5
MIN_GAP_RATIO = 3.0
"""An interval between two frames is unobserved if it exceeds both MIN_GAP_SECONDS and this
multiple of the median interval."""

_LABEL_INDICES: Mapping[str | None, int] = {label: index for index, label in enumerate(LABELS)}
_SMILE_NAMES = ("mouthSmileLeft", "mouthSmileRight")
_VALUES_PER_SAMPLE = 8


class FaceSignals(NamedTuple):
    """One value for each frame in which the face was tracked. NaN is unknown."""

    source_duration: float
    timestamps: np.ndarray
    durations: np.ndarray
    """Seconds until the source's next frame. Unobserved time is excluded."""
    follows_gap: np.ndarray
    """True if the face was not observed just before the frame."""
    label_indices: np.ndarray
    """Indices into LABELS."""
    yaw: np.ndarray
    pitch: np.ndarray
    eyes_closed: np.ndarray
    eye_openness: np.ndarray
    """Of the eye that is more open, so that a wink is not a blink."""
    mouth_openness: np.ndarray
    smile: np.ndarray


class SignalRecorder:
    """Stores 64 bytes for each face and frame. Call `get_signals` after the last `add`."""

    def __init__(self) -> None:
        self._timestamps = array("d")
        self._samples: dict[int, array[float]] = defaultdict(lambda: array("d"))

    @property
    def keys(self) -> list[int]:
        return sorted(self._samples)

    def add(self, timestamp: float, faces: Mapping[int, Face]) -> None:
        """Record one frame, with or without faces. The keys of `faces` identify people."""
        for key, face in faces.items():
            values = (len(self._timestamps), *_extract_values(face))
            self._samples[key].extend([math.nan if value is None else value for value in values])
        self._timestamps.append(timestamp)

    def get_signals(self, key: int) -> FaceSignals:
        """Return the signals of one face. They are empty if `key` was never recorded."""
        timestamps, durations, gap_counts = self._frame_timing
        samples = np.array(self._samples.get(key, ())).reshape(-1, _VALUES_PER_SAMPLE).T
        indices = samples[0].astype(int)
        follows_gap = np.diff(indices + gap_counts[indices], prepend=-2) > 1
        source_duration = timestamps[-1] + durations[-1] - timestamps[0] if len(timestamps) else 0
        return FaceSignals(
            float(source_duration),
            timestamps[indices],
            durations[indices],
            follows_gap,
            *samples[1:],
        )

    @cached_property
    def _frame_timing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each frame's timestamp, its duration, and the number of gaps before it."""
        timestamps = np.array(self._timestamps)
        deltas = np.diff(timestamps)
        median = np.median(deltas) if len(deltas) else 0.0
        is_gap = deltas > max(MIN_GAP_SECONDS, MIN_GAP_RATIO * median)
        durations = np.append(np.where(is_gap, median, deltas), median)
        return timestamps, durations, np.append(0, np.cumsum(is_gap))


def _extract_values(face: Face) -> tuple[float | None, ...]:
    openness = smile = None
    if face.eye_openness and face.eyes_closed is not None:
        openness = max(face.eye_openness)
    if face.blendshapes and face.mouth_openness is not None:
        smile = sum(face.blendshapes.get(name, math.nan) for name in _SMILE_NAMES) / 2
    label_index = _LABEL_INDICES.get(face.label)
    return label_index, face.yaw, face.pitch, face.eyes_closed, openness, face.mouth_openness, smile

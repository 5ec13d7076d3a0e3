"""The timing loop, shared by the product and the peers."""

import time
from collections.abc import Callable, Sized
from typing import NamedTuple

import numpy as np

from benchmarks.frames import Frames


class Timing(NamedTuple):
    """Means over the timed calls."""

    milliseconds: float
    face_count: float


def time_calls(find_faces: Callable[[np.ndarray, float], Sized], frames: Frames) -> Timing:
    """Time `find_faces(image, timestamp)` on each frame. Producing the frames is not timed."""
    durations: list[float] = []
    face_counts = []
    for image, timestamp in frames:
        if not durations:
            find_faces(np.zeros_like(image), timestamp - 1)  # excludes one-time initialization
        start_time = time.perf_counter()
        faces = find_faces(image, timestamp)
        durations.append(time.perf_counter() - start_time)
        face_counts.append(len(faces))
    return Timing(1000 * float(np.mean(durations)), float(np.mean(face_counts)))


def time_function(function: Callable[..., object], *arguments: object) -> float:
    """Return the wall time of `function(*arguments)` in seconds."""
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time

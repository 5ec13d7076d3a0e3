"""The arrays of future `Face` results, allocated in batches.

Decoding a frame evicts NumPy's code from the CPU cache. One call each to allocate, slice and
convert an array then takes a third as long as tracking, so a batch shares those cache misses.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from realtime.estimators.eye_network import PAIR_IRISES
from realtime.estimators.face_estimator import EYE_PAIR, OUTPUT_SIZE, VISIBILITY

BATCH_SIZE = 32


class FaceBuffer(NamedTuple):
    """The uninitialized arrays of one face. The last three are views of `outputs`."""

    landmarks: np.ndarray
    outputs: np.ndarray
    numbers: memoryview
    """The outputs that become Python numbers."""
    irises: np.ndarray
    visibility: np.ndarray


def generate_face_buffers(point_count: int, batch_size: int = BATCH_SIZE) -> Iterator[FaceBuffer]:
    while True:
        landmarks = np.empty((batch_size, point_count, 2), np.float32)
        outputs = np.empty((batch_size, OUTPUT_SIZE), np.float32)
        memory, starts = outputs.ravel().data, range(0, outputs.size, OUTPUT_SIZE)
        numbers = (memory[start : start + VISIBILITY.start] for start in starts)
        irises = outputs[:, EYE_PAIR][:, PAIR_IRISES:].reshape(batch_size, 2, 2)
        rows = zip(landmarks, outputs, numbers, irises, outputs[:, VISIBILITY], strict=True)
        yield from list(map(FaceBuffer._make, rows))

"""Square face boxes."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from realtime.geometry.similarity import Similarity

MAX_OVERLAP_OFFSET = 0.45
"""Two boxes contain the same face if their centers are within this fraction of the larger size."""
MAX_DUPLICATE_OFFSET = 0.17
"""Two boxes lead to the same fit if their edges are within about this fraction."""


class Box(NamedTuple):
    """The square around a face's 68 landmarks: its center and side length, in pixels."""

    x: float
    y: float
    size: float
    score: float = 1.0
    roll: float = 0.0
    """Degrees, positive counterclockwise in the image, as `Face.roll` is."""

    def overlaps(self, other: "Box") -> bool:
        max_offset = MAX_OVERLAP_OFFSET * max(self.size, other.size)
        return abs(self.x - other.x) < max_offset and abs(self.y - other.y) < max_offset

    def is_duplicate_of(self, other: "Box") -> bool:
        offset = max(abs(self.x - other.x), abs(self.y - other.y), abs(self.size - other.size) / 2)
        return offset < MAX_DUPLICATE_OFFSET * max(self.size, other.size)

    def translate(self, x_offset: float, y_offset: float) -> "Box":
        return self._replace(x=self.x + x_offset, y=self.y + y_offset)

    def to_similarity(self) -> Similarity:
        """Return the transform from the upright square of size 1 about the origin to this box."""
        size, roll = float(self.size), math.radians(self.roll)
        return size * math.cos(roll), -size * math.sin(roll), float(self.x), float(self.y)


def compute_bounding_boxes(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centers (..., 2) and sizes of the axis-aligned squares around `shapes`."""
    low, high = shapes.min(axis=-2), shapes.max(axis=-2)
    return (low + high) / 2, (high - low).max(axis=-1)


def compute_bounding_box(shape: np.ndarray, score: float = 1) -> Box:
    center, size = compute_bounding_boxes(shape)
    x, y = center.tolist()
    return Box(x, y, float(size), score)


def overlaps_any(box: Box, others: Iterable[Box]) -> bool:
    return any(box.overlaps(other) for other in others)


def suppress_overlaps(boxes: Iterable[Box]) -> list[Box]:
    """Return `boxes` by descending score, without duplicates.

    One face may keep several boxes: only a fit shows which of them is correct.
    """
    kept: list[Box] = []
    for box in sorted(boxes, key=lambda box: -box.score):
        if not any(box.is_duplicate_of(other) for other in kept):
            kept.append(box)
    return kept

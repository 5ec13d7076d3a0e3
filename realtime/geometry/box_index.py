"""Overlap queries on many boxes."""

from bisect import bisect_left, insort
from collections.abc import Iterable

from realtime.geometry.box import Box


class BoxIndex:
    """Boxes sorted by x, so that a query in a crowd compares only one column of it."""

    def __init__(self, boxes: Iterable[Box] = ()) -> None:
        self._boxes = sorted(boxes)
        self._max_size = max((box.size for box in self._boxes), default=0.0)

    def add(self, box: Box) -> None:
        insort(self._boxes, box)
        self._max_size = max(self._max_size, box.size)

    def find_overlaps(self, box: Box) -> list[Box]:
        radius = max(self._max_size, box.size) / 2
        start, end = (bisect_left(self._boxes, (box.x + offset,)) for offset in (-radius, radius))
        return [other for other in self._boxes[start:end] if box.overlaps(other)]

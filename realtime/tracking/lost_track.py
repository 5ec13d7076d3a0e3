"""A recently lost face: where to search for it, and where it can have moved."""

import math
from typing import NamedTuple

from realtime.geometry.box import Box

RETENTION_SECONDS = 2.0
MIN_BLUR_SPEED = 3.0
"""Face sizes per second. A face lost at this speed has moved; a slower one is only occluded."""
MAX_SPEED, MAX_DISTANCE = 20.0, 5.0
"""In face sizes (per second): a head is still accelerating when it blurs."""
MAX_SIZE_RATIO = 1.4
"""A face found elsewhere must have the lost face's size within this factor."""


class LostTrack(NamedTuple):
    id: int
    box: Box
    timestamp: float
    """Of the last frame in which the face was tracked."""
    speed: float
    """Pixels per second, in that frame."""

    def is_retained(self, timestamp: float) -> bool:
        return 0 <= timestamp - self.timestamp < RETENTION_SECONDS

    def is_reachable(self, box: Box, timestamp: float) -> bool:
        """Return whether the face can have moved to `box` by `timestamp`."""
        if not self.is_retained(timestamp):
            return False
        if box.overlaps(self.box):
            return True
        size = self.box.size
        search_radius = size * min(MAX_SPEED * (timestamp - self.timestamp), MAX_DISTANCE)
        return (
            self.speed > MIN_BLUR_SPEED * size
            and size / MAX_SIZE_RATIO < box.size < size * MAX_SIZE_RATIO
            and math.hypot(box.x - self.box.x, box.y - self.box.y) < search_radius
        )

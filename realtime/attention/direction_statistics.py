"""Running statistics of head and gaze directions that are sampled at a fixed rate."""

import math
from collections import deque
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple, Self

from realtime.attention.states import Direction

SAMPLES_PER_SECOND = 10
MEDIAN_WINDOW_SECONDS = 60
SETTLING_SECONDS = 15
"""After this long, a median follows only a change of posture, and not a slow slump."""
MAX_INITIAL_DRIFT_DEGREES = 10.0
MAX_SETTLED_DRIFT_DEGREES = 5.0
CLUSTER_RADIUS_DEGREES = 15.0
"""A driver who watches the road keeps within about this angle of one direction."""


class DirectionRange(NamedTuple):
    low: Direction
    high: Direction

    @classmethod
    def from_center(cls, center: Direction, margin_degrees: float) -> Self:
        return cls(center, center).expand(margin_degrees)

    def expand(self, margin_degrees: float) -> Self:
        low, high = self
        return type(self)(
            Direction(low.yaw - margin_degrees, low.pitch - margin_degrees),
            Direction(high.yaw + margin_degrees, high.pitch + margin_degrees),
        )

    def contains(self, direction: Direction) -> bool:
        low, high = self
        return low.yaw <= direction.yaw <= high.yaw and low.pitch <= direction.pitch <= high.pitch

    def clip(self, direction: Direction) -> Direction:
        return Direction(*map(min, map(max, direction, self.low), self.high))


UNLIMITED_RANGE = DirectionRange.from_center(Direction(0.0, 0.0), math.inf)


def compute_median(directions: Iterable[Direction]) -> Direction:
    return Direction(*map(median, zip(*directions, strict=True)))


class RunningMedian:
    """The median of recent directions, kept within `limits` and near its initial value."""

    def __init__(self, initial: Direction, limits: DirectionRange) -> None:
        self.direction = limits.clip(initial)
        self._limits = limits
        self._samples: deque[Direction] = deque(maxlen=MEDIAN_WINDOW_SECONDS * SAMPLES_PER_SECOND)
        self._sample_count = 0
        self.limit_drift(MAX_INITIAL_DRIFT_DEGREES)

    def add(self, direction: Direction) -> None:
        self._samples.append(direction)
        self._sample_count += 1
        if self._sample_count % SAMPLES_PER_SECOND == 0:
            self.direction = self._limits.clip(compute_median(self._samples))
        if self._sample_count == SETTLING_SECONDS * SAMPLES_PER_SECOND:
            self.limit_drift(MAX_SETTLED_DRIFT_DEGREES)

    def limit_drift(self, max_degrees: float) -> None:
        corners = DirectionRange.from_center(self.direction, max_degrees)
        self._limits = DirectionRange(*map(self._limits.clip, corners))


class DwellCluster:
    """The time spent looking in one direction, and the mean head and gaze directions there."""

    def __init__(self, head: Direction, gaze: Direction) -> None:
        self.head, self.gaze = head, gaze
        self.sample_count = 0

    @property
    def seconds(self) -> float:
        return self.sample_count / SAMPLES_PER_SECOND

    def add(self, head: Direction, gaze: Direction) -> None:
        self.sample_count += 1
        self.head = self._update_mean(self.head, head)
        self.gaze = self._update_mean(self.gaze, gaze)

    def _update_mean(self, mean: Direction, sample: Direction) -> Direction:
        return Direction(
            mean.yaw + (sample.yaw - mean.yaw) / self.sample_count,
            mean.pitch + (sample.pitch - mean.pitch) / self.sample_count,
        )


class DwellClusters:
    """Online clustering by gaze direction. The angular range bounds the number of clusters."""

    def __init__(self) -> None:
        self._clusters: list[DwellCluster] = []  # In descending order of dwell time.

    @property
    def dominant(self) -> DwellCluster | None:
        return self._clusters[0] if self._clusters else None

    def add(self, head: Direction, gaze: Direction) -> DwellCluster:
        """Add a sample and return its cluster.

        Of the clusters in range it joins the largest, since the nearest would split one mode.
        """
        for cluster in self._clusters:
            if math.dist(cluster.gaze, gaze) <= CLUSTER_RADIUS_DEGREES:
                break
        else:
            cluster = DwellCluster(head, gaze)
            self._clusters.append(cluster)
        cluster.add(head, gaze)
        self._clusters.sort(key=lambda item: -item.sample_count)
        return cluster

"""What the driver selector knows about one tracked face: its position, size and liveness."""

import math
from typing import NamedTuple, Self

from realtime.attention.condition_timer import has_reached
from realtime.results import Face

SAMPLE_INTERVAL_SECONDS = 0.1
MEAN_LOCATION_SECONDS = 30.0
"""The time constant of the mean location, which leaning over must not move."""
MAX_MATCH_DISTANCE_FACES = 1.0
"""In face sizes. The centers of two heads cannot be closer."""
MAX_MATCH_SIZE_RATIO = 1.6
"""Someone in the back seat appears smaller by more than this."""
MIN_BLINK_SECONDS = 0.08
"""A shorter closure is a wrong reading."""
CONVERGENCE_SECONDS = 0.5
"""A new track's angles change for this long while the fit converges."""
STATIC_SECONDS = 10.0
"""A face with no blink and no motion of its own for this long is static. People can sit still."""
RIGID_SECONDS = 4.0
"""This is enough if its motion never exceeded `MAX_RIGID_MOTION_FRACTION` of `MIN_MOTION`."""
MAX_RIGID_MOTION_FRACTION = 0.1
LIVENESS_TIMEOUT_SECONDS = 60.0
"""A change of light can pass for motion, so one event does not make a photograph live forever."""
FAST_MEAN_SECONDS, SLOW_MEAN_SECONDS = 0.3, 3.0
"""Motion is the difference between two moving averages with these time constants."""
MIN_MOTION = (3.5, 3.5, 8.0, 8.0, 0.12)
"""Of head yaw and pitch, gaze yaw and pitch, and mouth openness. Position, size and roll are left
out, because a shaking camera and a swinging photograph change them."""


class Location(NamedTuple):
    """The center and the longer side of a face's bounding box, in pixels."""

    x: float
    y: float
    size: float

    @classmethod
    def from_face(cls, face: Face) -> Self:
        left, top = face.landmarks.min(axis=0).tolist()
        right, bottom = face.landmarks.max(axis=0).tolist()
        return cls((left + right) / 2, (top + bottom) / 2, max(right - left, bottom - top))

    def compute_distance(self, x: float, y: float) -> float:
        return math.hypot(self.x - x, self.y - y)

    def has_similar_size(self, other: "Location") -> bool:
        return max(self.size, other.size) <= MAX_MATCH_SIZE_RATIO * min(self.size, other.size)

    def is_near(self, other: "Location") -> bool:
        distance = self.compute_distance(other.x, other.y)
        return distance <= MAX_MATCH_DISTANCE_FACES * self.size and self.has_similar_size(other)


class FaceRecord:
    def __init__(self, face: Face, now: float) -> None:
        self.face = face
        self.location = self.mean_location = Location.from_face(face)
        self.seen_time = now
        self.observed_seconds = 0.0
        self.closed_since: float | None = None
        self.was_live = False
        """Whether it has ever blinked or moved by itself."""
        self.is_passenger = False
        """Whether it has been in view continuously since it was seen beside the driver."""
        self._sample_seconds = self._max_motion_fraction = 0.0
        self._motion_seconds = -math.inf  # `observed_seconds` at the latest blink or motion.
        self._fast_means = [math.nan] * len(MIN_MOTION)
        self._slow_means = [math.nan] * len(MIN_MOTION)

    @property
    def is_live(self) -> bool:
        return self.observed_seconds - self._motion_seconds <= LIVENESS_TIMEOUT_SECONDS

    @property
    def is_undecided(self) -> bool:
        """Whether it is too early to tell a photograph from a person."""
        is_rigid = self._max_motion_fraction <= MAX_RIGID_MOTION_FRACTION
        limit = RIGID_SECONDS if is_rigid else STATIC_SECONDS
        return not self.was_live and not has_reached(self.observed_seconds, limit)

    def update(self, face: Face, now: float, time_delta: float) -> None:
        self.face, self.seen_time = face, now
        self.observed_seconds += time_delta
        if not face.eyes_closed:
            self.closed_since = None
        else:
            if self.closed_since is None:
                self.closed_since = now
            # Closed eyes count as live, so that a motionless sleeper never loses to a passenger.
            if has_reached(now - self.closed_since + time_delta, MIN_BLINK_SECONDS):
                self._mark_live()
        interval = self.observed_seconds - self._sample_seconds
        if has_reached(interval, SAMPLE_INTERVAL_SECONDS):
            self._sample_seconds = self.observed_seconds
            self._update_location(face, interval)
            if has_reached(self.observed_seconds, CONVERGENCE_SECONDS):
                self._detect_motion(face, interval)

    def resume(self, face: Face) -> None:
        """Account for the face's return after one or more frames without it."""
        self.location, self.closed_since, self.is_passenger = Location.from_face(face), None, False

    def continue_as(self, other: "FaceRecord") -> None:
        """Take over the track of `other`, which is the same face under a new id."""
        self.face, self.location, self.seen_time = other.face, other.location, other.seen_time
        self.closed_since = other.closed_since
        if other.is_live:
            self._mark_live()

    def rescale(self, x_scale: float, y_scale: float) -> None:
        self.location, self.mean_location = (
            Location(x * x_scale, y * y_scale, size * y_scale)
            for x, y, size in (self.location, self.mean_location)
        )

    def _mark_live(self) -> None:
        self._motion_seconds, self.was_live = self.observed_seconds, True

    def _update_location(self, face: Face, interval: float) -> None:
        self.location = Location.from_face(face)
        weight = min(1.0, interval / min(self.observed_seconds, MEAN_LOCATION_SECONDS))
        pairs = zip(self.mean_location, self.location, strict=True)
        self.mean_location = Location(*[mean + weight * (value - mean) for mean, value in pairs])

    def _detect_motion(self, face: Face, interval: float) -> None:
        # Both averages start as the plain mean, so that the first sample's noise is not motion.
        elapsed = max(0.0, self.observed_seconds - CONVERGENCE_SECONDS)
        fast_weight = interval / (min(elapsed, FAST_MEAN_SECONDS) + interval)
        slow_weight = interval / (min(elapsed, SLOW_MEAN_SECONDS) + interval)
        fast, slow = self._fast_means, self._slow_means
        values = face.yaw, face.pitch, face.gaze_yaw, face.gaze_pitch, face.mouth_openness
        for index, value in enumerate(values):
            if value is None:
                continue
            if math.isnan(fast[index]):
                fast[index] = slow[index] = value
            fast[index] += fast_weight * (value - fast[index])
            slow[index] += slow_weight * (value - slow[index])
            motion_fraction = abs(fast[index] - slow[index]) / MIN_MOTION[index]
            self._max_motion_fraction = max(self._max_motion_fraction, motion_fraction)
            if motion_fraction >= 1:
                self._mark_live()

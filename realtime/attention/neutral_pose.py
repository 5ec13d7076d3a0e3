"""Calibration of the head and gaze directions that mean "watching the road" for one camera.

A driver who starts turned and a camera mounted to one side give the same angles. Only the
configured direction is accepted quickly; any other must first accumulate the most dwell time.
"""

from enum import Enum, auto

from realtime.attention.condition_timer import ConditionTimer, has_reached
from realtime.attention.direction_statistics import (
    MAX_SETTLED_DRIFT_DEGREES,
    SAMPLES_PER_SECOND,
    UNLIMITED_RANGE,
    DirectionRange,
    DwellCluster,
    DwellClusters,
    RunningMedian,
    compute_median,
)
from realtime.attention.states import Direction
from realtime.attention.thresholds import Thresholds

MAX_ALIGNED_DEGREES = 15.0
"""A direction this close to the configured one, in yaw and in pitch, is aligned with it."""
ALIGNED_SECONDS = 1.0
"""An aligned direction is accepted after this long."""
START_SECONDS = 2.0
"""It is confirmed at once if that happens within this much observed time."""
CONFIRMATION_SECONDS = 6.0
"""Accepted later, it is confirmed once it is dominant and has this dwell time."""
DOMINANCE_SECONDS = 30.0
"""The dwell time at which the dominant direction becomes the neutral one."""
DOMINANCE_MARGIN_SECONDS = 2.0
"""The lead needed to replace a neutral direction, so that two equal ones do not alternate."""
LIMIT_MARGIN_DEGREES = 10.0
"""A direction this far beyond the `learn_*` limits is still learned, and clipped to them."""
MAX_RESTING_EYE_DEGREES = 20.0
"""Eyes that are turned further in an aligned head are glancing, and are never learned."""
MAX_SAMPLED_FRAME_SECONDS = 0.5
"""One frame contributes at most this much dwell time."""


class _Phase(Enum):
    STARTING = auto()
    """The first direction was aligned, and none since was off the road."""
    CALIBRATING = auto()
    ASSUMED = auto()
    """An aligned direction was accepted after the start. It may have been a glance."""
    LEARNED = auto()
    """The dominant direction is in use, until another one dominates."""
    CONFIRMED = auto()


class NeutralPose:
    """Takes the head's direction and the gaze, which is None where the eyes are not visible."""

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        yaw, pitch = thresholds.neutral_yaw_degrees, thresholds.neutral_pitch_degrees
        self._configured = Direction(yaw, pitch)
        self._limits = DirectionRange(
            Direction(yaw - thresholds.learn_yaw_degrees, pitch - thresholds.learn_down_degrees),
            Direction(yaw + thresholds.learn_yaw_degrees, pitch + thresholds.learn_up_degrees),
        )
        self._learnable_range = self._limits.expand(LIMIT_MARGIN_DEGREES)
        self._aligned_range = DirectionRange.from_center(self._configured, MAX_ALIGNED_DEGREES)
        self._aligned = ConditionTimer()
        self._aligned_samples: list[tuple[Direction, Direction]] = []
        self._clusters = DwellClusters()
        self._cluster: DwellCluster | None = None  # The one that the neutral direction is in.
        self._observed_seconds = 0.0
        self._unsampled_seconds = 1 / SAMPLES_PER_SECOND
        self._phase: _Phase
        self._adopt(_Phase.STARTING, self._configured, self._configured)

    @property
    def head(self) -> Direction:
        return self._head.direction

    @property
    def gaze(self) -> Direction:
        return self._gaze.direction

    @property
    def is_calibrating(self) -> bool:
        return self._phase is _Phase.CALIBRATING

    @property
    def calibration_seconds(self) -> float:
        """The progress toward `DOMINANCE_SECONDS`, or 0 if not calibrating."""
        dominant = self._clusters.dominant
        return dominant.seconds if dominant and self.is_calibrating else 0.0

    def classify_direction(self, head: Direction, gaze: Direction | None) -> str | None:
        """Return the side on which the driver looks off the road, or None.

        Before calibration, only a direction that could never be learned is off the road.
        """
        if self._phase in (_Phase.STARTING, _Phase.CALIBRATING) and self._is_learnable(head, gaze):
            return None
        if gaze is None:
            return self._classify_offset(head, self._head.direction)
        return self._classify_offset(gaze, self._gaze.direction)

    def set_direction(self, head: Direction, gaze: Direction | None) -> None:
        """Confirm a direction that the user chose. The `learn_*` limits do not apply."""
        self._adopt(_Phase.CONFIRMED, head, gaze or head, UNLIMITED_RANGE)
        self._head.limit_drift(MAX_SETTLED_DRIFT_DEGREES)
        if gaze is not None:
            self._gaze.limit_drift(MAX_SETTLED_DRIFT_DEGREES)

    def update(
        self, head: Direction, gaze: Direction | None, is_closed: bool, time_delta: float
    ) -> bool:
        """Learn from one frame. Return whether the neutral direction was replaced."""
        previous = self._head
        time_delta = min(time_delta, MAX_SAMPLED_FRAME_SECONDS)
        if self._phase is not _Phase.CONFIRMED:
            self._update_alignment(gaze or head, time_delta)
        if not is_closed:
            self._unsampled_seconds += time_delta
            while has_reached(self._unsampled_seconds, 1 / SAMPLES_PER_SECOND):
                self._unsampled_seconds -= 1 / SAMPLES_PER_SECOND
                self._add_sample(head, gaze)
        return self._head is not previous

    def _update_alignment(self, direction: Direction, time_delta: float) -> None:
        is_aligned = self._aligned_range.contains(direction)
        if not self._observed_seconds:
            self._aligned.is_active = is_aligned
        self._observed_seconds += time_delta
        self._aligned.update(is_aligned, self._observed_seconds)
        if self._aligned.is_active:
            return
        if self._phase is _Phase.STARTING and (
            not self._aligned_samples
            or self._observed_seconds > START_SECONDS
            or self._classify_offset(direction, self._configured)
        ):
            self._phase = _Phase.CALIBRATING
        # The aligned time of a driver who looks around adds up while no other direction leads.
        dominant = self._clusters.dominant
        if self.is_calibrating and dominant and not self._aligned_range.contains(dominant.gaze):
            self._aligned_samples.clear()

    def _add_sample(self, head: Direction, gaze: Direction | None) -> None:
        has_neutral = self._phase not in (_Phase.STARTING, _Phase.CALIBRATING)
        if has_neutral and self.classify_direction(head, gaze) is None:
            self._head.add(head)
            if gaze is not None:
                self._gaze.add(gaze)
        if self._phase is _Phase.CONFIRMED or not self._is_learnable(head, gaze):
            return

        cluster = self._clusters.add(head, gaze or head)
        if not has_neutral and self._aligned_range.contains(gaze or head):
            self._aligned_samples.append((head, gaze or head))
        if len(self._aligned_samples) >= ALIGNED_SECONDS * SAMPLES_PER_SECOND:
            is_start = self._phase is _Phase.STARTING or self._observed_seconds <= START_SECONDS
            medians = map(compute_median, zip(*self._aligned_samples, strict=True))
            self._adopt(
                _Phase.CONFIRMED if is_start else _Phase.ASSUMED, next(medians), next(medians)
            )
            self._cluster = cluster
        elif cluster is self._clusters.dominant:
            self._follow_dominant(cluster, self.classify_direction(head, gaze) is not None)

    def _follow_dominant(self, dominant: DwellCluster, is_off_road: bool) -> None:
        """Change the phase, if needed, while the driver looks in the dominant direction."""
        is_assumed = self._phase is _Phase.ASSUMED
        has_alarm = self._aligned.inactive_seconds >= self._thresholds.distracted_seconds
        seconds_to_exceed = self._cluster.seconds + DOMINANCE_MARGIN_SECONDS if self._cluster else 0
        if dominant is self._cluster:
            if is_assumed and dominant.seconds >= CONFIRMATION_SECONDS:
                self._phase = _Phase.CONFIRMED
        elif dominant.seconds >= max(DOMINANCE_SECONDS, seconds_to_exceed):
            self._adopt(_Phase.LEARNED, dominant.head, dominant.gaze)
            self._cluster = dominant
        elif is_assumed and is_off_road and not has_alarm:
            # The aligned direction was only a glance.
            self._adopt(_Phase.CALIBRATING, self._configured, self._configured)
            self._cluster = None

    def _adopt(
        self, phase: _Phase, head: Direction, gaze: Direction, limits: DirectionRange | None = None
    ) -> None:
        self._phase = phase
        self._head = RunningMedian(head, limits or self._limits)
        self._gaze = RunningMedian(gaze, limits or self._limits)
        self._aligned_samples.clear()

    def _is_learnable(self, head: Direction, gaze: Direction | None) -> bool:
        direction = gaze or head
        if self._classify_offset(direction, self._configured) is None:
            is_in_range = True
        else:
            is_in_range = self._learnable_range.contains(direction)
        if is_in_range and self._aligned_range.contains(head):
            eye_degrees = max(abs(direction.yaw - head.yaw), abs(direction.pitch - head.pitch))
            return eye_degrees <= MAX_RESTING_EYE_DEGREES or self._aligned_range.contains(direction)
        return is_in_range

    def _classify_offset(self, direction: Direction, neutral: Direction) -> str | None:
        return self._thresholds.classify_offset(
            direction.yaw - neutral.yaw, direction.pitch - neutral.pitch
        )

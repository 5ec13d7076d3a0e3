"""The driver policy: faces and timestamps in, states out."""

import math
from collections.abc import Sequence

from realtime.attention.condition_timer import ConditionTimer, has_reached
from realtime.attention.driver_selector import Ambiguity, DriverSelector
from realtime.attention.driver_timers import DriverTimers
from realtime.attention.face_record import FaceRecord
from realtime.attention.neutral_pose import DOMINANCE_SECONDS, NeutralPose
from realtime.attention.states import Attention, Direction, MonitorStatus, State, Timer
from realtime.attention.thresholds import Thresholds
from realtime.errors import InputError
from realtime.results import Face, Result

MAX_FRAME_INTERVAL_SECONDS = 0.5
"""A longer time without a new frame is an outage. A shorter one is a dropped or repeated frame."""
GAP_STEP_SECONDS = 0.1
"""The interval at which the rules are evaluated within a gap in the timestamps."""

_STARTING = Attention(State.STARTING, "no face seen yet")
_IDENTIFYING = Attention(State.STARTING, "checking which face is the driver's")
_CALIBRATING = Attention(State.CALIBRATING, "learning the direction of the road")
_ATTENTIVE = Attention(State.ATTENTIVE, "watching the road")
_DRIVER_UNKNOWN = Attention(
    State.DRIVER_UNKNOWN,
    "several possible drivers: click one in the window, or use --driver-region",
)
_FROZEN_CAUSE = "frozen camera: the same frame"
_STALLED_CAUSE = "stalled camera: no frames"
_GAP_CAUSE = "gap in the timestamps: no frames"


class AttentionMonitor:
    """An uncertified prototype that reports a driver's distraction and sleep."""

    def __init__(self, thresholds: Thresholds | None = None) -> None:
        self.thresholds = thresholds or Thresholds()
        self._neutral = NeutralPose(self.thresholds)
        self._selector = DriverSelector(self.thresholds.driver_region)
        self._driver_record: FaceRecord | None = None  # The face that `_neutral` describes.
        self._now = 0.0  # A monotonic clock, unlike the timestamps.
        self._min_frame_interval = math.inf
        self.reset()

    def reset(self) -> None:
        """Restart the timers, as after a seek. The neutral pose and the driver are kept."""
        self.attention = _STARTING
        """The result of the last update."""
        self.driver: Face | None = None
        """The driver's face in the last frame. None if it was not visible or is not known."""
        self.gap_changes: list[tuple[float, Attention]] = []
        """The timestamped changes of state within a gap that preceded the last frame."""
        self._timers = DriverTimers(self.thresholds)
        self._absent = ConditionTimer()
        self._outage: Attention | None = None
        self._is_driver_missing = False
        self._timestamp: float | None = None
        self._frame_time = self._now  # Of the last frame with new content.

    def update(
        self,
        faces: Sequence[Face],
        timestamp: float,
        *,
        frame_size: tuple[int, int] | None = None,
        frozen: bool = False,
        stalled: bool = False,
    ) -> Attention:
        """Process one frame, with or without faces. `timestamp` is in seconds.

        `frame_size` is the width and height, which `driver_region` needs. `frozen` and `stalled`
        are the fields of `Result`.
        """
        outage_cause = _FROZEN_CAUSE if frozen else _STALLED_CAUSE if stalled else None
        self._advance_clock(timestamp, outage_cause or _GAP_CAUSE)
        if outage_cause:
            self._process_outage(self._now, outage_cause)
        else:
            self._process_frame([face for face in faces if _is_finite(face)], frame_size)
        return self.attention

    def update_from_result(self, result: Result) -> Attention:
        """Process one result of `track` or `read_results`."""
        height, width = result.image.shape[:2]
        return self.update(
            result.faces,
            result.timestamp,
            frame_size=(width, height) if width else None,
            frozen=result.frozen,
            stalled=result.stalled,
        )

    def set_neutral(self) -> bool:
        """Confirm the last frame's head pose and gaze as neutral. Return False if it had no driver.

        If no face is at the driver's location, as after moving the camera, the largest is selected.
        """
        if self._outage is not None:
            return False
        driver = self.driver
        if driver is None and self._selector.ambiguity is Ambiguity.NONE:
            driver = self._selector.assign_largest()
            self._handle_driver_change()
        if driver is None:
            return False
        self._neutral.set_direction(_get_head(driver), _get_gaze(driver))
        self._timers.clear_glances()
        return True

    def select_driver(self, x: float, y: float) -> bool:
        """Make the face at a pixel of the last frame the driver. Return False if there is none."""
        driver = self._selector.pin_at(x, y)
        if driver is not None:
            self.driver = driver
            self._handle_driver_change()
        return driver is not None

    def get_status(self) -> MonitorStatus:
        return MonitorStatus(self.attention, self.timers, self.neutral, self.driver_id)

    @property
    def driver_id(self) -> int | None:
        return None if self.driver is None else self.driver.id

    @property
    def neutral(self) -> Direction:
        """The head's yaw and pitch while the driver watches the road."""
        return self._neutral.head

    @property
    def neutral_gaze(self) -> Direction:
        return self._neutral.gaze

    @property
    def timers(self) -> list[Timer]:
        thresholds, now, eyes = self.thresholds, self._now, self._timers.eyes
        off_road = self._timers.glances.off_road
        return [
            Timer("eyes closed", eyes.closed.active_seconds, thresholds.microsleep_seconds),
            Timer("off the road", off_road.active_seconds, thresholds.distracted_seconds),
            Timer(
                f"off the road, last {thresholds.glances_window_seconds:g} s",
                off_road.get_window_seconds(now),
                thresholds.glances_seconds,
            ),
            Timer(
                f"eyes closed, last {thresholds.drowsy_window_seconds:g} s",
                eyes.closed.get_window_seconds(now),
                thresholds.drowsy_seconds,
            ),
            Timer(
                f"yawns, last {thresholds.yawns_window_seconds:g} s",
                self._timers.yawns.get_count(now),
                thresholds.yawns,
                unit="",
            ),
            Timer("no face", self._absent.active_seconds, thresholds.no_face_seconds),
            Timer("eyes unseen", eyes.unseen.active_seconds, thresholds.eyes_unseen_seconds),
            Timer("calibrating", self._neutral.calibration_seconds, DOMINANCE_SECONDS),
        ]

    def _advance_clock(self, timestamp: float, gap_cause: str) -> None:
        """Advance `_now`, and evaluate the rules within a gap as if the camera had stalled."""
        if not math.isfinite(timestamp):
            raise InputError(f"timestamp must be a finite number of seconds, got {timestamp}")
        previous = timestamp if self._timestamp is None else self._timestamp
        # A clock that steps back must neither end an alarm nor stop the timers.
        start, gap_seconds = self._now, max(0.0, timestamp - previous)
        self._timestamp, self._now, self.gap_changes = timestamp, start + gap_seconds, []
        if 0 < gap_seconds < self._min_frame_interval:
            self._min_frame_interval = gap_seconds
        if gap_seconds <= MAX_FRAME_INTERVAL_SECONDS:
            return
        step_count = 1
        while (offset := step_count * GAP_STEP_SECONDS) < gap_seconds:
            state = self.attention.state
            self._process_outage(start + offset, gap_cause)
            if self.attention.state != state:
                self.gap_changes.append((previous + offset, self.attention))
            if self._outage is not None:
                return
            step_count += 1

    def _process_outage(self, now: float, cause: str) -> None:
        """Account for a time at which there is no new frame."""
        outage_seconds = now - self._frame_time
        limit = self.thresholds.no_face_seconds
        is_long = outage_seconds > MAX_FRAME_INTERVAL_SECONDS and has_reached(outage_seconds, limit)
        if is_long or self._outage is not None:
            self._absent.update(True, now, since=self._frame_time)
            self._timers.interrupt(now, keeps_sleep_alarm=True)
            self.driver = None
            self.attention = self._outage = Attention(State.NO_FACE, f"{cause} for {limit:g} s")
        else:
            if self._is_driver_missing:
                self._absent.update(True, now)
            self._timers.extrapolate_outage(now)
            self._evaluate_rules(now, self.driver is not None)

    def _process_frame(self, faces: Sequence[Face], frame_size: tuple[int, int] | None) -> None:
        now, selector = self._now, self._selector
        time_delta, self._frame_time = now - self._frame_time, now
        if self._outage is not None:
            time_delta = min(time_delta, GAP_STEP_SECONDS)
        driver = selector.select(faces, now, time_delta, frame_size)
        is_certain = selector.ambiguity is Ambiguity.NONE
        self._is_driver_missing = driver is None and (is_certain or not faces)
        # Repeated or missing frames just before a loss of the face count as part of the loss.
        since = min(now, now - time_delta + self._min_frame_interval)
        self._absent.update(self._is_driver_missing, now, since if driver is None else None)
        if driver is None and not is_certain:
            self._timers.interrupt(now, keeps_sleep_alarm=False)
        elif driver is None:
            self._timers.extrapolate_loss(now, min(time_delta, MAX_FRAME_INTERVAL_SECONDS))
        else:
            self._handle_driver_change()
            head, gaze = _get_head(driver), _get_gaze(driver)
            self._timers.update(driver, head, gaze, self._neutral, now, time_delta)
        self._timers.expire_closure(self._absent.active_seconds)
        self.driver = driver if is_certain else None
        if driver is None or not self._absent.is_active:
            self._outage = None
        if self._outage is None:
            self._evaluate_rules(now, driver is not None)

    def _handle_driver_change(self) -> None:
        """Discard what was measured on another face if the selector has chosen a new driver."""
        record = self._selector.driver_record
        if record is self._driver_record or record is None:
            return
        if self._driver_record is not None:
            self._neutral = NeutralPose(self.thresholds)
            self._timers = DriverTimers(self.thresholds)
        if record.closed_since is not None:
            self._timers.eyes.set_closed_since(record.closed_since)
        self._driver_record = record

    def _evaluate_rules(self, now: float, has_driver: bool) -> None:
        """Set `attention` to the first state whose rule holds."""
        ambiguity, limit = self._selector.ambiguity, self.thresholds.no_face_seconds
        is_absent = has_reached(self._absent.active_seconds, limit)
        if urgent := self._timers.check_urgent_rules(now):
            self.attention = urgent
        elif is_absent:
            self.attention = Attention(State.NO_FACE, f"no driver seen for {limit:g} s")
        elif ambiguity is Ambiguity.UNRESOLVED:
            self.attention = _DRIVER_UNKNOWN
        elif not has_driver and ambiguity is Ambiguity.NONE:
            pass  # A short loss of the face keeps the last state.
        elif fatigue := self._timers.check_fatigue_rules(now):
            self.attention = fatigue
        elif ambiguity is Ambiguity.PENDING:
            self.attention = _IDENTIFYING
        else:
            self.attention = _CALIBRATING if self._neutral.is_calibrating else _ATTENTIVE


def _get_head(face: Face) -> Direction:
    if face.yaw is None or face.pitch is None:
        raise InputError("the monitor needs head angles, but the face's yaw or pitch is None")
    return Direction(face.yaw, face.pitch)


def _get_gaze(face: Face) -> Direction | None:
    yaw, pitch = face.gaze_yaw, face.gaze_pitch
    if yaw is None or pitch is None or face.eyes_closed or not math.isfinite(yaw + pitch):
        return None
    return Direction(yaw, pitch)


def _is_finite(face: Face) -> bool:
    """A NaN angle would pass every comparison as on the road."""
    return math.isfinite(sum(_get_head(face)))

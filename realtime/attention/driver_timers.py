"""All timers of one driver, and the rules that turn them into a state."""

from realtime.attention.condition_timer import ConditionTimer, has_reached
from realtime.attention.fatigue import EyeTimers, YawnCounter
from realtime.attention.glance_timer import MAX_BLINK_SECONDS, GlanceTimer
from realtime.attention.neutral_pose import NeutralPose
from realtime.attention.states import Attention, Direction, State
from realtime.attention.thresholds import Thresholds
from realtime.results import Face

MIN_CLOSURE_BEFORE_LOSS_SECONDS = 0.4
"""A face that is lost after a shorter closure was blinking."""


class DriverTimers:
    """All times are in seconds on the monitor's clock."""

    def __init__(self, thresholds: Thresholds) -> None:
        self.eyes = EyeTimers(thresholds)
        self.glances = GlanceTimer(thresholds)
        self.yawns = YawnCounter(thresholds)
        self.inattention = ConditionTimer()
        """Eyes closed or off the road."""
        self._thresholds = thresholds

    def update(
        self,
        face: Face,
        head: Direction,
        gaze: Direction | None,
        neutral: NeutralPose,
        now: float,
        time_delta: float,
    ) -> None:
        is_closed = self.eyes.update(face, now, time_delta)
        if neutral.update(head, gaze, bool(is_closed), time_delta):
            self.clear_glances()
        is_off_road = self.glances.update(neutral, head, gaze, now)
        is_unknown = not is_off_road and is_closed is None and self.eyes.closed.is_active
        reading = None if is_unknown else bool(is_off_road or is_closed)
        self.inattention.update(reading, now, debounce_seconds=self.glances.debounce_seconds)
        self.yawns.update(face.mouth_openness, now, time_delta)

    def extrapolate_loss(self, now: float, time_delta: float) -> None:
        """Assume that a face that was lost while turned away or with closed eyes has stayed so."""
        closed = self.eyes.closed
        stays_closed = closed.is_running and has_reached(
            closed.active_seconds + time_delta, MIN_CLOSURE_BEFORE_LOSS_SECONDS
        )
        self._pause(now, time_delta, stays_closed, self.glances.off_road.is_running)

    def extrapolate_outage(self, now: float) -> None:
        """Continue a glance, or a closure longer than a blink, while the frames do not change."""
        if has_reached(self.eyes.closed.active_seconds, MAX_BLINK_SECONDS):
            self.eyes.closed.extend(now)
        self.glances.off_road.extend(now)

    def interrupt(self, now: float, keeps_sleep_alarm: bool) -> None:
        """End the conditions, because there are no frames or it is unclear whose they are."""
        self._pause(now, 0.0, stays_closed=False, stays_off_road=False)
        self.glances.off_road.stop()
        self.inattention.stop()
        if not (keeps_sleep_alarm and self._is_sleeping):
            self.eyes.closed.stop()

    def clear_glances(self) -> None:
        """Discard the glances that were measured against another neutral direction."""
        self.glances.off_road.stop()
        self.glances.off_road.clear_window()
        if not self.eyes.closed.is_active:
            self.inattention.stop()

    def expire_closure(self, absent_seconds: float) -> None:
        """End a paused closure. A sleep alarm lasts until `eyes_unseen` can replace it."""
        closed, thresholds = self.eyes.closed, self._thresholds
        if not (closed.is_active and closed.unknown_seconds):
            return
        if self._is_sleeping:
            unseen_seconds = max(self.eyes.unseen.active_seconds, absent_seconds)
            has_expired = has_reached(unseen_seconds, thresholds.eyes_unseen_seconds)
        else:
            has_expired = closed.unknown_seconds > thresholds.no_face_seconds
        if has_expired:
            closed.stop()
            if not self.glances.off_road.is_active:
                self.inattention.stop()

    def check_urgent_rules(self, now: float) -> Attention | None:
        """Return the first state from `unresponsive` to `distracted` whose rule holds."""
        thresholds, off_road = self._thresholds, self.glances.off_road
        glance = self.glances.description
        if self.inattention.is_active or off_road.is_active or self.eyes.closed.is_active:
            closed_seconds, glance_seconds = (
                self.eyes.closed.active_seconds,
                off_road.active_seconds,
            )
            if has_reached(closed_seconds, limit := thresholds.unresponsive_seconds):
                return Attention(State.UNRESPONSIVE, f"eyes closed for {limit:g} s")
            if has_reached(glance_seconds, limit):
                return Attention(State.UNRESPONSIVE, f"off the road for {limit:g} s, {glance}")
            if has_reached(self.inattention.active_seconds, limit):
                return Attention(State.UNRESPONSIVE, f"eyes closed or off the road for {limit:g} s")
            if has_reached(closed_seconds, limit := thresholds.asleep_seconds):
                return Attention(State.ASLEEP, f"eyes closed for {limit:g} s")
            if has_reached(closed_seconds, limit := thresholds.microsleep_seconds):
                return Attention(State.MICROSLEEP, f"eyes closed for {limit:g} s")
            if has_reached(glance_seconds, limit := thresholds.distracted_seconds):
                return Attention(State.DISTRACTED, f"off the road for {limit:g} s, {glance}")
        if has_reached(off_road.get_window_seconds(now), limit := thresholds.glances_seconds):
            window = thresholds.glances_window_seconds
            cause = f"off the road for {limit:g} s within {window:g} s, {glance}"
            return Attention(State.DISTRACTED, cause)
        return None

    def check_fatigue_rules(self, now: float) -> Attention | None:
        """Return `drowsy` or `eyes_unseen` if one of their rules holds."""
        thresholds, eyes = self._thresholds, self.eyes
        if has_reached(eyes.closed.get_window_seconds(now), limit := thresholds.drowsy_seconds):
            cause = f"eyes closed for {limit:g} s within {thresholds.drowsy_window_seconds:g} s"
            return Attention(State.DROWSY, cause)
        if self.yawns.get_count(now) >= thresholds.yawns:
            cause = f"{thresholds.yawns:g} yawns within {thresholds.yawns_window_seconds:g} s"
            return Attention(State.DROWSY, cause)
        if has_reached(eyes.unseen.active_seconds, limit := thresholds.eyes_unseen_seconds):
            return Attention(State.EYES_UNSEEN, f"eyes not visible for {limit:g} s")
        if has_reached(eyes.laugh_seconds, limit := thresholds.microsleep_seconds):
            return Attention(State.EYES_UNSEEN, f"eyes closed in a laugh for {limit:g} s")
        return None

    @property
    def _is_sleeping(self) -> bool:
        return has_reached(self.eyes.closed.active_seconds, self._thresholds.microsleep_seconds)

    def _pause(
        self, now: float, time_delta: float, stays_closed: bool, stays_off_road: bool
    ) -> None:
        self.eyes.pause(now, stays_closed)
        self.glances.pause(now, stays_off_road)
        self.inattention.update(stays_closed or stays_off_road or None, now)
        self.yawns.update(None, now, time_delta)

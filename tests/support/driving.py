"""Constructed faces and timed scenarios for the tests of the attention monitor."""

import math

import numpy as np
import pytest

from realtime.attention.monitor import AttentionMonitor
from realtime.attention.thresholds import Thresholds
from realtime.results import Face


def create_face(
    yaw=0.0, pitch=0.0, closed=False, mouth=0.1, id=0, x=300, size=100, gaze=None, smile=None
):
    """Return a face whose bounding box is a square of side `size` with its left edge at `x`."""
    gaze_yaw, gaze_pitch = gaze or (None, None)
    return Face(
        id=id,
        label="front",
        confidence=1.0,
        landmarks=np.array([[x, 200], [x + size, 200 + size]], dtype=float),
        yaw=yaw,
        pitch=pitch,
        roll=0.0,
        mouth_openness=mouth,
        eyes_closed=closed,
        gaze_yaw=gaze_yaw,
        gaze_pitch=gaze_pitch,
        blendshapes=None if smile is None else {"mouthSmileLeft": smile, "mouthSmileRight": smile},
    )


ROAD = [create_face()]
ASIDE = [create_face(yaw=50)]
CLOSED = [create_face(closed=True)]
PHONE = [create_face(pitch=-30)]
SUNGLASSES = [create_face(closed=None)]
NO_FACES = []
GAP, FROZEN, STALLED = "gap", "frozen", "stalled"
FRAME_SIZE = (800, 480)
CLOCK_ORIGIN = 1000
TOLERANCE_SECONDS = 0.45


def animate(face):
    """Return a function of time that gives `face` with a small head motion of its own."""
    return lambda now: face._replace(yaw=face.yaw + 7 * math.sin(3 * now + face.id))


class Scenario:
    """Feeds a monitor at one frame rate, and records each change of state."""

    def __init__(self, fps, drop_probability=0.0):
        self.fps, self.drop_probability = fps, drop_probability
        self.monitor = AttentionMonitor()
        self.events = []
        self._frame_index = 0
        self._end_seconds = 0.0
        self._random = np.random.default_rng(4)
        self._was_dropped = False
        self._faces = []

    def configure(self, **thresholds):
        self.monitor = AttentionMonitor(Thresholds(**thresholds))
        return self

    def play(self, *scenes, glitch=None):
        """Play scenes of (seconds, content). `glitch` replaces one frame in every 0.7 s.

        The content is GAP, FROZEN, STALLED, or a list of faces and of functions that return one.
        """
        for seconds, content in scenes:
            self._end_seconds += seconds
            while (now := self._frame_index / self.fps) < self._end_seconds - 1e-9:
                self._frame_index += 1
                may_drop = now > 0 and not self._was_dropped
                self._was_dropped = may_drop and self._random.random() < self.drop_probability
                if not self._was_dropped and content is not GAP:
                    is_glitch = self._frame_index % round(0.7 * self.fps) == 0
                    self._update(glitch if glitch is not None and is_glitch else content, now)
        return self

    def assert_events(self, *expected, first="attentive", tolerance=TOLERANCE_SECONDS):
        """Compare the changes of state with pairs of (seconds, state)."""
        expected = [(0, first), *expected]
        assert self.states == [state for _, state in expected], self.events
        times = [time for time, _ in self.events]
        assert times == pytest.approx([time for time, _ in expected], abs=tolerance), times

    @property
    def states(self):
        return [attention.state for _, attention in self.events]

    def get_cause(self, state):
        return next(attention.cause for _, attention in self.events if attention.state == state)

    def _update(self, content, now):
        if content is not FROZEN:
            faces = [] if content is STALLED else content
            self._faces = [face(now) if callable(face) else face for face in faces]
        attention = self.monitor.update(
            self._faces,
            CLOCK_ORIGIN + now,
            frame_size=FRAME_SIZE,
            frozen=content is FROZEN,
            stalled=content is STALLED,
        )
        self.events += [(time - CLOCK_ORIGIN, change) for time, change in self.monitor.gap_changes]
        if not self.events or attention.state != self.events[-1][1].state:
            self.events.append((now, attention))

"""The values that the attention monitor reports."""

from enum import StrEnum
from typing import NamedTuple


class State(StrEnum):
    """The attention states in order of precedence: the first whose rule holds is reported."""

    UNRESPONSIVE = "unresponsive"
    ASLEEP = "asleep"
    MICROSLEEP = "microsleep"
    DISTRACTED = "distracted"
    NO_FACE = "no_face"
    DRIVER_UNKNOWN = "driver_unknown"
    DROWSY = "drowsy"
    EYES_UNSEEN = "eyes_unseen"
    CALIBRATING = "calibrating"
    STARTING = "starting"
    ATTENTIVE = "attentive"

    @property
    def is_alarm(self) -> bool:
        return self not in _NON_ALARM_STATES


_NON_ALARM_STATES = {State.EYES_UNSEEN, State.CALIBRATING, State.STARTING, State.ATTENTIVE}


class Attention(NamedTuple):
    state: State
    cause: str
    """A short description of the rule that holds."""


class Timer(NamedTuple):
    """The progress of one rule toward its limit."""

    name: str
    value: float
    limit: float
    unit: str = "s"


class Direction(NamedTuple):
    """A direction of the head or the gaze in degrees, with the signs of `Face`."""

    yaw: float
    pitch: float


class MonitorStatus(NamedTuple):
    """An immutable snapshot of the monitor after one frame."""

    attention: Attention
    timers: list[Timer]
    neutral: Direction
    driver_id: int | None

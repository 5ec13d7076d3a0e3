"""The parameters of the driver policy, and their TOML form."""

import difflib
import tomllib
from dataclasses import dataclass, field, fields
from typing import Any, Self

from realtime.errors import InputError

Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the frame's width and height."""

_ORDERED_KEY_PAIRS = [
    ("microsleep_seconds", "asleep_seconds"),
    ("asleep_seconds", "unresponsive_seconds"),
    ("distracted_seconds", "unresponsive_seconds"),
    ("glances_seconds", "glances_window_seconds"),
    ("drowsy_seconds", "drowsy_window_seconds"),
]
"""If the first value of a pair exceeded the second, its rule could never be reported."""


def _define_number(default: float, minimum: float, maximum: float) -> Any:
    return field(default=default, metadata={"range": (minimum, maximum)})


def _define_seconds(default: float) -> Any:
    return _define_number(default, 0.1, 3600)


def _define_degrees(default: float) -> Any:
    return _define_number(default, 1, 90)


@dataclass(frozen=True)
class Thresholds:
    """The sleep and distraction times follow summaries of Euro NCAP's protocol."""

    unresponsive_seconds: float = _define_seconds(6)
    asleep_seconds: float = _define_seconds(3)
    microsleep_seconds: float = _define_seconds(1)

    distracted_seconds: float = _define_seconds(3)
    glances_seconds: float = _define_seconds(10)
    glances_window_seconds: float = _define_seconds(30)
    glances_clear_seconds: float = _define_seconds(2)
    # The extent of the windshield and the instruments, from the neutral direction.
    yaw_degrees: float = _define_degrees(25)
    down_degrees: float = _define_degrees(18)
    up_degrees: float = _define_degrees(25)

    no_face_seconds: float = _define_seconds(2)
    eyes_unseen_seconds: float = _define_seconds(10)

    # A PERCLOS of 15%.
    drowsy_seconds: float = _define_seconds(9)
    drowsy_window_seconds: float = _define_seconds(60)
    # Talking and laughing stay below about 0.45, and a yawn exceeds 0.6.
    yawn_openness: float = _define_number(0.55, 0.05, 1)
    yawn_seconds: float = _define_seconds(2)
    yawns: int = _define_number(3, 1, 100)
    yawns_window_seconds: float = _define_seconds(300)

    # The angles of a driver who watches the road, if the camera's mounting is known.
    neutral_yaw_degrees: float = _define_number(0, -90, 90)
    neutral_pitch_degrees: float = _define_number(0, -90, 90)
    # The maximum offset of a learned neutral direction. It is smallest downward, toward phones.
    learn_yaw_degrees: float = _define_number(60, 0, 90)
    learn_down_degrees: float = _define_number(15, 0, 90)
    learn_up_degrees: float = _define_number(30, 0, 90)

    driver_region: Region | None = None
    """The part of the frame that contains the center of the driver's face."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            if "range" not in entry.metadata:
                continue
            value = getattr(self, entry.name)
            low, high = entry.metadata["range"]
            if not _is_number_in(value, low, high) or (entry.type is int and value % 1):
                kind = "an integer" if entry.type is int else "a number"
                raise InputError(
                    f"{entry.name} must be {kind} between {low} and {high}, got {value!r}"
                )
        for smaller, larger in _ORDERED_KEY_PAIRS:
            if getattr(self, smaller) > getattr(self, larger):
                raise InputError(
                    f"{smaller} ({getattr(self, smaller):g}) must not exceed "
                    f"{larger} ({getattr(self, larger):g})"
                )
        if self.driver_region is not None:
            object.__setattr__(self, "driver_region", parse_region(self.driver_region))

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Parse a config whose keys are this class's fields. Omitted keys keep their defaults."""
        return cls(**parse_config(text))

    def classify_offset(self, yaw: float, pitch: float) -> str | None:
        """Return the side on which an offset from neutral, in degrees, is off the road, or None."""
        yaw_excess = abs(yaw) - self.yaw_degrees
        pitch_excess = pitch - self.up_degrees if pitch > 0 else -pitch - self.down_degrees
        if yaw_excess <= 0 and pitch_excess <= 0:
            return None
        if yaw_excess >= pitch_excess:
            return "right" if yaw > 0 else "left"
        return "up" if pitch > 0 else "down"


def parse_config(text: str) -> dict[str, Any]:
    """Return the keyword arguments for `Thresholds` that a TOML document sets."""
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from error
    known_keys = [entry.name for entry in fields(Thresholds)]
    for key, value in values.items():
        if isinstance(value, dict):
            raise InputError(f"unknown table {key!r}: all keys belong at the top level")
        if key not in known_keys:
            matches = difflib.get_close_matches(key.lower(), known_keys, n=1, cutoff=0.5)
            hint = f"did you mean {matches[0]}?" if matches else f"use {', '.join(known_keys)}"
            raise InputError(f"unknown key {key!r}: {hint}")
    return values


def parse_region(value: Any, name: str = "driver_region") -> Region:
    """Validate four numbers, or their comma-separated text. `name` appears in the error."""
    try:
        parts = map(float, value.split(",")) if isinstance(value, str) else value
        left, top, right, bottom = region = tuple(parts)
        is_valid = all(_is_number_in(x, 0, 1) for x in region) and left < right and top < bottom
    except (TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise InputError(
            f"{name} must be LEFT,TOP,RIGHT,BOTTOM as fractions of the frame between 0 and 1, "
            f"with LEFT < RIGHT and TOP < BOTTOM, such as 0,0,0.5,1; got {value!r}"
        )
    return float(left), float(top), float(right), float(bottom)


def _is_number_in(value: Any, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high

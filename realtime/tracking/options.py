"""The options of `Tracker`, `track` and `fit`. docs/api.md describes them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict

from realtime.errors import InputError

MAX_FACES = 64
DEFAULT_FOV_DEGREES = 60.0
"""Across the longer side of a typical webcam's frame."""

ColorOrder = Literal["bgr", "rgb"]


class FitKeywords(TypedDict, total=False):
    detector: str
    detector_model: str | Path | None
    fov: float | None
    mirrored: bool
    color_order: ColorOrder


class TrackerKeywords(FitKeywords, total=False):
    max_faces: int


@dataclass(frozen=True)
class TrackerOptions:
    max_faces: int = 1
    detector: str = "builtin"
    detector_model: str | Path | None = None
    fov: float | None = None
    mirrored: bool = False
    color_order: ColorOrder = "bgr"

    def __post_init__(self) -> None:
        if not 1 <= self.max_faces <= MAX_FACES:
            raise InputError(f"max_faces must be between 1 and {MAX_FACES}, got {self.max_faces}")
        if not 1 <= self.fov_degrees < 180:
            raise InputError(f"fov must be at least 1 and under 180 degrees, got {self.fov}")
        if self.color_order not in ("bgr", "rgb"):
            raise InputError(f"color_order must be 'bgr' or 'rgb', got {self.color_order!r}")

    @property
    def fov_degrees(self) -> float:
        return DEFAULT_FOV_DEGREES if self.fov is None else self.fov

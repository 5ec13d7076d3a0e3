"""The interface that every frame source implements."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

MIN_TIME_DELTA_SECONDS = 0.001
"""Minimum interval between two frames, even where the container gives both the same timestamp."""
TIME_TOLERANCE_SECONDS = 1e-6
"""Times that differ by less are equal. Outputs round timestamps to microseconds."""
DEFAULT_FPS = 30.0
"""Frame rate of a source that states none."""
MAX_FPS = 1000
"""From this value on, a stated frame rate is the container's clock rate."""


class FrameBuffer(Protocol):
    """The pixels of one frame in the source's own format, which are converted on demand."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as displayed: upright and with square pixels."""

    def to_gray(self) -> np.ndarray:
        """Return the luma as a (height, width) uint8 array, which may be read-only."""

    def to_bgr(self) -> np.ndarray:
        """Return a writable (height, width, 3) uint8 array."""


@dataclass(frozen=True)
class Frame:
    number: int
    """Counts from 1."""
    timestamp: float
    """Seconds since the first frame."""
    buffer: FrameBuffer
    capture_time: float | None = None
    """`time.perf_counter()` at the arrival of a live frame."""
    stalled: bool = False
    """True for the black placeholder frames of a live source that delivers nothing."""

    @property
    def image(self) -> np.ndarray:
        """The frame as BGR. Each access may convert it again."""
        return self.buffer.to_bgr()


class CameraMode(NamedTuple):
    """The size (width, height) and frame rate to request. None keeps the source's default."""

    size: tuple[int, int] | None = None
    fps: float | None = None


class FrameSource(Protocol):
    name: str
    """Safe to display: it contains no password."""
    fps: float
    """Nominal frame rate."""
    is_live: bool
    """True if frames arrive in real time and are dropped when the consumer is slow."""
    duration: float
    """Seconds. 0 if unknown, in which case the source can't seek."""
    dropped_frame_count: int
    """Frames that a newer frame replaced before they were read."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the latest frame, in pixels."""

    def read(self) -> Frame | None:
        """Return the next frame, or None at the end of the source."""

    def seek(self, seconds: float) -> None:
        """Make the frame that is displayed at `seconds` the next one to be read."""

    def check_complete(self) -> None:
        """Raise InputError if reading met damaged data or a premature end."""

    def close(self) -> None:
        """Release the device, connection or file."""


def format_mode(source: FrameSource) -> str:
    width, height = source.size
    return f"{width}x{height} at {source.fps:.3g} frames per second"

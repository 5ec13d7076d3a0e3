"""The result types, and the project's coordinate conventions.

Pixels: x runs right and y down, and (0, 0) is the center of the top left pixel.
Left and right are the subject's own: turning right moves the nose to the image's left.
Angles are degrees, applied yaw, then pitch, then roll, from the line between camera and face.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class BoundingBox(NamedTuple):
    """An axis-aligned rectangle, in pixels."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


class Face(NamedTuple):
    """One face in one frame. A field that the model cannot estimate is None."""

    id: int
    """Starts at 0, and identifies one person within one run."""
    label: str | None
    """`left`, `front` or `right`."""
    confidence: float
    """The probability that this is a face, and that it is fitted well."""
    landmarks: np.ndarray
    """(points, 2), in pixels of the frame passed in."""
    yaw: float | None = None
    """Positive to the subject's right."""
    pitch: float | None = None
    """Positive upward."""
    roll: float | None = None
    """Positive toward the subject's right shoulder: counterclockwise in the image."""
    position: tuple[float, float, float] | None = None
    """The center of the face, in mm from the camera: x right, y down, z away."""
    eye_openness: tuple[float, float] | None = None
    """The subject's left eye, then their right: from 0 (closed) to 1."""
    mouth_openness: float | None = None
    """From 0 (closed) to 1 (a full yawn)."""
    eyes_closed: bool | None = None
    """Also None when the eyes are not visible."""
    gaze_yaw: float | None = None
    """Degrees from the line to the lens, positive to the subject's right. None when the eyes are
    closed or not visible."""
    gaze_pitch: float | None = None
    """Degrees from the line to the lens, positive upward. None when `gaze_yaw` is None."""
    irises: np.ndarray | None = None
    """(2, 2) float32: the iris centers in pixels, the subject's left eye first."""
    blendshapes: Mapping[str, float] | None = None
    """ARKit blendshape name to its activation, from 0 to 1."""
    visibility: np.ndarray | None = None
    """(points,) float32: the probability that each landmark is visible."""

    @property
    def box(self) -> BoundingBox:
        """The smallest rectangle around the landmarks. It may extend past the image."""
        (left, top), (right, bottom) = self.landmarks.min(axis=0), self.landmarks.max(axis=0)
        return BoundingBox(float(left), float(top), float(right), float(bottom))

    def to_dict(self) -> dict[str, Any]:
        """Return every field by name, unrounded, in types that `json.dumps` accepts."""
        return {name: _convert_to_builtin(value) for name, value in self._asdict().items()}


def _convert_to_builtin(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: float(item) for key, item in value.items()}
    return (
        np.asarray(value).tolist() if isinstance(value, tuple | np.ndarray | np.generic) else value
    )


class Result(NamedTuple):
    """One frame, and the faces in it."""

    frame: int
    """Starts at 1. For a live source, only the frames that were tracked are counted."""
    timestamp: float
    """Seconds since the first frame."""
    image: np.ndarray
    """In the requested color order, upright and never mirrored."""
    faces: list[Face]
    tracking_time: float = 0.0
    """Seconds that the tracker took."""
    delay: float | None = None
    """Seconds from a live frame's arrival to this result."""
    stalled: bool = False
    """The live source delivers no frames: the image is black and there are no faces."""
    frozen: bool = False
    """The frame has faces and repeats the previous frame, apart from compression artifacts."""

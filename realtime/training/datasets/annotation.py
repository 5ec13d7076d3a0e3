"""One annotated face of a user's data set, in whichever format it was stored."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from realtime.errors import InputError
from realtime.estimators.pose_label import NO_LABEL
from realtime.geometry.shape_model import compute_radius
from realtime.io.images import read_image
from realtime.kernels.sampling import MAX_SIDE_PIXELS
from realtime.training.datasets.sample import Sample

MIN_RADIUS_PIXELS = 2.0
"""Points that lie closer together are in another unit."""
MAX_COORDINATE_PIXELS = 2 * MAX_SIDE_PIXELS
"""A point may lie outside its image, but not by more than the largest image."""
MAX_REPORTED_NAMES = 5

logger = logging.getLogger(__name__)


class Landmarks(NamedTuple):
    path: Path
    location: str
    """The file and the line or record in it, for messages."""
    points: np.ndarray
    """(points, 2): pixels counted from 0, or fractions of the image if `is_relative`."""
    is_relative: bool = False
    image_size: tuple[float, float] | None = None
    """The width and height that the file states."""

    def to_pixels(self, width: int, height: int) -> np.ndarray:
        return (self.points * ((width, height) if self.is_relative else 1)).astype(np.float32)


class Annotation(NamedTuple):
    image_path: Path
    landmarks: Landmarks
    label: int = NO_LABEL
    person: str = ""

    def load_sample(self) -> Sample:
        gray = cv2.cvtColor(read_image(self.image_path), cv2.COLOR_BGR2GRAY)
        size, location, name = gray.shape[::-1], self.landmarks.location, self.image_path.name
        if (stated_size := self.landmarks.image_size) and stated_size != size:
            raise InputError(
                f"{location}: the points are for an image of {stated_size[0]:g}x"
                f"{stated_size[1]:g}, but {name} is {size[0]}x{size[1]} when upright"
            )
        shape = self.landmarks.to_pixels(*size)
        if not ((shape >= 0) & (shape < size)).all(axis=1).any():
            raise InputError(f"{location}: no point lies within {name}")
        if compute_radius(shape) < MIN_RADIUS_PIXELS:
            raise InputError(f"{location}: the points all lie within a few pixels")
        return Sample(gray, shape)


def parse_coordinate(value: object, location: str) -> float:
    try:
        coordinate = float(str(value))
    except ValueError:
        coordinate = math.nan
    if not math.isfinite(coordinate):
        raise InputError(f"{location}: {str(value)[:30]!r} is not a number")
    if abs(coordinate) > MAX_COORDINATE_PIXELS:
        raise InputError(f"{location}: {str(value)[:30]} is far outside any image")
    return coordinate


def log_skipped(names: Sequence[object], reason: str) -> None:
    if names:
        listed = "; ".join(map(str, names[:MAX_REPORTED_NAMES]))
        more = "; ..." if len(names) > MAX_REPORTED_NAMES else ""
        logger.warning("Skipped %d %s: %s%s", len(names), reason, listed, more)

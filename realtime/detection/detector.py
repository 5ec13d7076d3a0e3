"""The interface of a face detector."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from realtime.geometry.box import Box


class Detector(Protocol):
    """Frames come from `as_kernel_image`. A detector may omit the faces in `known_boxes`."""

    def find_in_image(self, image: np.ndarray) -> list[Box]:
        """Return the boxes that may contain a face in a single image, by descending score."""

    def find_in_frame(
        self, frame: np.ndarray, known_boxes: Sequence[Box], is_exhaustive: bool
    ) -> Iterable[Box]:
        """Return boxes in a video's next frame, large faces first. The search may be lazy.

        Unless `is_exhaustive` is set, the search for small faces may be spread over frames.
        """

    def find_near(self, frame: np.ndarray, box: Box, known_boxes: Sequence[Box]) -> list[Box]:
        """Return the boxes around `box` that `find_in_frame` would be slow to find."""

    def close(self) -> None: ...

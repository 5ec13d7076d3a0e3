"""The frame buffer of the sources that deliver BGR arrays."""

from typing import NamedTuple

import cv2
import numpy as np


class ArrayBuffer(NamedTuple):
    image: np.ndarray

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    def to_gray(self) -> np.ndarray:
        return cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY)

    def to_bgr(self) -> np.ndarray:
        return self.image

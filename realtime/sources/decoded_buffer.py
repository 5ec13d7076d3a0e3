"""Conversion of FFmpeg's frames to upright arrays with square pixels."""

import re
from typing import NamedTuple

import cv2
import numpy as np

from realtime.io.pyav import av

_PLANAR_LUMA_FORMAT = re.compile(r"(yuv[aj]?\d{3}p|gray|nv\d\d$)((?P<bit_depth>\d+)le)?")
"""The pixel formats whose first plane holds the luma alone, in the low bits of each sample."""
LIMITED_BLACK, LIMITED_WHITE = 16, 235
"""The range of 8-bit luma in nearly all video."""
MAX_DARK_MEAN_LUMA = 64
"""In a darker frame the offset of the limited range is a large part of each value, so the range is
expanded. In a brighter one that would cost more than tracking does, and change nothing visible."""
BRIGHTNESS_SAMPLE_STEP_PIXELS = 32
_UNSPECIFIED_COLORSPACE = 2
_CONVERTIBLE_COLORSPACES = (0, 1, 4, 5, 6, 7, 9)
"""FFmpeg's ids of the color matrices that it can apply. It raises an error for the others."""
_ColorRange = av.video.reformatter.ColorRange


class Orientation(NamedTuple):
    """The operations, in order, that turn a stored frame upright."""

    transpose: bool = False
    flip_horizontally: bool = False
    flip_vertically: bool = False

    def apply(self, image: np.ndarray) -> np.ndarray:
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip_horizontally:
            return cv2.flip(image, -1 if self.flip_vertically else 1)
        return cv2.flip(image, 0) if self.flip_vertically else image


def read_orientation(frame: av.VideoFrame) -> Orientation:
    """Return the multiple of 90° and the mirroring that the frame's display matrix asks for."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return Orientation()
    # The matrix maps (x, y) to (a x + c y, b x + d y).
    (a, b), (c, d) = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].tolist()
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def _is_dark(luma: np.ndarray) -> bool:
    step = min(BRIGHTNESS_SAMPLE_STEP_PIXELS, *luma.shape)
    samples = luma[step // 2 :: step, step // 2 :: step]
    return int(samples.sum()) < MAX_DARK_MEAN_LUMA * samples.size


class DecodedBuffer(NamedTuple):
    frame: av.VideoFrame
    display_width: int
    """The width that makes the pixels square, before `orientation` is applied."""
    orientation: Orientation
    reformatter: av.video.reformatter.VideoReformatter
    """Shared by the frames of a stream, because its setup costs more than a conversion."""

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.display_width, self.frame.height
        return (height, width) if self.orientation.transpose else (width, height)

    def to_gray(self) -> np.ndarray:
        match = _PLANAR_LUMA_FORMAT.fullmatch(self.frame.format.name)
        if match is None:
            return self._to_display_shape(cv2.cvtColor(self._convert_to_bgr(), cv2.COLOR_BGR2GRAY))
        return self._to_display_shape(self._extract_luma(int(match["bit_depth"] or 8)))

    def to_bgr(self) -> np.ndarray:
        return self._to_display_shape(self._convert_to_bgr())

    def _convert_to_bgr(self) -> np.ndarray:
        if self.frame.colorspace not in _CONVERTIBLE_COLORSPACES:
            self.frame.colorspace = _UNSPECIFIED_COLORSPACE
        converted = self.reformatter.reformat(self.frame, format="bgr24", threads=1)
        if converted is self.frame:  # The decoder may predict later frames from this memory.
            return converted.to_ndarray().copy()
        return np.ascontiguousarray(converted.to_ndarray())

    def _extract_luma(self, bit_depth: int) -> np.ndarray:
        """Return the first plane as uint8: a view if it is bright enough, or else at full range."""
        frame, plane = self.frame, self.frame.planes[0]
        samples: np.ndarray = np.frombuffer(
            memoryview(plane), np.uint8 if bit_depth == 8 else np.uint16
        )
        luma = samples.reshape(frame.height, -1)[:, : frame.width]
        is_full_range = self._is_full_range()
        if bit_depth == 8 and (is_full_range or not _is_dark(luma)):
            luma.flags.writeable = False  # The decoder may predict later frames from this memory.
            return np.ascontiguousarray(luma)
        if is_full_range:
            black, white = 0, 2**bit_depth - 1
        else:
            black, white = LIMITED_BLACK << bit_depth - 8, LIMITED_WHITE << bit_depth - 8
        gain = 255 / (white - black)
        return cv2.addWeighted(luma, gain, luma, 0, -black * gain, dtype=cv2.CV_8U)

    def _is_full_range(self) -> bool:
        if self.frame.color_range == _ColorRange.UNSPECIFIED:
            return self.frame.format.name.startswith(("yuvj", "gray"))
        return self.frame.color_range == _ColorRange.JPEG

    def _to_display_shape(self, image: np.ndarray) -> np.ndarray:
        if self.display_width != self.frame.width:
            image = cv2.resize(image, (self.display_width, self.frame.height))
        return self.orientation.apply(image)

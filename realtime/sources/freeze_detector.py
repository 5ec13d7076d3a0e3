"""Detection of a camera that repeats one frame, also after lossy encoding.

Sensor noise or motion changes many pixels of every frame. A repeated frame changes almost none,
except that an encoder refines it slightly and quantizes it again at each key frame.
"""

import math

import cv2
import numpy as np

SAMPLE_COUNT = 4000
"""The approximate number of pixels on the sampling grid, over the whole frame."""
MARGIN_FRACTION = 1 / 8
"""Of the height, ignored at the top and the bottom, where recorders draw a running clock."""
MAX_CHANGED_FRACTION = 0.03
"""Of the samples, between consecutive frames."""
MAX_REFINEMENT_CONTRAST = 0.12
"""The largest change between consecutive frames, in standard deviations of the image."""
MAX_KEY_FRAME_CONTRAST = 0.4
"""The largest change since the frame began to repeat, in standard deviations of the image."""
MAX_KEY_FRAME_LENGTH = 2
"""The number of frames that a key frame and its refinement may change."""
MIN_REPEATS_BEFORE_KEY_FRAME = 5


class FreezeDetector:
    def __init__(self) -> None:
        self._previous = self._reference = np.zeros((0, 0), np.uint8)
        self._repeat_count = self._key_frame_length = 0

    def update(self, image: np.ndarray) -> bool:
        """Return whether a gray or color `uint8` frame repeats the previous one."""
        samples = _sample_grid(image)
        previous, self._previous = self._previous, samples
        if samples.shape == previous.shape and self._is_repeat(samples, previous):
            return True
        self._reference, self._repeat_count, self._key_frame_length = samples, 0, 0
        return False

    def _is_repeat(self, samples: np.ndarray, previous: np.ndarray) -> bool:
        difference = cv2.absdiff(samples, previous)
        has_few_changes = cv2.countNonZero(difference) <= MAX_CHANGED_FRACTION * samples.size
        may_be_key_frame = (
            self._repeat_count >= MIN_REPEATS_BEFORE_KEY_FRAME
            and self._key_frame_length < MAX_KEY_FRAME_LENGTH
        )
        if not (has_few_changes or may_be_key_frame):
            return False
        contrast = float(cv2.meanStdDev(samples)[1][0, 0])
        if cv2.norm(samples, self._reference, cv2.NORM_INF) > MAX_KEY_FRAME_CONTRAST * contrast:
            return False
        if has_few_changes and difference.max() <= math.ceil(MAX_REFINEMENT_CONTRAST * contrast):
            self._repeat_count, self._key_frame_length = self._repeat_count + 1, 0
            return True
        # Each such frame uses up repeats, so that intermittent sensor noise ends the run.
        self._repeat_count = min(self._repeat_count, 4 * MIN_REPEATS_BEFORE_KEY_FRAME)
        self._repeat_count -= MIN_REPEATS_BEFORE_KEY_FRAME
        self._key_frame_length += 1
        return may_be_key_frame


def _sample_grid(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    step = max(1, round(math.sqrt(height * width / SAMPLE_COUNT)))
    margin = int(MARGIN_FRACTION * height)
    grid = image[margin : height - margin : step, ::step]
    return (grid[:, :, 1] if grid.ndim == 3 else grid).copy()

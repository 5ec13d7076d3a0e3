"""The results of a recording that were already computed, so that they can be shown again."""

import os
import pickle
import tempfile
from array import array
from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from realtime.drawing.canvas import DrawCallback
from realtime.errors import InputError
from realtime.io.files import translate_os_error
from realtime.results import Result
from realtime.sources.source import MIN_TIME_DELTA_SECONDS, FrameSource

MAX_MEMORY_BYTES = 64 << 20
"""A longer history moves to an unnamed temporary file, which disappears with the process."""
MAX_FORWARD_READ_COUNT = 16
"""Decoding this many frames is faster than a seek, which starts from a key frame."""
_NO_IMAGE = np.empty((0, 0, 3), np.uint8)

HistoryEntry = tuple[Result, DrawCallback | None]


class ResultHistory:
    """Stores results without their images, which it decodes again from `open_source()`.

    That source is its own, so the one that feeds the tracker and the outputs never seeks.
    """

    def __init__(self, open_source: Callable[[], FrameSource]) -> None:
        self.timestamps = array("d")
        self._offsets = array("q")
        self._file = tempfile.SpooledTemporaryFile(MAX_MEMORY_BYTES)  # noqa: SIM115
        self._latest_image = _NO_IMAGE
        self._open_source = open_source
        self._source: FrameSource | None = None
        self._source_index: int | None = None
        """The index of the frame that `_source` delivers next."""

    def __len__(self) -> int:
        return len(self.timestamps)

    def append(self, result: Result, draw_callback: DrawCallback | None) -> None:
        with translate_os_error("write", "a temporary file"):
            self._offsets.append(self._file.seek(0, os.SEEK_END))
            pickle.dump((result._replace(image=_NO_IMAGE), draw_callback), self._file)
        self.timestamps.append(result.timestamp)
        self._latest_image = result.image

    def find_index(self, seconds: float) -> int:
        """Return the index of the frame that is displayed at `seconds`, or of the nearest one."""
        return max(0, bisect_right(self.timestamps, seconds + MIN_TIME_DELTA_SECONDS / 2) - 1)

    def load_entry(self, index: int) -> HistoryEntry:
        result, draw_callback = self.load_entry_without_image(index)
        image = self._latest_image if index == len(self) - 1 else self._decode_image(index)
        return result._replace(image=image), draw_callback

    def load_entry_without_image(self, index: int) -> HistoryEntry:
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
        if self._source:
            self._source.close()

    def _decode_image(self, index: int) -> np.ndarray:
        source = self._source = self._source or self._open_source()
        next_index, self._source_index = self._source_index, None
        if next_index is None or not 0 <= index - next_index < MAX_FORWARD_READ_COUNT:
            source.seek(self.timestamps[index] + MIN_TIME_DELTA_SECONDS / 2)
            next_index = index
        for _ in range(index - next_index):
            source.read()
        frame = source.read()
        if frame is None:
            raise InputError(f"{source.name} can't be read again")
        self._source_index = index + 1
        return frame.image

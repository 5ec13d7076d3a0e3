"""A sequence of image files, read as the frames of a video."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

from realtime.errors import InputError
from realtime.io.images import read_image
from realtime.sources.array_buffer import ArrayBuffer
from realtime.sources.source import DEFAULT_FPS, TIME_TOLERANCE_SECONDS, Frame

logger = logging.getLogger(__name__)


class ImageSequenceSource:
    """Frame `n` is `paths[n - 1]`. An unreadable image is skipped, and reported at the end."""

    is_live = False
    dropped_frame_count = 0

    def __init__(self, name: str, paths: Sequence[Path], fps: float | None = None) -> None:
        self.name = name
        self.fps = fps or DEFAULT_FPS
        self.duration = len(paths) / self.fps
        self._paths = paths
        self._next_index = 0
        self._errors: dict[int, str] = {}
        self._lookahead = self._read_frame()
        if self._lookahead is None:
            raise InputError(f"{name} has no readable image: {self._errors[0]}")
        if fps is None:
            logger.warning("%s has no frame rate: assuming %g; set it with --fps", name, self.fps)

    def read(self) -> Frame | None:
        frame, self._lookahead = self._lookahead, None
        return frame or self._read_frame()

    def seek(self, seconds: float) -> None:
        index = math.floor(
            (min(max(0, seconds), self.duration) + TIME_TOLERANCE_SECONDS) * self.fps
        )
        self._lookahead, self._next_index = None, min(index, len(self._paths) - 1)

    def check_complete(self) -> None:
        if self._errors:
            raise InputError(
                f"{self.name} is damaged: {len(self._errors)} of {len(self._paths)} images were "
                f"skipped, the first because {self._errors[min(self._errors)]}; "
                "the results of the others are kept"
            )

    def close(self) -> None:
        """Do nothing: no file stays open."""

    def _read_frame(self) -> Frame | None:
        while (index := self._next_index) < len(self._paths):
            self._next_index += 1
            try:
                buffer = ArrayBuffer(read_image(self._paths[index]))
            except InputError as error:
                self._errors[index] = str(error)
            else:
                self.size = buffer.size
                return Frame(index + 1, index / self.fps, buffer)
        return None

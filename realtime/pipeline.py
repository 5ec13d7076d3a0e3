"""The pipeline from a source's frames, through a tracker, to results."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from realtime.errors import InputError
from realtime.results import Result
from realtime.serialization.loader import ModelChoice
from realtime.sources.factory import open_source
from realtime.sources.freeze_detector import FreezeDetector
from realtime.sources.source import TIME_TOLERANCE_SECONDS, CameraMode, Frame, FrameSource
from realtime.sources.specifiers import SourceSpecifier
from realtime.sources.time_range import parse_time_range
from realtime.tracking.options import ColorOrder
from realtime.tracking.tracker import Tracker


class Pipeline:
    """Tracks the frames of `source` whose timestamps are from `start` up to, and without, `end`.

    The tracker reads the luma. `Result.image` is in the tracker's color order or, without
    `needs_color`, that luma, which saves a conversion. The faces are the same either way.
    """

    def __init__(
        self,
        source: FrameSource,
        tracker: Tracker,
        start: float | None = None,
        end: float | None = None,
        needs_color: bool = True,
    ) -> None:
        self.source = source
        self.tracker = tracker
        self.start, self.end = parse_time_range(start, end)
        self._needs_color = needs_color
        self._freeze_detector = FreezeDetector()
        self._first_frame = self._skip_to_start() if self.start else None

    def read(self) -> Result | None:
        """Return the next result, or None at the end of the source or of the time range."""
        frame, self._first_frame = self._first_frame or self.source.read(), None
        if frame is None or frame.timestamp >= self.end - TIME_TOLERANCE_SECONDS:
            return None
        gray = frame.buffer.to_gray()
        image = self._convert_to_color(frame) if self._needs_color else gray
        if frame.stalled:
            return Result(frame.number, frame.timestamp, image, [], stalled=True)
        start_time = time.perf_counter()
        faces = self.tracker.update(gray, frame.timestamp)
        end_time = time.perf_counter()
        return Result(
            frame.number,
            frame.timestamp,
            image,
            faces,
            tracking_time=end_time - start_time,
            delay=None if frame.capture_time is None else end_time - frame.capture_time,
            frozen=bool(faces) and self._freeze_detector.update(gray),
        )

    def __iter__(self) -> Iterator[Result]:
        return iter(self.read, None)

    def _skip_to_start(self) -> Frame:
        self.source.seek(self.start)
        last_timestamp = 0.0
        while (frame := self.source.read()) is not None:
            if frame.timestamp >= self.start - TIME_TOLERANCE_SECONDS:
                return frame
            last_timestamp = frame.timestamp
        self.source.check_complete()
        raise InputError(
            f"start is {self.start:g} s, but the last frame of {self.source.name} "
            f"is at {last_timestamp:g} s"
        )

    def _convert_to_color(self, frame: Frame) -> np.ndarray:
        if self.tracker.options.color_order == "rgb":
            return cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB)
        return frame.image


def track(
    source: SourceSpecifier = 0,
    *,
    model: ModelChoice = None,
    max_faces: int = 1,
    detector: str = "builtin",
    detector_model: str | Path | None = None,
    fov: float | None = None,
    mirrored: bool = False,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    color_order: ColorOrder = "bgr",
) -> Iterator[Result]:
    """Yield a result for each frame of `source`.

    `source` is a camera index, an HTTP or RTSP URL, a video file, an image sequence, or "-" for
    standard input. The keywords from `model` to `mirrored` are those of `Tracker`.

    `size` (width, height) and `fps` are requested of a local camera; `fps` is also the rate of a
    recording without timestamps. Only frames with `start <= timestamp < end` are tracked, under
    the source's own timestamps and frame numbers. `color_order` is that of `Result.image`.

    A live source yields its newest frame, and ten `stalled` results per second while it has none.
    A truncated or damaged recording raises InputError after its last frame.
    """
    with (
        Tracker(
            model,
            max_faces=max_faces,
            detector=detector,
            detector_model=detector_model,
            fov=fov,
            mirrored=mirrored,
            color_order=color_order,
        ) as tracker,
        closing(open_source(source, CameraMode(size, fps))) as frame_source,
    ):
        yield from Pipeline(frame_source, tracker, start, end)
        frame_source.check_complete()

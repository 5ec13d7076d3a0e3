"""Short annotated videos around the alarms of one source."""

import glob
import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from realtime.app.hook import RunContext
from realtime.attention.states import State
from realtime.drawing.canvas import DrawCallback
from realtime.drawing.face_overlay import FaceOverlay
from realtime.io.files import check_outputs, make_directory
from realtime.outputs.video import VideoWriter
from realtime.results import Result

PRE_ALARM_SECONDS = 4.0
"""Enough to show the start of the glance or the closure that raised the alarm."""
POST_ALARM_SECONDS = 2.0
MAX_ALARM_SECONDS = 8.0
"""A clip ends this long after its alarm started, even if the alarm continues."""
MIN_FRAME_INTERVAL_SECONDS = 0.049
MAX_BUFFER_BYTES = 400_000_000
"""This shortens the time before an alarm for frames of more than 1920x1080 pixels."""
MAX_OPEN_CLIPS = 4
"""Each has an encoder process. The oldest ends early if alarms follow each other faster."""
MAX_QUEUED_FRAMES = 30


class _Frame(NamedTuple):
    result: Result
    draw_callback: DrawCallback


@dataclass
class _Clip:
    path: Path
    end: float
    writer: VideoWriter | None = None
    first_timestamp: float = 0.0


class AlarmClipWriter:
    """Draws and encodes in a worker thread, so that a live source is monitored meanwhile."""

    def __init__(self, directory: Path, context: RunContext, overlay: FaceOverlay) -> None:
        make_directory(directory)
        pattern = f"{glob.escape(context.output_stem)}.alarm-[0-9]*.mp4"
        check_outputs(sorted(directory.glob(pattern)), [], context.overwrite)
        self.clip_count = 0
        self._directory, self._context, self._overlay = directory, context, overlay
        self._buffer: deque[_Frame] = deque()
        self._open_clips: list[_Clip] = []
        self._latest_timestamp = -math.inf
        self._executor = ThreadPoolExecutor(1)
        self._tasks: deque[Future[None]] = deque()

    def change_state(self, state: State, timestamp: float) -> None:
        """End the current alarm at `timestamp`, and start a clip if `state` is an alarm."""
        for clip in self._open_clips:
            clip.end = min(clip.end, timestamp + POST_ALARM_SECONDS)
        if not state.is_alarm:
            return
        if len(self._open_clips) == MAX_OPEN_CLIPS:
            self._tasks.append(self._executor.submit(_close_clip, self._open_clips.pop(0)))
        self.clip_count += 1
        name = (
            f"{self._context.output_stem}.alarm-{self.clip_count:03}-{state}-{timestamp:.1f}s.mp4"
        )
        clip = _Clip(self._directory / name, timestamp + MAX_ALARM_SECONDS)
        self._open_clips.append(clip)
        self._tasks.append(self._executor.submit(self._write_frames, list(self._buffer), [clip]))

    def add(self, result: Result, draw_callback: DrawCallback) -> None:
        timestamp = result.timestamp
        if timestamp - self._latest_timestamp < MIN_FRAME_INTERVAL_SECONDS:
            return
        self._latest_timestamp = timestamp
        self._buffer.append(frame := _Frame(result, draw_callback))
        while len(self._buffer) > 1 and (
            timestamp - self._buffer[0].result.timestamp > PRE_ALARM_SECONDS
            or len(self._buffer) * result.image.nbytes > MAX_BUFFER_BYTES
        ):
            self._buffer.popleft()

        for clip in self._open_clips:
            if timestamp > clip.end:
                self._tasks.append(self._executor.submit(_close_clip, clip))
        self._open_clips = [clip for clip in self._open_clips if timestamp <= clip.end]
        if clips := list(self._open_clips):
            self._tasks.append(self._executor.submit(self._write_frames, [frame], clips))
        while self._tasks and (self._tasks[0].done() or len(self._tasks) > MAX_QUEUED_FRAMES):
            self._tasks.popleft().result()

    def close(self) -> None:
        self._executor.shutdown()
        with ExitStack() as stack:
            for clip in self._open_clips:
                stack.callback(_close_clip, clip)
            for task in self._tasks:
                task.result()

    def _write_frames(self, frames: list[_Frame], clips: list[_Clip]) -> None:
        for result, draw_callback in frames:
            image = self._overlay.render(result, draw_callback)
            for clip in clips:
                if clip.writer is None:
                    clip.writer = VideoWriter(clip.path, self._context.fps, self._context.overwrite)
                    clip.first_timestamp = result.timestamp
                clip.writer.write(image, result.timestamp - clip.first_timestamp)


def _close_clip(clip: _Clip) -> None:
    if clip.writer is not None:
        clip.writer.close()

"""The annotated frames as a video file."""

from pathlib import Path

from realtime.outputs.sink import SinkContext
from realtime.outputs.video import VideoWriter
from realtime.results import Result


class OverlayVideoSink:
    def __init__(self, path: Path, context: SinkContext) -> None:
        self._writer = VideoWriter(path, context.fps, context.overwrite)
        self._render_overlay = context.render_overlay

    def add(self, result: Result) -> None:
        self._writer.write(self._render_overlay(result), result.timestamp)

    def close(self) -> None:
        self._writer.close()

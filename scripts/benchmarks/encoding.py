"""Video files at sizes that the data lacks, so that every timed frame comes from a decoder."""

from contextlib import closing
from pathlib import Path

from benchmarks import frames
from realtime.outputs.video import VideoWriter


def encode_clip(source: frames.Source, size: tuple[int, int], path: Path) -> int:
    """Write `source` at `size` (width, height) to `path` as H.264. Return the frame count."""
    frame_count = 0
    with closing(VideoWriter(path, frames.FRAME_RATE, overwrite=True)) as writer:
        for image, timestamp in frames.resize_frames(source, size):
            writer.write(image, timestamp)
            frame_count += 1
    return frame_count

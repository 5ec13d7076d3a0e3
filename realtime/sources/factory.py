"""Opening a source from what the user passed."""

import math
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from realtime.errors import InputError
from realtime.io.files import STANDARD_INPUT, check_readable, format_input_name, translate_os_error
from realtime.io.image_suffixes import READABLE_IMAGE_SUFFIXES
from realtime.io.pyav import av
from realtime.sources.camera import open_camera
from realtime.sources.decoder import DEMUXER_OPTIONS
from realtime.sources.expansion import list_sequence_images
from realtime.sources.network import open_url
from realtime.sources.pipe import open_pipe
from realtime.sources.source import MAX_FPS, CameraMode, FrameSource
from realtime.sources.specifiers import SourceSpecifier, get_camera_device
from realtime.sources.urls import is_url
from realtime.sources.video_file import VideoFileSource

DEFAULT_MODE = CameraMode()


def open_source(source: SourceSpecifier, mode: CameraMode = DEFAULT_MODE) -> FrameSource:
    """Open a camera, a URL, a video file, an image sequence or standard input (`-`).

    `mode.fps` is also the frame rate of an image sequence or of a stream without timestamps.
    """
    if mode.fps is not None and not (math.isfinite(mode.fps) and 0 < mode.fps <= MAX_FPS):
        raise InputError(f"fps must be above 0 and at most {MAX_FPS}, got {mode.fps}")
    if (device := get_camera_device(source)) is not None:
        return open_camera(device, mode)
    if is_url(source):
        return open_url(str(source))
    if mode.size is not None:
        raise InputError(f"size can be set only for a camera, but {source} is a file")
    if not str(source):
        raise InputError("the source is an empty string")
    with translate_os_error("read", source):
        return _open_path(Path(str(source)), str(source), mode.fps)


def _open_path(path: Path, name: str, fps: float | None) -> FrameSource:
    if path == STANDARD_INPUT or path.is_fifo():
        name = format_input_name(path)
        return VideoFileSource(name, partial(_open_pipe_path, path), fps=fps, can_reopen=False)
    if images := list_sequence_images(path):
        from realtime.sources.image_sequence import ImageSequenceSource  # It imports Pillow.

        return ImageSequenceSource(name, images, fps)
    check_readable(path)
    if path.suffix.lower() in READABLE_IMAGE_SUFFIXES:
        raise InputError(
            f"{name} is a single image: `aam fit` reads those. To track a sequence, "
            "pass its directory or a name such as frame_%04d.png"
        )
    return VideoFileSource(name, partial(_open_file, path), path if path.is_file() else None, fps)


def _open_file(path: Path, _resources: ExitStack) -> av.container.InputContainer:
    # The prefix keeps FFmpeg from taking what precedes a colon for a protocol.
    return av.open(f"file:{path.absolute()}", "r", container_options=DEMUXER_OPTIONS)


def _open_pipe_path(path: Path, resources: ExitStack) -> av.container.InputContainer:
    if path != STANDARD_INPUT:
        return open_pipe(resources.enter_context(path.open("rb")).fileno(), resources)
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("the source - is standard input, but nothing is piped to it")
    return open_pipe(sys.stdin.fileno(), resources)

"""Classification of what the user passed as a source."""

import re
from pathlib import Path

from realtime.io.files import STANDARD_INPUT
from realtime.sources.urls import is_url

SourceSpecifier = int | str | Path
FRAME_NUMBER_FIELD = re.compile(r"%\d*d")
"""The number in the name of an image sequence, as in `frame_%04d.png`."""


def get_camera_device(source: SourceSpecifier) -> int | str | None:
    """Return the index or device file of a local camera, or None for any other source."""
    if isinstance(source, int) or (isinstance(source, str) and source.isdecimal()):
        return int(source)
    return str(source) if str(source).startswith(("/dev/video", "/dev/v4l/")) else None


def is_file(source: SourceSpecifier) -> bool:
    """Return True for a video file, an image sequence or standard input."""
    return get_camera_device(source) is None and not is_url(source)


def get_source_stem(source: str) -> str:
    """Return the name that the source's output files start with."""
    path = Path(source)
    if not is_file(source):
        return "stream" if is_url(source) else f"camera-{path.name}"
    if path == STANDARD_INPUT:
        return "stdin"
    if path.is_dir():
        return path.resolve().name
    if path.exists():
        return path.stem
    prefix = re.sub(r"[*?]", "", FRAME_NUMBER_FIELD.sub("", path.stem)).strip("_-. ")
    return prefix or path.resolve().parent.name

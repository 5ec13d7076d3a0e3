"""Reads the JSON Lines that the commands write."""

import math
import os
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from realtime.errors import InputError
from realtime.io.files import translate_os_error
from realtime.outputs.fields import RESULT_FLAGS, decode_face
from realtime.results import Result

MAX_LINE_CHARACTERS = 50_000_000
"""A face takes about 3,000."""
MAX_SIDE_PIXELS = 1 << 20


def read_results(path: str | os.PathLike[str]) -> Iterator[Result]:
    """Yield a `Result` for each line of a file that `--jsonl` or `--out` wrote.

    No pixels are saved: `image` is a read-only black array of the frame's shape, or of shape
    (0, 0, 3) if the file states no size. The lines of `aam fit` are numbered from 1, and have a
    timestamp of 0. An invalid line raises InputError after the results before it.
    """
    result_count = 0
    with translate_os_error("read", path), Path(path).open(encoding="utf-8-sig") as file:
        lines = iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), "")
        try:
            for line_number, line in enumerate(lines, start=1):
                if not line.isspace():
                    result_count += 1
                    try:
                        result = _parse_line(line, result_count)
                    except InputError as error:
                        raise InputError(f"{path}, line {line_number}: {error}") from None
                    yield result
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def _parse_line(line: str, default_frame: int) -> Result:
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(f"it has more than {MAX_LINE_CHARACTERS:,} characters")
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        is_truncated = line.startswith("{") and not line.endswith("\n")
        raise InputError(
            "it is truncated" if is_truncated else "it is not one JSON object"
        ) from None
    faces = record.get("faces") if type(record) is dict else None
    if type(faces) is not list or not all(type(face) is dict for face in faces):
        raise InputError("it has no list of 'faces': expected the output of --jsonl")
    if "file" in record:
        record = {"frame": default_frame, "timestamp": 0, **record}
    frame, timestamp = record.get("frame"), record.get("timestamp")
    if type(frame) is not int:
        raise InputError(f"'frame' must be an integer, got {frame!r:.40}")
    if type(timestamp) not in (float, int) or not math.isfinite(timestamp):
        raise InputError(f"'timestamp' must be a number, got {timestamp!r:.40}")
    width, height = record.get("width", 0), record.get("height", 0)
    if not (_is_valid_side(width) and _is_valid_side(height)):
        raise InputError(f"'width' and 'height' must be integers from 0 to {MAX_SIDE_PIXELS}")
    flags: dict[str, Any] = {name: True for name in RESULT_FLAGS if record.get(name) is True}
    image = _get_placeholder_image(width, height)
    return Result(frame, float(timestamp), image, list(map(decode_face, faces)), **flags)


def _is_valid_side(value: object) -> bool:
    return type(value) is int and 0 <= value <= MAX_SIDE_PIXELS


@lru_cache(maxsize=4)
def _get_placeholder_image(width: int, height: int) -> np.ndarray:
    return np.broadcast_to(np.uint8(0), (height, width, 3))

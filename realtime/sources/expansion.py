"""Expansion of directories and file name patterns."""

import glob
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Literal

from realtime.errors import InputError
from realtime.io.directories import get_natural_sort_key, list_directory, walk_files
from realtime.io.files import STANDARD_INPUT, translate_os_error
from realtime.io.image_suffixes import READABLE_IMAGE_SUFFIXES
from realtime.sources.specifiers import FRAME_NUMBER_FIELD, is_file

VIDEO_SUFFIXES = (
    *(".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".gif", ".h264"),
    *(".h265", ".hevc", ".ivf", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
)
"""The files of a directory that count as videos. A file named directly may have any suffix."""


def expand_sources(
    arguments: Iterable[str],
    kind: Literal["video", "image"],
    excluded_directories: Collection[Path] = (),
) -> list[str]:
    """Replace each directory by its files of `kind`, and each pattern by its matches.

    For "video", a directory or pattern with images and no videos is kept, as an image sequence.
    Subdirectories in `excluded_directories`, such as the output directory, are not searched.
    """
    suffixes = VIDEO_SUFFIXES if kind == "video" else READABLE_IMAGE_SUFFIXES

    def expand(argument: str) -> Iterator[str]:
        path = Path(argument)
        with translate_os_error("read", argument):
            if not argument or not is_file(argument) or path == STANDARD_INPUT:
                yield argument
            elif path.is_dir():
                files = _filter_by_suffix(walk_files(path, excluded_directories), suffixes)
                if not files and not list_sequence_images(path):
                    raise InputError(f"the directory {argument} contains no {kind} files")
                yield from map(_format_path, files or [path])
            elif path.exists() or (kind == "video" and list_sequence_images(path)):
                yield argument
            else:
                matches = _match_pattern(argument) or list_sequence_images(path)
                for match in matches:
                    yield from expand(_format_path(match))
                if not matches:  # It fails when it is opened, without stopping the other sources.
                    yield argument

    return [source for argument in arguments for source in expand(argument)]


def list_sequence_images(path: Path) -> list[Path]:
    """Return the images that a directory, a pattern or a `%04d` name denotes, in natural order.

    The list is empty for an existing file, and for a pattern that matches other files too.
    """
    if path.is_dir():
        return _filter_by_suffix(list_directory(path), READABLE_IMAGE_SUFFIXES)
    if path.exists():
        return []
    name_parts = FRAME_NUMBER_FIELD.split(path.name)
    if len(name_parts) == 2 and path.parent.is_dir():
        numbered_name = re.compile(r"\d+".join(map(re.escape, name_parts)))
        paths = [each for each in list_directory(path.parent) if numbered_name.fullmatch(each.name)]
    else:
        paths = _match_pattern(str(path))
    return paths if paths == _filter_by_suffix(paths, READABLE_IMAGE_SUFFIXES) else []


def _filter_by_suffix(paths: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in suffixes]


def _match_pattern(pattern: str) -> list[Path]:
    """Match brackets literally first, as Windows does, and as a character class otherwise."""
    for candidate in pattern.replace("[", "[[]"), pattern:
        matches = glob.glob(str(Path(candidate).expanduser()), recursive=True)  # noqa: PTH207
        if paths := [Path(match) for match in matches if Path(match).exists()]:
            return sorted(paths, key=get_natural_sort_key)
    return []


def _format_path(path: Path) -> str:
    """Return a name that can't be taken for a camera index or standard input."""
    return str(path) if is_file(str(path)) and path != STANDARD_INPUT else f"./{path}"

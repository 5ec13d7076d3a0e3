"""Listing the files of a directory."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from realtime.io.files import translate_os_error


def get_natural_sort_key(path: Path | str) -> list[str | int]:
    """Return a key that orders `frame2` before `frame10`."""
    parts = re.split(r"(\d+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def list_directory(directory: Path) -> list[Path]:
    """Return the entries in natural order, without hidden ones such as macOS's `._NAME` files."""
    with translate_os_error("read", directory):
        entries = [path for path in directory.iterdir() if not path.name.startswith(".")]
    return sorted(entries, key=get_natural_sort_key)


def walk_files(directory: Path, excluded_directories: Collection[Path] = ()) -> Iterator[Path]:
    """Yield the files under `directory`, following symbolic links to each directory once."""
    visited = {path.resolve() for path in (directory, *excluded_directories)}

    def walk(parent: Path) -> Iterator[Path]:
        for path in list_directory(parent):
            if not path.is_dir():
                yield path
            elif (target := path.resolve()) not in visited:
                visited.add(target)
                yield from walk(path)

    return walk(directory)

"""Finding and reading the files of a user's data set."""

import os
import unicodedata
from pathlib import Path

from realtime.errors import InputError
from realtime.io.files import translate_os_error
from realtime.training.datasets.annotation import log_skipped

MAX_FILE_COUNT = 500_000
MAX_TEXT_BYTES = 16 << 20


def normalize_path(path: Path | str) -> str:
    """Return a key that is the same however Windows, macOS or a spreadsheet spells `path`."""
    return unicodedata.normalize("NFC", os.path.normpath(str(path).replace("\\", "/"))).casefold()


def list_files(directory: Path) -> list[Path]:
    """Return the sorted, non-hidden files under `directory`. Symbolic links are followed."""

    def raise_input_error(error: OSError) -> None:
        raise InputError(f"can't read the directory {error.filename}: {error.strerror}")

    paths: list[Path] = []
    visited_directories: set[str] = set()
    for parent, subdirectories, names in os.walk(directory, True, raise_input_error, True):
        real_path = os.path.realpath(parent)
        if real_path in visited_directories:  # A link cycle, or a second link to one directory.
            subdirectories.clear()
            continue
        visited_directories.add(real_path)
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
        if len(paths) > MAX_FILE_COUNT:
            raise InputError(f"{directory} contains more than {MAX_FILE_COUNT} files")
    unreadable_paths = {path for path in paths if not os.path.isfile(path)}  # noqa: PTH113
    log_skipped(sorted(unreadable_paths), "broken links or special files")
    return sorted(set(paths) - unreadable_paths)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with translate_os_error("read", path):
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes >> 20} MB")
        return path.read_bytes()


def read_text(path: Path) -> str:
    """Return UTF-8 text with every line end as a line feed."""
    try:
        text = read_bytes(path, MAX_TEXT_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")

"""Validation and creation of the files that a command reads and writes."""

import errno
import os
import stat
import sys
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from realtime.errors import InputError

STANDARD_INPUT = STANDARD_OUTPUT = Path("-")


@contextmanager
def translate_os_error(action: str, path: object) -> Iterator[None]:
    """Convert OSError to InputError, such as "can't write x.csv: No space left on device"."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"can't {action} {path}: {error.strerror or error}") from None


@contextmanager
def translate_stream_error(name: object) -> Iterator[None]:
    """Like `translate_os_error`, for writes to an open stream that may be a closed pipe."""
    with translate_os_error("write", name):
        try:
            yield
        except OSError as error:
            if sys.platform == "win32" and error.errno == errno.EINVAL:  # Its code for EPIPE.
                raise BrokenPipeError from None
            raise


def format_input_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def check_readable(path: Path) -> None:
    """Raise InputError if `path` can't be opened or is empty."""
    with translate_os_error("read", path):
        if path.is_fifo():  # Reading would consume its first bytes.
            return
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    """Raise InputError for an output that is an input, is repeated, exists or can't be created."""
    input_identities = {_get_file_identity(path) for path in inputs if path != STANDARD_INPUT}
    output_identities: set[Hashable] = set()
    for path in outputs:
        identity = _get_file_identity(path)
        if identity in input_identities:
            raise InputError(f"{path} is an input, and is never written over")
        if identity in output_identities and path != Path(os.devnull):
            raise InputError(f"{path} is named for two outputs")
        output_identities.add(identity)
        if path != STANDARD_OUTPUT:
            with translate_os_error("write", path):
                _check_writable(path, overwrite)


def open_output(path: Path, overwrite: bool, buffering: int = -1) -> BinaryIO:
    """Open `path` for binary writing.

    Without `overwrite` a regular file is created exclusively, so that only one of two concurrent
    runs gets it. A FIFO or a device is written to, and never replaced.
    """
    with translate_os_error("write", path):
        try:
            return path.open("wb" if overwrite or is_stream(path) else "xb", buffering)
        except FileExistsError:
            raise _create_exists_error(path) from None


def is_stream(path: Path) -> bool:
    """Return True for a FIFO or a character device, which writing does not replace."""
    return path.exists() and stat.S_IFMT(path.stat().st_mode) in (stat.S_IFCHR, stat.S_IFIFO)


def make_directory(directory: Path) -> None:
    with translate_os_error("create the directory", directory):
        directory.mkdir(parents=True, exist_ok=True)


def deduplicate_names(names: Sequence[str]) -> list[str]:
    """Append -2, -3... to repeated names. Case is ignored, as by Windows and macOS."""
    used_keys = {name.casefold() for name in names}
    counts: Counter[str] = Counter()
    unique_names = []
    for name in names:
        key, unique_name = name.casefold(), name
        counts[key] += 1
        if counts[key] > 1:
            while f"{key}-{counts[key]}" in used_keys:
                counts[key] += 1
            unique_name = f"{name}-{counts[key]}"
            used_keys.add(unique_name.casefold())
        unique_names.append(unique_name)
    return unique_names


def _get_file_identity(path: Path) -> Hashable:
    """Return a key that is equal for all names of one file, links included."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _check_writable(path: Path, overwrite: bool) -> None:
    if not path.exists():
        # Probing `path` itself would collide with a concurrent run that is creating it.
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    elif not is_stream(path):
        path.open("ab").close()
        if not overwrite:
            raise _create_exists_error(path)


def _create_exists_error(path: Path) -> InputError:
    return InputError(f"{path} exists: pass --overwrite to replace it")

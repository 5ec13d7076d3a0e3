"""Line-oriented text output."""

import sys
from pathlib import Path
from typing import Self

from realtime.io.files import (
    STANDARD_OUTPUT,
    open_output,
    translate_os_error,
    translate_stream_error,
)


class LineWriter:
    """An unbuffered UTF-8 output that contains only complete lines.

    `path` `-` is standard output. A failed write raises InputError, and a closed pipe
    BrokenPipeError.
    """

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self._owns_file = path != STANDARD_OUTPUT
        self._name = path if self._owns_file else "standard output"
        self._complete_byte_count = 0
        if self._owns_file:
            self._file = open_output(path, overwrite, buffering=0)
        else:
            with translate_os_error("write", self._name):
                self._file = open(sys.stdout.fileno(), "wb", buffering=0, closefd=False)  # noqa: SIM115

    def write(self, line: str) -> None:
        data = remaining = f"{line}\n".encode()
        try:
            while remaining:
                remaining = remaining[self._file.write(remaining) :]
        except OSError:
            with translate_stream_error(self._name):
                if self._owns_file and len(remaining) < len(data) and self._file.seekable():
                    self._file.truncate(self._complete_byte_count)
                raise
        self._complete_byte_count += len(data)

    def close(self) -> None:
        with translate_os_error("write", self._name):
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

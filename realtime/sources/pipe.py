"""Opening a video that arrives through standard input or a named pipe."""

import os
import tempfile
from contextlib import ExitStack
from typing import IO

from realtime.io.pyav import av
from realtime.sources.decoder import DEMUXER_OPTIONS

MAX_MEMORY_BYTES = 2**26
"""A larger copy of the input goes to an anonymous temporary file."""
CHUNK_BYTES = 2**16
_OPTIONS = {**DEMUXER_OPTIONS, "protocol_whitelist": "none"}
"""A piped playlist may not make FFmpeg open other files or addresses."""


class _CopyingReader:
    """Returns bytes as soon as they arrive, and writes them to `copy` while that is set."""

    def __init__(self, descriptor: int, copy: IO[bytes]) -> None:
        self.copy: IO[bytes] | None = copy
        self._descriptor = descriptor

    def read(self, size: int) -> bytes:
        data = os.read(self._descriptor, size)
        if self.copy is not None:
            self.copy.write(data)
        return data


def open_pipe(descriptor: int, resources: ExitStack) -> av.container.InputContainer:
    """Open the pipe as a stream or, if it holds an MP4 whose index comes last, as a copy.

    `resources` must outlive the container.
    """
    copy = resources.enter_context(tempfile.SpooledTemporaryFile(MAX_MEMORY_BYTES))  # noqa: SIM115
    reader = _CopyingReader(descriptor, copy)
    container = av.open(reader, "r", container_options=_OPTIONS)
    if not _has_passed_all_samples(container, copy.tell()):
        reader.copy = None
        copy.close()
        return container
    container.close()
    while reader.read(CHUNK_BYTES):
        pass
    copy.seek(0)
    return av.open(copy, "r", container_options=_OPTIONS)


def _has_passed_all_samples(container: av.container.InputContainer, byte_count: int) -> bool:
    return "mp4" in container.format.name and any(
        stream.frames and len(stream.index_entries) and stream.index_entries[-1].pos < byte_count
        for stream in container.streams.video
    )

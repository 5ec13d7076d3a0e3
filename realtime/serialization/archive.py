"""Reads and writes a dictionary of arrays as an `.npz` archive, without pickles."""

import io
import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from realtime.io.files import open_output, translate_os_error
from realtime.serialization.codecs import Arrays, FormatError, require

MAX_ARCHIVE_BYTES = 256 << 20
"""Of the file, and of its uncompressed entries. The bundled model has about a fortieth."""
MAX_ENTRY_COUNT = 4096


def _parse_array(name: str, content: bytes) -> np.ndarray:
    """Parse one `.npy` entry. `np.load` would allocate whatever size its header states."""
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), f"{name!r} is not in .npy format 1.0")
    shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype.kind in "biufU" and dtype.itemsize, f"{name!r} has an unsupported dtype")
    has_stated_size = math.prod(shape) * dtype.itemsize == len(content) - stream.tell()
    require(has_stated_size, f"{name!r} does not have the size that its header states")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if is_fortran_order else "C")


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> np.ndarray:
    # Only these methods decompress incrementally, so that the stated size bounds the memory.
    is_supported = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    require(is_supported, f"{entry.filename!r} has an unsupported compression method")
    with archive.open(entry) as file:
        return _parse_array(entry.filename, file.read(entry.file_size))


def read_arrays(path: str | Path) -> Arrays:
    """Raise InputError if `path` is unreadable, and FormatError if it is not a valid archive."""
    size_message = f"it exceeds the limit of {MAX_ARCHIVE_BYTES >> 20} MB"
    with translate_os_error("read the model", path), Path(path).open("rb") as file:
        require(Path(path).stat().st_size <= MAX_ARCHIVE_BYTES, size_message)
        content = file.read(Path(path).stat().st_size or MAX_ARCHIVE_BYTES)  # a pipe has no size
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            require(len(entries) <= MAX_ENTRY_COUNT, f"it has over {MAX_ENTRY_COUNT} arrays")
            require(sum(entry.file_size for entry in entries) <= MAX_ARCHIVE_BYTES, size_message)
            return {
                entry.filename.removesuffix(".npy"): _read_entry(archive, entry)
                for entry in entries
            }
    except FormatError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        tokenize.TokenError,
        EOFError,
        OverflowError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        raise FormatError("it is not a complete .npz archive") from error


def write_arrays(path: str | Path, arrays: Arrays, overwrite: bool) -> None:
    """Write `arrays` to `path`.

    An existing regular file is replaced only once its successor is complete. A FIFO or a device is
    written to, and never replaced.
    """
    buffer = io.BytesIO()
    keywords: dict[str, Any] = arrays
    np.savez(buffer, **keywords)
    path = Path(path)
    with translate_os_error("write", path):
        if not (overwrite and path.is_file()):
            with open_output(path, overwrite) as file:
                file.write(buffer.getbuffer())
            return
        target = path.resolve()
        partial = target.with_name(f"{uuid4().hex}.partial")
        try:
            partial.write_bytes(buffer.getbuffer())
            partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

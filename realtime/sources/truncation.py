"""Detection of a video that has lost its end.

FFmpeg identifies the container. Most of its demuxers take a premature end for the normal one, so
for those the size or the end marker that the container states is compared with the file.
"""

import os
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from realtime.io.files import translate_os_error
from realtime.sources.decoder import VideoDecoder

DURATION_TOLERANCE_SECONDS = 0.15
"""The packets of a complete file can end this much, plus one frame, before its stated duration."""
SEARCH_BYTES = 2**17
"""Holds an ASF header's first objects, or two Ogg pages."""
GIF_TRAILER_SEARCH_BYTES = 64
"""Some programs append a few bytes to a GIF."""
AVI_UNKNOWN_FRAME_COUNT = 2**30
"""What FFmpeg states in an AVI that it writes to a pipe."""

_ASF_FILE_PROPERTIES = uuid.UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_TS_PACKET_SIZES = (188, 192, 204)


def is_truncated(decoder: VideoDecoder, path: Path | None) -> bool:
    """Check a video that `decoder` has read to its end. `path` is None unless it is a file."""
    if decoder.last_packet is not None and decoder.last_packet.is_corrupt:
        return True
    if _has_index_past_end(decoder):
        return True
    check_end = _END_CHECKS.get(decoder.container.format.name)
    if path is None or check_end is None:
        return _is_shorter_than_stated(decoder)
    with translate_os_error("read", path), path.open("rb") as file:
        return check_end(file, path.stat().st_size, decoder)


def _has_index_past_end(decoder: VideoDecoder) -> bool:
    size = decoder.container.size or 0
    indexes = (stream.index_entries for stream in decoder.container.streams)
    return size > 0 and any(len(index) and index[-1].pos >= size for index in indexes)


def _is_shorter_than_stated(decoder: VideoDecoder) -> bool:
    container, stream = decoder.container, decoder.stream
    if container.format.name == "avi":  # FFmpeg scales its duration to the size of the file.
        stated_seconds = float(stream.frames % AVI_UNKNOWN_FRAME_COUNT * stream.time_base)
    elif stream.frames and len(stream.index_entries) and (container.size or 0) > 0:
        return False  # The index is exact, whereas edit lists can extend the duration.
    elif container.duration_estimation_method == "stream":
        stated_seconds = (container.duration or 0) / 1e6
    else:
        return False
    tolerance = DURATION_TOLERANCE_SECONDS + 1 / decoder.get_nominal_fps()
    return decoder.get_demuxed_seconds() < stated_seconds - tolerance


def _read_tail(file: BinaryIO, size: int) -> bytes:
    file.seek(max(0, size - SEARCH_BYTES))
    return file.read()


def _is_asf_truncated(file: BinaryIO, size: int, decoder: VideoDecoder) -> bool:
    properties = file.read(SEARCH_BYTES).partition(_ASF_FILE_PROPERTIES)[2]
    if len(properties) < 73 or properties[72] & 1:  # The broadcast flag invalidates the size.
        return _is_shorter_than_stated(decoder)
    return size < int.from_bytes(properties[24:32], "little")


def _is_gif_truncated(file: BinaryIO, size: int, _decoder: VideoDecoder) -> bool:
    return b"\0;" not in _read_tail(file, size).rstrip(b"\0")[-GIF_TRAILER_SEARCH_BYTES:]


def _is_apng_truncated(file: BinaryIO, size: int, _decoder: VideoDecoder) -> bool:
    return b"IEND" not in _read_tail(file, size)


def _is_ogg_truncated(file: BinaryIO, size: int, _decoder: VideoDecoder) -> bool:
    page = _read_tail(file, size).rpartition(b"OggS")[2]
    if len(page) < 23 or not page[1] & 4:  # The end-of-stream flag.
        return True
    segment_sizes = page[23 : 23 + page[22]]
    return len(page) < 23 + page[22] + sum(segment_sizes)


def _is_mpegts_truncated(file: BinaryIO, size: int, _decoder: VideoDecoder) -> bool:
    """A capture may start within a packet, so a sync byte at the last packet also passes."""
    is_aligned = any(size % packet_size == 0 for packet_size in _TS_PACKET_SIZES)
    return not is_aligned and _read_tail(file, size)[-188:][:1] != b"G"


def _is_y4m_truncated(_file: BinaryIO, size: int, decoder: VideoDecoder) -> bool:
    packet = decoder.last_packet
    return packet is not None and (packet.pos or 0) + packet.size < size


def _is_mp4_truncated(file: BinaryIO, size: int, decoder: VideoDecoder) -> bool:
    """A fragmented file has no index of the whole, so skip over its boxes to the last fragment."""
    position, last_type = 0, b""
    while position + 8 <= size:
        file.seek(position)
        box_size, box_type = int.from_bytes(file.read(4)), file.read(4)
        box_size = int.from_bytes(file.read(8)) if box_size == 1 else box_size
        if box_size < 8:  # Padding, or a box that extends to the end.
            return _is_shorter_than_stated(decoder)
        position, last_type = position + box_size, box_type
    has_partial_data = last_type == b"moof" or (last_type == b"mdat" and position > size)
    return has_partial_data or _is_shorter_than_stated(decoder)


def _is_matroska_truncated(file: BinaryIO, size: int, _decoder: VideoDecoder) -> bool:
    """Skip over the EBML elements, and enter those of unknown size, as browsers record them."""
    while file.tell() < size:
        element_id, _ = _read_ebml_integer(file)
        content_size, unknown_size = _read_ebml_integer(file)
        if file.tell() > size:
            return True
        if content_size != unknown_size:
            if file.seek(content_size, os.SEEK_CUR) > size:
                return True
            if element_id == 0x8538067:  # The segment. Padding may follow it.
                return False
    return False


def _read_ebml_integer(file: BinaryIO) -> tuple[int, int]:
    """Return a variable-length integer and the largest value of its length."""
    start, data = file.tell(), file.read(8).ljust(8, b"\0")
    length = min(8, 9 - data[0].bit_length())
    file.seek(start + length)
    maximum = 2 ** (7 * length) - 1
    return int.from_bytes(data[:length]) & maximum, maximum


_END_CHECKS: dict[str, Callable[[BinaryIO, int, VideoDecoder], bool]] = {
    "apng": _is_apng_truncated,
    "asf": _is_asf_truncated,
    "gif": _is_gif_truncated,
    "matroska,webm": _is_matroska_truncated,
    "mov,mp4,m4a,3gp,3g2,mj2": _is_mp4_truncated,
    "mpegts": _is_mpegts_truncated,
    "ogg": _is_ogg_truncated,
    "yuv4mpegpipe": _is_y4m_truncated,
}
"""By the name of FFmpeg's demuxer."""

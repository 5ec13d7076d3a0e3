"""An index of a video's packets, for seeks that keep the frame numbers exact."""

from array import array
from bisect import bisect_left, bisect_right, insort
from typing import NamedTuple

from realtime.io.pyav import av
from realtime.sources.decoder import VideoDecoder, get_packet_ticks


class Keyframe(NamedTuple):
    ticks: int
    """Presentation time, in the stream's time base."""
    byte_offset: int | None
    """Set for containers whose clock can restart, in which a seek by time is ambiguous."""

    def seek(self, decoder: VideoDecoder) -> None:
        if self.byte_offset is None:
            decoder.container.seek(self.ticks, stream=decoder.stream)
        else:
            decoder.container.seek(self.byte_offset, unsupported_byte_offset=True)


class KeyframeIndex:
    """Reads packets from a decoder of its own, without decoding, as far as each query needs.

    The index ends where packets have no timestamp or the clock restarts.
    """

    def __init__(self, decoder: VideoDecoder) -> None:
        self._decoder = decoder
        self._packets = decoder.demux_packets()
        self._seeks_by_byte = bool(
            decoder.container.format.flags & av.format.Flags.ts_discont.value
            and not decoder.container.format.flags & av.format.Flags.no_byte_seek.value
        )
        self._frame_ticks = array("q")
        self._keyframes: list[Keyframe] = []
        self._decoding_ticks: int | None = None

    def find_keyframes(self, ticks: int) -> list[Keyframe]:
        """Return the keyframes that are displayed at or before `ticks`, in order."""
        self._scan_past(ticks)
        return self._keyframes[: bisect_right(self._keyframes, ticks, key=lambda each: each.ticks)]

    def count_frames(self, start_ticks: int, end_ticks: int) -> int:
        """Return the number of frames from `start_ticks` up to, and without, `end_ticks`."""
        self._scan_past(end_ticks)
        frame_ticks = self._frame_ticks
        return bisect_left(frame_ticks, end_ticks) - bisect_left(frame_ticks, start_ticks)

    def close(self) -> None:
        self._decoder.close()

    def _scan_past(self, ticks: int) -> None:
        # No frame is displayed before it is decoded, so later packets can't precede `ticks`.
        while self._decoding_ticks is None or self._decoding_ticks <= ticks:
            packet = next(self._packets, None)
            if packet is None or not self._add_packet(packet):
                self._packets = iter(())
                return

    def _add_packet(self, packet: av.Packet) -> bool:
        """Return False if `packet` can't be ordered after the packets before it."""
        ticks = get_packet_ticks(packet)
        if ticks is None:
            return False
        if packet.dts is not None:
            if self._decoding_ticks is not None and packet.dts < self._decoding_ticks:
                return False
            self._decoding_ticks = packet.dts
        if not packet.is_discard:
            insort(self._frame_ticks, ticks)
        if packet.is_keyframe and not (self._seeks_by_byte and packet.pos is None):
            self._keyframes.append(Keyframe(ticks, packet.pos if self._seeks_by_byte else None))
        return True

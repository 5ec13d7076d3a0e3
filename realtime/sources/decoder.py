"""Demuxing and decoding of a container's video stream with FFmpeg."""

from collections.abc import Iterator
from typing import Literal

from realtime.io.pyav import av
from realtime.sources.decoded_buffer import DecodedBuffer, Orientation, read_orientation
from realtime.sources.source import MAX_FPS

MAX_CONSECUTIVE_ERRORS = 1000
"""After this many unreadable packets in a row, the input has ended."""
DEFAULT_STREAM_FPS = 25.0
"""FFmpeg's and most players' rate for a stream that states none."""
DEMUXER_OPTIONS = {"fflags": "-genpts"}
"""PyAV turns `genpts` on. It delays packets, and misorders the timestamps of B-frames in AVI."""
_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")
"""FFmpeg renders text files as video."""


class NoVideoStreamError(Exception):
    pass


class VideoDecoder:
    """Owns `container`, and decodes its main video stream.

    With `thread_type` "AUTO", FFmpeg's threads decode ahead of the consumer, and each thread holds
    one frame back. "SLICE" adds no delay.
    """

    def __init__(
        self, container: av.container.InputContainer, thread_type: Literal["AUTO", "SLICE"]
    ) -> None:
        stream = container.streams.best("video")
        if (
            not isinstance(stream, av.VideoStream)
            or stream.codec_context is None
            or stream.codec_context.name in _TEXT_CODECS
            or av.stream.Disposition.attached_pic in stream.disposition
        ):
            container.close()
            raise NoVideoStreamError
        self.container = container
        self.stream = stream
        self.error_count = 0
        """Packets that could not be read or decoded."""
        self.last_packet: av.Packet | None = None
        """The latest non-empty packet of any stream."""
        self._end_ticks: dict[int, int] = {}
        self._codec = stream.codec_context
        self._codec.thread_type = thread_type
        self._reformatter = av.video.reformatter.VideoReformatter()
        self._orientation: Orientation | None = None
        self._initial_codec_aspect_ratio = self._codec.sample_aspect_ratio

    @property
    def has_timestamps(self) -> bool:
        """False for bare streams and concatenated images, whose timestamps FFmpeg invents."""
        demuxer = self.container.format
        is_images = demuxer.name.endswith(("_pipe", "image2pipe", "mpjpeg"))
        return not (is_images or demuxer.flags & av.format.Flags.no_timestamps.value)

    def get_stated_fps(self) -> float | None:
        rates = [self._codec.framerate]
        if self.has_timestamps:  # Otherwise the stream's rates are the demuxer's default.
            rates = [self.stream.average_rate, self.stream.guessed_rate]
        return next((float(rate) for rate in rates if rate and 0 < rate < MAX_FPS), None)

    def get_nominal_fps(self) -> float:
        return self.get_stated_fps() or DEFAULT_STREAM_FPS

    def get_demuxed_seconds(self) -> float:
        """Return the container time at which the packets read so far end."""
        streams = self.container.streams
        ends = (float(ticks * streams[index].time_base) for index, ticks in self._end_ticks.items())
        return max(ends, default=0.0)

    def decode_frames(self, start_at_keyframe: bool = False) -> Iterator[DecodedBuffer]:
        """Yield the frames from the current position to the end, reading past damaged packets."""
        flagged_packet = None
        for packet in self.demux_packets():
            if start_at_keyframe and not packet.is_keyframe:
                continue
            start_at_keyframe = False
            if flagged_packet is not None:
                yield from self._decode_packet(flagged_packet)
            # An incomplete last packet would abort the draining of the frames before it.
            flagged_packet = packet if packet.is_corrupt else None
            if flagged_packet is None:
                yield from self._decode_packet(packet)
        yield from self._decode_packet(None)

    def demux_packets(self) -> Iterator[av.Packet]:
        """Yield the video stream's non-empty packets."""
        failure_count = 0
        while failure_count < MAX_CONSECUTIVE_ERRORS:
            try:
                for packet in self.container.demux():
                    if packet.size:
                        failure_count = 0
                        self._record_packet(packet)
                        if packet.stream_index == self.stream.index:
                            yield packet
                return
            except av.FFmpegError as error:
                self.error_count += 1
                if not isinstance(error, av.InvalidDataError):  # The disk or the network failed.
                    return
                failure_count += 1

    def close(self) -> None:
        self.container.close()

    def _record_packet(self, packet: av.Packet) -> None:
        self.last_packet = packet
        if (ticks := get_packet_ticks(packet)) is not None:
            end = ticks + (packet.duration or 0)
            index = packet.stream_index
            self._end_ticks[index] = max(end, self._end_ticks.get(index, end))

    def _decode_packet(self, packet: av.Packet | None) -> Iterator[DecodedBuffer]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.error_count += 1
            return
        for frame in frames:
            if self._orientation is None:
                self._orientation = read_orientation(frame)
                self._initial_codec_aspect_ratio = self._codec.sample_aspect_ratio
            width = max(1, round(frame.width * self._get_pixel_aspect_ratio()))
            yield DecodedBuffer(frame, width, self._orientation, self._reformatter)

    def _get_pixel_aspect_ratio(self) -> float:
        """Return the container's ratio, until the bitstream changes its own."""
        ratio = self._codec.sample_aspect_ratio
        if ratio == self._initial_codec_aspect_ratio:
            ratio = self.stream.sample_aspect_ratio or ratio
        return float(ratio or 1)


def get_packet_ticks(packet: av.Packet) -> int | None:
    """Return the presentation time or, in a container without one, the decoding time."""
    return packet.dts if packet.pts is None else packet.pts

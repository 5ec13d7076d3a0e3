"""A recorded video: every frame, upright, with the container's timestamps."""

import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from realtime.errors import InputError
from realtime.io.pyav import av
from realtime.kernels.sampling import MAX_SIDE_PIXELS
from realtime.sources.decoded_buffer import DecodedBuffer
from realtime.sources.decoder import NoVideoStreamError, VideoDecoder
from realtime.sources.keyframe_index import Keyframe, KeyframeIndex
from realtime.sources.source import MIN_TIME_DELTA_SECONDS, TIME_TOLERANCE_SECONDS, Frame
from realtime.sources.truncation import is_truncated

MAX_SKIPPED_SECONDS = 1.0
"""A forward seek of at most this distance decodes the frames between."""
MAX_REORDERED_FRAMES = 4
"""The last packet of a stream with B-frames is one of its last so many frames."""

logger = logging.getLogger(__name__)

OpenContainer = Callable[[ExitStack], av.container.InputContainer]
"""Opens the video at its start, and adds whatever else must be closed to the stack."""


class VideoFileSource:
    """`path` is set for a regular file. `fps` is the rate of a stream without timestamps.

    Without `can_reopen`, as for a pipe, it can only seek forward.
    """

    is_live = False
    dropped_frame_count = 0

    def __init__(
        self,
        name: str,
        open_container: OpenContainer,
        path: Path | None = None,
        fps: float | None = None,
        can_reopen: bool = True,
    ) -> None:
        self.name = name
        self._open_container = open_container
        self._path = path
        self._can_reopen = can_reopen
        self._index: KeyframeIndex | None = None
        self._origin_ticks: int | None = None
        self._damage_timestamp = math.inf
        self._truncation: tuple[float, int] | None = None
        self._lookahead: deque[Frame] = deque()
        self._resources = ExitStack()
        with self._resources:
            self._start(self._open_decoder())
            self._resources.callback(lambda: self._decoder.close())
            self.fps = self._choose_fps(fps)
            self.duration = self._get_duration() if can_reopen else 0.0
            first_frame = self._decode_frame()
            if first_frame is None:
                raise InputError(f"{name} is not a video, or is too damaged to read")
            self._lookahead.append(first_frame)
            self._resources = self._resources.pop_all()

    def read(self) -> Frame | None:
        return self._lookahead.popleft() if self._lookahead else self._decode_frame()

    def seek(self, seconds: float) -> None:
        seconds = max(0.0, seconds) + TIME_TOLERANCE_SECONDS
        damage_timestamp = self._damage_timestamp  # Damage in skipped frames affects no result.
        frame = self.read()
        if frame is None or not 0 <= seconds - frame.timestamp <= MAX_SKIPPED_SECONDS:
            frame = self._jump(seconds, frame)
        while (next_frame := self.read()) is not None and next_frame.timestamp <= seconds:
            frame = next_frame
        self._lookahead.extendleft(filter(None, [next_frame, frame]))
        self._damage_timestamp = damage_timestamp

    def check_complete(self) -> None:
        if self._truncation is not None:
            seconds, number = self._truncation
            stated = f" of {self.duration:.1f} s" if self.duration > seconds + 0.1 else ""
            raise InputError(
                f"{self.name} is truncated or damaged: it ends at {seconds:.1f} s{stated}, "
                f"after frame {number}; the results so far are kept"
            )
        if self._damage_timestamp < math.inf:
            raise InputError(
                f"{self.name} is damaged: frames are missing after {self._damage_timestamp:.1f} s; "
                "the results of the other frames are kept"
            )

    def close(self) -> None:
        self._resources.close()

    def _open_decoder(self) -> VideoDecoder:
        try:
            return VideoDecoder(self._open_container(self._resources), "AUTO")
        except (av.InvalidDataError, av.EOFError, av.ArgumentError, NoVideoStreamError):
            raise InputError(f"{self.name} is not a video, or is too damaged to read") from None
        except (av.FFmpegError, OSError) as error:  # Its full text can hold a URL's password.
            raise InputError(f"can't read {self.name}: {error.strerror}") from None

    def _choose_fps(self, requested_fps: float | None) -> float:
        decoder = self._decoder
        if decoder.has_timestamps and requested_fps:
            raise InputError(f"fps can't be set for {self.name}, which has its own timestamps")
        fps = requested_fps or decoder.get_nominal_fps()
        if not (decoder.has_timestamps or requested_fps or decoder.get_stated_fps()):
            logger.warning(
                "%s states no frame rate: assuming %g; set it with --fps", self.name, fps
            )
        return fps

    def _get_duration(self) -> float:
        if not self._decoder.has_timestamps:
            return 0.0
        stream = self._decoder.stream
        if stream.duration:
            return float(stream.duration * stream.time_base)
        return (self._decoder.container.duration or 0) / av.time_base

    def _start(self, decoder: VideoDecoder, at_keyframe: bool = False) -> None:
        """Reset the state that depends on the previous frame."""
        self._decoder = decoder
        self._buffers = decoder.decode_frames(at_keyframe)
        self._has_timestamps = decoder.has_timestamps
        self._tick_seconds = float(decoder.stream.time_base)
        self._lookahead.clear()
        self._number = 0
        self._timestamp = self._container_timestamp = self._last_corrupt_number = -math.inf
        self._error_count = decoder.error_count

    def _jump(self, seconds: float, current_frame: Frame | None) -> Frame:
        """Return a frame at or before `seconds`, from which decoding continues."""
        if current_frame is not None and current_frame.timestamp > seconds:
            current_frame = None
        keyframes = self._find_keyframes(seconds)
        if current_frame is not None and (
            not keyframes or self._to_seconds(keyframes[-1].ticks) <= current_frame.timestamp
        ):
            return current_frame
        if not self._can_reopen:
            raise InputError(f"{self.name} is a pipe, so it can't seek back to {seconds:g} s")
        distance = 1
        while distance < len(keyframes):  # A demuxer can overshoot, or be unable to seek.
            frame = self._decode_keyframe(keyframes[-distance])
            if frame is not None and frame.timestamp <= seconds:
                return frame
            distance *= 2
        self._decoder.close()
        self._start(self._open_decoder())
        if (frame := self._decode_frame()) is None:
            raise InputError(f"{self.name} can't be read again from its start")
        return frame

    def _find_keyframes(self, seconds: float) -> list[Keyframe]:
        if not self._can_reopen or self._origin_ticks is None:
            return []
        if self._index is None:
            self._index = self._resources.enter_context(
                closing(KeyframeIndex(self._open_decoder()))
            )
        return self._index.find_keyframes(self._origin_ticks + int(seconds / self._tick_seconds))

    def _decode_keyframe(self, keyframe: Keyframe) -> Frame | None:
        assert self._index is not None and self._origin_ticks is not None
        with suppress(av.FFmpegError):
            keyframe.seek(self._decoder)
            self._start(self._decoder, at_keyframe=True)
            # Frames that are displayed before the keyframe lack their references.
            buffer = next((each for each in self._buffers if each.frame.key_frame), None)
            if buffer is not None and (ticks := buffer.frame.best_effort_timestamp) is not None:
                self._number = self._index.count_frames(self._origin_ticks, ticks)
                return self._create_frame(buffer)
        return None

    def _decode_frame(self) -> Frame | None:
        if (buffer := next(self._buffers, None)) is not None:
            return self._create_frame(buffer)
        if self._number and self._truncation is None and self._has_premature_end():
            self._truncation = self._timestamp + 1 / self.fps, self._number
        return None

    def _has_premature_end(self) -> bool:
        return (
            self._decoder.error_count > self._error_count
            or self._number - self._last_corrupt_number < MAX_REORDERED_FRAMES
            or is_truncated(self._decoder, self._path)
        )

    def _create_frame(self, buffer: DecodedBuffer) -> Frame:
        self.size = buffer.size
        if max(self.size) > MAX_SIDE_PIXELS:
            raise InputError(
                f"{self.name} is displayed at {self.size[0]}x{self.size[1]} pixels, "
                f"and the limit is {MAX_SIDE_PIXELS} on each side"
            )
        # Errors before the first frame are normal for a stream that starts between keyframes.
        if self._decoder.error_count > self._error_count and self._timestamp >= 0:
            self._damage_timestamp = min(self._damage_timestamp, self._timestamp)
        self._error_count = self._decoder.error_count
        self._timestamp = self._compute_timestamp(buffer.frame.best_effort_timestamp)
        self._number += 1
        if buffer.frame.is_corrupt:
            self._last_corrupt_number = self._number
        return Frame(self._number, self._timestamp, buffer)

    def _compute_timestamp(self, ticks: int | None) -> float:
        """Return the next frame's time: the container's, made strictly increasing."""
        if not self._has_timestamps:
            return self._number / self.fps
        period = 1 / self.fps
        if ticks is None:
            return max(0.0, self._timestamp + period)
        if self._origin_ticks is None:
            self._origin_ticks = ticks - round(self._number * period / self._tick_seconds)
        timestamp = self._to_seconds(ticks)
        interval, self._container_timestamp = timestamp - self._container_timestamp, timestamp
        if timestamp < self._timestamp - period:  # The clock restarted, as in joined files.
            timestamp = self._timestamp + (interval if 0 < interval < math.inf else period)
        return max(timestamp, self._timestamp + MIN_TIME_DELTA_SECONDS)

    def _to_seconds(self, ticks: int) -> float:
        return (ticks - (self._origin_ticks or 0)) * self._tick_seconds

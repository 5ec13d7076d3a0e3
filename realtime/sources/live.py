"""A live source, which returns its newest frame and reconnects after a failure."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

import numpy as np

from realtime.errors import InputError
from realtime.sources.array_buffer import ArrayBuffer
from realtime.sources.source import Frame, FrameBuffer

FIRST_FRAME_TIMEOUT_SECONDS = 6.0
"""Webcams take up to about three seconds to start, and a stream must reach a keyframe."""
MIN_STALL_SECONDS = 0.5
"""A longer wait for a frame is a stall. In the dark, webcams slow to about 5 frames per second."""
PLACEHOLDER_INTERVAL_SECONDS = 0.1
"""Placeholder frames keep the window and the timers running during a stall."""
READ_TIMEOUT_SECONDS = 1.5
"""A stream that sends nothing for this long is reopened."""
RECONNECT_INTERVAL_SECONDS = 0.25


class Connection(Protocol):
    """An open camera or network stream."""

    fps: float

    def read(self) -> FrameBuffer | None:
        """Wait for the next frame. Return None if the connection has failed."""

    def close(self) -> None: ...


class LiveSource:
    """Reads in a thread of its own, so that no queue builds up behind a slow consumer.

    `reconnect` opens the source again, and returns None if that fails.
    """

    is_live = True
    duration = 0.0

    def __init__(
        self, name: str, connection: Connection, reconnect: Callable[[], Connection | None]
    ) -> None:
        self.name = name
        self.fps = connection.fps
        self.dropped_frame_count = 0
        self._reconnect = reconnect
        self._frame_arrived = threading.Condition()
        self._newest: tuple[FrameBuffer, float] | None = None
        """The unread frame and its capture time."""
        self._frame_interval = 0.0
        """Seconds between the last two frames. A source that is always slow has not stalled."""
        self._number = 0
        self._first_capture_time = self._last_capture_time = 0.0
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run_reader, args=(connection,), daemon=True)
        self._thread.start()
        self.size = self._wait_for_first_frame().size

    def read(self) -> Frame:
        """Return the newest unread frame or, during a stall, a black placeholder."""
        with self._frame_arrived:
            stall_seconds = max(MIN_STALL_SECONDS, 2 * self._frame_interval)
            deadline = self._last_capture_time + min(stall_seconds, READ_TIMEOUT_SECONDS)
            timeout = max(PLACEHOLDER_INTERVAL_SECONDS, deadline - time.perf_counter())
            self._frame_arrived.wait_for(lambda: self._newest is not None, timeout)
            newest, self._newest = self._newest, None
            now = time.perf_counter()
        if newest is None:
            black = ArrayBuffer(np.zeros((self.size[1], self.size[0], 3), np.uint8))
            return Frame(self._number, now - self._first_capture_time, black, stalled=True)
        buffer, capture_time = newest
        if self._number == 0:
            self._first_capture_time, self.dropped_frame_count = capture_time, 0
        self._number += 1
        self._last_capture_time, self.size = capture_time, buffer.size
        return Frame(self._number, capture_time - self._first_capture_time, buffer, capture_time)

    def seek(self, seconds: float) -> None:
        raise InputError(f"{self.name} is live, so it can't seek to {seconds:g} s")

    def check_complete(self) -> None:
        """Do nothing: a live source has no end."""

    def close(self) -> None:
        self._closed.set()
        # Exiting Python while the thread runs native code can abort the process.
        self._thread.join(FIRST_FRAME_TIMEOUT_SECONDS)

    def _wait_for_first_frame(self) -> FrameBuffer:
        with self._frame_arrived:
            newest = self._frame_arrived.wait_for(lambda: self._newest, FIRST_FRAME_TIMEOUT_SECONDS)
        if newest is None:
            self.close()
            raise InputError(
                f"{self.name} opened but sends no frames: another program may be using it, "
                "this one may lack permission, or it may not offer that size or rate"
            )
        return newest[0]

    def _run_reader(self, connection: Connection | None) -> None:
        while True:
            if connection is not None:
                with closing(connection):
                    self._read_until_failure(connection)
            if self._closed.wait(RECONNECT_INTERVAL_SECONDS):
                return
            connection = self._reconnect()

    def _read_until_failure(self, connection: Connection) -> None:
        previous_time = None
        while not self._closed.is_set() and (buffer := connection.read()) is not None:
            with self._frame_arrived:
                capture_time = time.perf_counter()
                self._frame_interval = capture_time - (previous_time or capture_time)
                self.dropped_frame_count += self._newest is not None
                self._newest, previous_time = (buffer, capture_time), capture_time
                self._frame_arrived.notify()

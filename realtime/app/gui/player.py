"""A recording in a window: real-time playback with pause, steps, speeds and a seek bar."""

import math
import time
from collections.abc import Callable, Iterator

import numpy as np

from realtime.app.gui.footer import PlaybackStatus, get_seek_bar_span, render_seek_bar
from realtime.app.gui.result_history import ResultHistory
from realtime.app.gui.viewer import Viewer, get_footer_unit
from realtime.app.hook import CommandHook
from realtime.app.signals import StopRequest
from realtime.drawing.canvas import MARGIN_UNITS, Rectangle
from realtime.drawing.face_overlay import FaceOverlay
from realtime.drawing.signal_panel import TRACE_SECONDS, SignalPanel
from realtime.errors import InputError
from realtime.pipeline import Pipeline
from realtime.results import Result
from realtime.sources.source import MIN_TIME_DELTA_SECONDS, FrameSource

MIN_SPEED, MAX_SPEED = 1 / 8, 8
JUMP_SECONDS = 5.0
"""For the left and right arrow keys."""
MAX_POLL_INTERVAL_SECONDS = 0.05
"""The longest time without a check of the mouse and of signals."""
LATE_REDRAW_INTERVAL_SECONDS = 1 / 30
"""While playback is late, every frame is tracked but frames are shown at most this often."""
SEEK_REDRAW_INTERVAL_SECONDS = 0.1
MAX_LAG_SECONDS = 0.25
"""After a longer delay the playback clock restarts, instead of playing faster to catch up."""
ALARM_REWIND_SECONDS = 1.0
"""During playback, the previous alarm is one that started at least this long ago."""


class Player(Viewer):
    """Yields every frame once and in order, whatever the user does.

    Frames before the newest one are shown from the history. A seek beyond it tracks the frames in
    between at full speed. `reopen_source` opens the recording a second time.
    """

    has_seek_bar = True

    def __init__(
        self,
        pipeline: Pipeline,
        overlay: FaceOverlay,
        hook: CommandHook,
        stop: StopRequest,
        reopen_source: Callable[[], FrameSource],
    ) -> None:
        super().__init__(pipeline, overlay, hook, stop)
        self._duration = pipeline.source.duration
        self._history = ResultHistory(reopen_source)
        self._index = 0
        """Of the result in the window."""
        self._pending: Result | None = None
        """The result after the history's last, not yet yielded. None at the end."""
        self._speed = 1.0
        self._is_paused = self._is_dragging = False
        self._seek_seconds: float | None = None
        self._alarm_search_start: float | None = None
        self._due_time = self._redraw_time = -math.inf
        """When the current frame was due, and when the window was last drawn."""
        self._seek_bar = Rectangle(0, 0, 0, 0)

    def __iter__(self) -> Iterator[Result]:
        self._pending = self._pipeline.read()
        while (result := self._pending) is not None:
            yield result
            self._index = len(self._history)
            self._set_result(result, self._hook.get_draw_callback())
            self._history.append(result, self._draw_callback)
            self._pending = self._pipeline.read()
            if not self._run_until_new_frame():
                return

    def close(self) -> None:
        self._history.close()
        super().close()

    def _run_until_new_frame(self) -> bool:
        """Play from the history until the pending result is needed. Return False to quit."""
        while True:
            if self._is_seeking():
                if not self._redraw_if_older(SEEK_REDRAW_INTERVAL_SECONDS):
                    return False
                if self._advance_seek():
                    return True
            elif not self._wait_for_next_frame():
                return False
            elif not self._is_seeking():
                if self._index == len(self._history) - 1:
                    return True
                self._go_to_index(self._index + 1)

    def _is_seeking(self) -> bool:
        return self._seek_seconds is not None or self._alarm_search_start is not None

    def _advance_seek(self) -> bool:
        """Finish the seek if the history allows it. Return whether it needs another result."""
        if (search_start := self._alarm_search_start) is not None:
            starts = (alarm.start for alarm in self._hook.get_alarms())
            self._seek_seconds = next((start for start in starts if start > search_start), None)
            if self._seek_seconds is None:
                if self._pending:
                    return True
                self._seek_seconds = search_start
                self._show_notice("no later alarm")
            self._alarm_search_start = None
        if self._seek_seconds is not None:
            if self._pending and self._pending.timestamp <= self._seek_seconds:
                return True
            self._go_to_index(self._history.find_index(self._seek_seconds))
            self._seek_seconds, self._due_time = None, -math.inf
            # Otherwise a seek to the end would close the window.
            self._is_paused |= self._get_next_timestamp() is None
        return False

    def _wait_for_next_frame(self) -> bool:
        """Show the current frame until the next one is due or a seek starts. False to quit."""
        now = time.perf_counter()
        if now - self._due_time > MAX_LAG_SECONDS:
            self._due_time = now
        next_timestamp = self._get_next_timestamp()
        time_delta = 0 if next_timestamp is None else next_timestamp - self._result.timestamp
        if self._due_time + time_delta / self._speed < now and not self._is_paused:
            self._due_time += time_delta / self._speed
            return self._redraw_if_older(LATE_REDRAW_INTERVAL_SECONDS)
        while True:
            self._show()
            next_due_time = self._due_time + time_delta / self._speed
            timeout = math.inf if self._is_paused else next_due_time - time.perf_counter()
            if not self._process_events(max(0, min(timeout, MAX_POLL_INTERVAL_SECONDS))):
                return False
            now = time.perf_counter()
            if self._is_seeking():
                return True
            if self._is_paused:
                self._due_time = now
            elif next_due_time - now < MIN_TIME_DELTA_SECONDS:
                self._due_time = next_due_time
                return True

    def _redraw_if_older(self, interval_seconds: float) -> bool:
        if time.perf_counter() - self._redraw_time < interval_seconds:
            return True
        self._show()
        return self._process_events(0)

    def _show(self) -> None:
        super()._show()
        self._redraw_time = time.perf_counter()

    def _get_next_timestamp(self) -> float | None:
        if self._index + 1 < len(self._history):
            return self._history.timestamps[self._index + 1]
        return self._pending.timestamp if self._pending else None

    def _go_to_index(self, index: int) -> None:
        if index == self._index:
            return
        try:
            entry = self._history.load_entry(index)
        except InputError as error:  # Such as a file that was moved. Tracking can continue.
            self._show_notice(str(error))
            index = len(self._history) - 1
            entry = self._history.load_entry(index)
        if index != self._index + 1:  # Restore the traces that lead up to the frame.
            self._panel = SignalPanel()
            first_index = self._history.find_index(entry[0].timestamp - TRACE_SECONDS)
            for earlier_index in range(first_index, index):
                result, _ = self._history.load_entry_without_image(earlier_index)
                self._panel.add(result.timestamp, result.faces)
        self._index = index
        self._set_result(*entry)

    def _seek(self, seconds: float) -> None:
        """Without a duration, as in a pipe, the source can only be read forward."""
        if self._duration or seconds > self._result.timestamp:
            self._seek_seconds, self._alarm_search_start = seconds, None

    def _get_key_help(self) -> dict[str, str]:
        keys = {"space": "pause", ", .": "step", "left right": "5 s", "[ ]": "speed"}
        if self._hook.has_alarms and self._duration:
            keys["up down"] = "alarms"
        return {**keys, **super()._get_key_help()}

    def _handle_key(self, key: str) -> None:
        # Repeated keys add up even if the previous seek has not finished.
        position = self._result.timestamp if self._seek_seconds is None else self._seek_seconds
        if key == " ":
            self._is_paused = self._is_seeking() or not self._is_paused
            self._seek_seconds = self._alarm_search_start = None
        elif key == ".":
            self._is_paused = True
            self._seek(self._get_next_timestamp() or position)
        elif key == ",":
            self._is_paused = True
            self._seek(self._history.timestamps[max(0, self._index - 1)])
        elif key in ("left", "right"):
            self._seek(position + (JUMP_SECONDS if key == "right" else -JUMP_SECONDS))
        elif key in ("[", "]"):
            self._speed = min(MAX_SPEED, max(MIN_SPEED, self._speed * (2 if key == "]" else 0.5)))
        elif key == "down" and self._hook.has_alarms and self._duration:
            self._seek_seconds, self._alarm_search_start = None, self._result.timestamp
        elif key == "up" and self._hook.has_alarms:
            self._seek_previous_alarm()
        else:
            super()._handle_key(key)

    def _seek_previous_alarm(self) -> None:
        limit = self._result.timestamp - (0 if self._is_paused else ALARM_REWIND_SECONDS)
        if starts := [alarm.start for alarm in self._hook.get_alarms() if alarm.start < limit]:
            self._seek(starts[-1])
        else:
            self._show_notice("no earlier alarm")

    def _handle_drag(self, x: int, y: int, is_click: bool) -> None:
        left, top, right, bottom = self._seek_bar
        if is_click:
            is_on_bar = top <= y < bottom and x < right + MARGIN_UNITS
            self._is_dragging = is_on_bar and self._shows_text and self._duration > 0
        if self._is_dragging:
            self._seek(self._duration * (x - left) / (right - left))
        else:
            super()._handle_drag(x, y, is_click)

    def _accept_hook_input(self) -> bool:
        is_newest = self._index == len(self._history) - 1
        if not is_newest and self._draw_callback:
            self._show_notice("this frame's results are final: play on to a new frame first")
        return is_newest

    def _get_animation_seconds(self) -> float:
        return 0.0 if self._is_paused else super()._get_animation_seconds()

    def _render_footer(self, width: int, height: int) -> list[np.ndarray]:
        mode = "paused" if self._is_paused else f"{self._speed:g}x"
        timestamps, unit = self._history.timestamps, get_footer_unit(width, height)
        status = PlaybackStatus(
            self._result.timestamp,
            self._duration,
            (timestamps[0], timestamps[-1]),
            self._hook.get_alarms(),
            "seeking" if self._is_seeking() else mode,
        )
        rows = [render_seek_bar(status, width, unit), *super()._render_footer(width, height)]
        left, right = get_seek_bar_span(width, unit)
        top = height - sum(map(len, rows))
        self._seek_bar = Rectangle(left, top, right, top + len(rows[0]))
        return rows

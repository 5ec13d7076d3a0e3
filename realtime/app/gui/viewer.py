"""Results in a window, as they arrive."""

import itertools
import logging
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from realtime.app.gui.footer import SEEK_BAR_HEIGHT_UNITS, render_key_help
from realtime.app.gui.window import CLOSE_KEY, Size, Window
from realtime.app.hook import CommandHook
from realtime.app.signals import StopRequest
from realtime.drawing.attention_overlay import BANNER_HEIGHT_UNITS
from realtime.drawing.canvas import FONT_SIZE_UNITS, Canvas, DrawCallback, compute_unit
from realtime.drawing.face_overlay import FaceOverlay
from realtime.drawing.signal_panel import PANEL_HEIGHT_UNITS, PANEL_WIDTH_UNITS, SignalPanel
from realtime.errors import InputError
from realtime.io.images import write_image
from realtime.pipeline import Pipeline
from realtime.results import Result

MAX_INITIAL_VIEW_PIXELS = (1280, 720)
"""With the footer and a title bar, it fits a laptop's screen."""
MIN_INITIAL_SIDE_PIXELS = 640
"""Smaller frames are enlarged until their longer side has this length, to leave room for text."""
MAX_PANEL_WIDTH_FRACTION = 0.4
NOTICE_SECONDS = 2.0

logger = logging.getLogger(__name__)


class Viewer:
    """Yields each result once, in order, and then shows it. A live source is shown mirrored."""

    has_seek_bar = False

    def __init__(
        self, pipeline: Pipeline, overlay: FaceOverlay, hook: CommandHook, stop: StopRequest
    ) -> None:
        self._pipeline = pipeline
        self._overlay = overlay
        self._hook = hook
        self._stop = stop
        self._mirror = hook.context.is_live and not overlay.mirrored
        self._panel = SignalPanel()
        self._shows_text, self._shows_panel = True, False
        self._result: Result
        """The result in the window."""
        self._draw_callback: DrawCallback | None = None
        self._canvas: Canvas | None = None
        self._view: np.ndarray | None = None
        """What the window shows above the footer."""
        self._notice, self._notice_deadline = "", 0.0
        self._is_quitting = False
        self._window = Window(f"aam - {hook.context.source_name}", self._handle_drag)

    def __iter__(self) -> Iterator[Result]:
        for result in self._pipeline:
            yield result
            self._set_result(result, self._hook.get_draw_callback())
            self._show()
            if not self._process_events(0):
                return

    def close(self) -> None:
        self._window.close()

    def _set_result(self, result: Result, draw_callback: DrawCallback | None) -> None:
        self._result, self._draw_callback = result, draw_callback
        self._panel.add(result.timestamp, result.faces)

    def _process_events(self, timeout_seconds: float) -> bool:
        """Let the window repaint, and handle at most one key. Return whether to continue."""
        if key := self._window.wait_for_key(timeout_seconds):
            self._handle_key(key)
        return not (self._is_quitting or self._stop.is_requested)

    def _get_key_help(self) -> dict[str, str]:
        return {
            **self._hook.keys,
            "p": "panel",
            "m": "mesh",
            "t": "text",
            "f": "fullscreen",
            "s": "snapshot",
            "q": "quit",
        }

    def _handle_key(self, key: str) -> None:
        if key == "f" or (key == "escape" and self._window.is_fullscreen):
            self._window.toggle_fullscreen()
        elif key in ("q", "escape", CLOSE_KEY):
            self._is_quitting = True
        elif key == "m":
            self._overlay.shows_mesh = not self._overlay.shows_mesh
        elif key == "p":
            self._shows_panel = not (self._shows_panel and self._shows_text)
            self._shows_text = True
        elif key == "t":
            self._shows_text = not self._shows_text
        elif key == "s":
            self._save_snapshot()
        elif key in self._hook.keys and self._accept_hook_input():
            self._hook.handle_key(key)
            self._draw_callback = self._hook.get_draw_callback()

    def _handle_drag(self, x: int, y: int, is_click: bool) -> None:
        if not (is_click and self._canvas):
            return
        left, top, right, bottom = self._canvas.frame_area
        if left <= x < right and top <= y < bottom and self._accept_hook_input():
            self._hook.handle_click(*self._canvas.to_frame_points(np.array([x, y])).tolist())
            self._draw_callback = self._hook.get_draw_callback()

    def _accept_hook_input(self) -> bool:
        """Return whether the window shows the result that the hook processed last."""
        return True

    def _show_notice(self, text: str) -> None:
        self._notice, self._notice_deadline = text, time.perf_counter() + NOTICE_SECONDS

    def _show(self) -> None:
        width, height = self._window.negotiate_size(self._compute_preferred_size())
        footer = self._render_footer(width, height) if self._shows_text else []
        height = max(1, height - sum(map(len, footer)))
        self._view = self._render_view(width, height)
        self._window.show(np.concatenate([self._view, *footer]) if footer else self._view)

    def _render_view(self, width: int, height: int) -> np.ndarray:
        panel_width = 0
        if self._shows_panel and self._shows_text:
            panel_width = min(_get_panel_width(height), round(MAX_PANEL_WIDTH_FRACTION * width))
        canvas = self._canvas = Canvas.create_blank(width - panel_width, height)
        canvas.shows_text = self._shows_text
        canvas.animation_seconds = self._get_animation_seconds()
        header_height = self._get_header_height(width, height) if self._shows_text else 0
        canvas.paste_frame(self._result.image, self._mirror, header_height)
        self._overlay.draw(canvas, self._result, self._draw_callback)
        if time.perf_counter() < self._notice_deadline:
            x, y = canvas.width / 2, canvas.height / 4
            canvas.draw_label(self._notice, x, y, font_size=FONT_SIZE_UNITS, anchor=(0.5, 0))
        if not panel_width:
            return canvas.image
        return np.concatenate([canvas.image, self._panel.render(panel_width, height)], axis=1)

    def _get_animation_seconds(self) -> float:
        """Not the frame's timestamp: fast playback would flash at an unsafe rate."""
        return time.perf_counter()

    def _get_header_height(self, width: int, height: int) -> int:
        if self._draw_callback is None:
            return 0
        return min(round(BANNER_HEIGHT_UNITS * compute_unit(width, height)), height // 4)

    def _render_footer(self, width: int, height: int) -> list[np.ndarray]:
        keys = tuple(self._get_key_help().items())
        return [render_key_help(keys, width, get_footer_unit(width, height))]

    def _compute_preferred_size(self) -> Size:
        """Return the window size that shows the frame at its own scale, within the limits."""
        frame_height, frame_width = self._result.image.shape[:2]
        max_width, max_height = MAX_INITIAL_VIEW_PIXELS
        scale = max(1, MIN_INITIAL_SIDE_PIXELS / max(frame_width, frame_height))
        max_height -= self._get_header_height(max_width, max_height)
        scale = min(scale, max_width / frame_width, max_height / frame_height)
        # An upright phone video is narrower than the footer.
        width = max(MIN_INITIAL_SIDE_PIXELS, round(scale * frame_width))
        height = max(1, round(scale * frame_height))
        if not self._shows_text:
            return width, height
        height += self._get_header_height(width, height + BANNER_HEIGHT_UNITS)
        if self._shows_panel:
            width = min(max_width, width + _get_panel_width(height))
        unit = get_footer_unit(width, height)
        height += len(render_key_help(tuple(self._get_key_help().items()), width, unit))
        return width, height + self.has_seek_bar * round(SEEK_BAR_HEIGHT_UNITS * unit)

    def _save_snapshot(self) -> None:
        """Save the view at the window's resolution, or at the frame's if that is higher."""
        if self._view is None or self._canvas is None:
            return
        window_canvas, area = self._canvas, self._canvas.frame_area
        scale = max(1, self._result.image.shape[1] / (area.right - area.left))
        self._notice_deadline = 0.0
        image = self._render_view(*(round(scale * side) for side in self._view.shape[1::-1]))
        self._canvas = window_canvas
        paths = (Path(f"snapshot-{number}.png") for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        try:
            write_image(path, image, overwrite=False)
            self._show_notice(f"saved {path}")
        except InputError as error:  # A failed snapshot does not end the run.
            self._show_notice(str(error))
        logger.info(self._notice)


def get_footer_unit(width: int, height: int) -> float:
    """Return the footer's pixels per unit: 1 up to a laptop's screen, and more beyond."""
    return max(1.0, round(min(width / 1400, height / 900), 1))


def _get_panel_width(height: int) -> int:
    return round(PANEL_WIDTH_UNITS * height / PANEL_HEIGHT_UNITS)

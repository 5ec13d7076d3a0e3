"""The rows under the frame: the seek bar and the key help."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from realtime.attention.timeline import StateInterval
from realtime.drawing.canvas import MARGIN_UNITS, Canvas, Rectangle
from realtime.drawing.colors import GRAY, SLATE, STATE_COLORS, WHITE
from realtime.drawing.text_format import format_time

SEEK_BAR_HEIGHT_UNITS = 28
KEY_ROW_HEIGHT_UNITS = 22
READOUT_WIDTH_UNITS = 190
"""To the right of the seek bar, for the time and the speed."""
_TRACKED_COLOR = (140, 128, 120)


class PlaybackStatus(NamedTuple):
    timestamp: float
    duration: float
    """0 if the source can't seek."""
    tracked_range: tuple[float, float]
    """The first and last timestamp that have a result."""
    alarms: Sequence[StateInterval]
    mode: str
    """The speed, or what the player is doing instead of playing."""


def get_seek_bar_span(width: int, unit: float) -> tuple[float, float]:
    """Return the x coordinates of the start and the end of the recording."""
    left = MARGIN_UNITS * unit
    return left, max(left + 1, width - READOUT_WIDTH_UNITS * unit)


def render_seek_bar(status: PlaybackStatus, width: int, unit: float) -> np.ndarray:
    canvas = Canvas.create_blank(width, round(SEEK_BAR_HEIGHT_UNITS * unit), unit)
    left, right = get_seek_bar_span(width, unit)
    middle = canvas.height / 2

    def to_x(seconds: float) -> float:
        return left + (right - left) * min(1, seconds / status.duration)

    def to_area(start: float, end: float, half_height_units: float) -> Rectangle:
        half_height = half_height_units * unit
        # The minimum width keeps a one-second alarm visible in an hour's recording.
        end_x = max(to_x(end), to_x(start) + 2 * unit)
        return Rectangle(to_x(start), middle - half_height, end_x, middle + half_height)

    readout = format_time(status.timestamp)
    if status.duration:
        readout += f" / {format_time(status.duration)}"
        canvas.fill_rectangle(to_area(0, status.duration, 2), SLATE)
        canvas.fill_rectangle(to_area(*status.tracked_range, 2), _TRACKED_COLOR)
        for alarm in status.alarms:
            canvas.fill_rectangle(to_area(alarm.start, alarm.end, 7), STATE_COLORS[alarm.state])
        canvas.draw_dots(np.array([[to_x(status.timestamp), middle - 0.5]]), WHITE, 11 * unit)
    text_left = right + 1.5 * MARGIN_UNITS * unit
    canvas.draw_text(f"{readout}   {status.mode}", text_left, middle, anchor=(0, 0.5))
    return canvas.image


@lru_cache(maxsize=4)
def render_key_help(keys: tuple[tuple[str, str], ...], width: int, unit: float) -> np.ndarray:
    """Return as many rows as the (key, description) pairs need at `width`."""
    row_height, margin = round(KEY_ROW_HEIGHT_UNITS * unit), MARGIN_UNITS * unit
    rows, x = [Canvas.create_blank(width, row_height, unit)], margin
    for key, description in keys:
        entry_width = rows[-1].measure_text(key + description) + 2 * margin
        if x > margin and x + entry_width > width:
            rows.append(Canvas.create_blank(width, row_height, unit))
            x = margin
        x = rows[-1].draw_label(key, x, 0, WHITE, SLATE).right
        x = rows[-1].draw_text(description, x + margin / 2, 0, GRAY).right + margin
    return np.concatenate([row.image for row in rows])

"""A side panel for one face: traces of its angles, and a bar for each blendshape."""

import math
import re
from collections import deque
from functools import lru_cache

import numpy as np

from realtime.drawing.canvas import MARGIN_UNITS, Canvas, Rectangle
from realtime.drawing.colors import CYAN, GRAY, GREEN, PINK, SLATE, WHITE, Color
from realtime.results import Face

PANEL_WIDTH_UNITS = 290
PANEL_HEIGHT_UNITS = 480
TRACE_SECONDS = 5.0
TRACE_RANGE_DEGREES = 45
"""Traces are clipped to this angle on each side of zero."""
_TRACE_HEIGHT_UNITS = 46
_TRACE_LABEL_WIDTH_UNITS = 62
_MAX_BAR_ROW_UNITS = 20
_BAR_COLUMN_COUNT = 2
_BAR_FONT_SIZE_UNITS = 10
_ANGLE_NAMES = ("yaw", "pitch", "roll")


class SignalPanel:
    def __init__(self) -> None:
        self._face: Face | None = None
        self._samples: deque[tuple[float, ...]] = deque()
        """Timestamp, the three head angles and the two gaze angles; NaN where unknown."""

    def add(self, timestamp: float, faces: list[Face]) -> None:
        """Record the face with the lowest id. Each `timestamp` must exceed the previous one."""
        face = min(faces, key=lambda face: face.id, default=None)
        if face and self._face and face.id != self._face.id:
            self._samples.clear()
        self._face = face
        while self._samples and self._samples[0][0] < timestamp - TRACE_SECONDS:
            self._samples.popleft()
        angles: tuple[float | None, ...] = (None,) * 5
        if face:
            angles = face.yaw, face.pitch, face.roll, face.gaze_yaw, face.gaze_pitch
        self._samples.append((timestamp, *(math.nan if x is None else x for x in angles)))

    def render(self, width: int, height: int) -> np.ndarray:
        unit = min(width / PANEL_WIDTH_UNITS, height / PANEL_HEIGHT_UNITS)
        canvas, margin = Canvas.create_blank(width, height, unit), MARGIN_UNITS * unit
        left, right, top = margin, width - margin, margin / 2
        samples = np.reshape(self._samples, (-1, 6))
        title = f"face #{self._face.id}" if self._face else "no face"
        canvas.draw_text(f"last {TRACE_SECONDS:g} s", right, top, GRAY, anchor=(1, 0))
        top = canvas.draw_text(title, left, top).bottom
        for index, name in enumerate(_ANGLE_NAMES):
            area = Rectangle(left, top, right, top + _TRACE_HEIGHT_UNITS * unit)
            traces = {name: (samples[:, 1 + index], GREEN)}
            if name != "roll":
                traces["gaze"] = (samples[:, 4 + index], CYAN)
            _draw_traces(canvas, area, samples[:, 0], traces)
            top = area.bottom + margin / 2
        if self._face:
            area = Rectangle(left, top, right, height - margin / 2)
            _draw_bars(canvas, area, get_bar_values(self._face))
        return canvas.image


def get_bar_values(face: Face) -> dict[str, list[float]]:
    """Return each bar's label and its value, or the subject's left and right values."""
    bars: dict[str, list[float]] = {}
    if face.eye_openness is not None and face.eyes_closed is not None:
        bars["eyes open"] = list(face.eye_openness)
    if face.mouth_openness is not None:
        bars["mouth open"] = [face.mouth_openness]
    for name, value in sorted((face.blendshapes or {}).items()):
        bars.setdefault(_format_bar_label(name), []).append(value)
    return bars


@lru_cache(maxsize=256)
def _format_bar_label(blendshape_name: str) -> str:
    stem = re.sub("(Left|Right)$", "", blendshape_name)
    label = re.sub("([A-Z])", r" \1", stem).lower()
    return label if " " in label else f"{label} sideways"


def _draw_traces(
    canvas: Canvas,
    area: Rectangle,
    timestamps: np.ndarray,
    traces: dict[str, tuple[np.ndarray, Color]],
) -> None:
    text_left, text_top = area.left, area.top
    area = area._replace(left=area.left + _TRACE_LABEL_WIDTH_UNITS * canvas.unit)
    canvas.fill_rectangle(area, SLATE, 0.35, 4)
    middle, half_height = (area.top + area.bottom) / 2, 0.47 * (area.bottom - area.top)
    canvas.fill_rectangle(area._replace(top=middle, bottom=middle + 1), SLATE)
    x = area.right - (area.right - area.left) * (timestamps[-1:] - timestamps) / TRACE_SECONDS
    for name, (degrees, color) in traces.items():
        y = middle - half_height * (degrees / TRACE_RANGE_DEGREES).clip(-1, 1)
        canvas.draw_polyline(np.column_stack([x, y]), color, 1.4 * canvas.unit)
        if np.isfinite(degrees).any():
            text = name if math.isnan(degrees[-1]) else f"{name} {degrees[-1]:+z.0f}°"
            text_top = canvas.draw_text(text, text_left, text_top, color).bottom


def _draw_bars(canvas: Canvas, area: Rectangle, bars: dict[str, list[float]]) -> None:
    """A pair of values shares a row: the left one above the right one."""
    row_count = max(1, math.ceil(len(bars) / _BAR_COLUMN_COUNT))
    row_height = min((area.bottom - area.top) / row_count, _MAX_BAR_ROW_UNITS * canvas.unit)
    spacing = MARGIN_UNITS * canvas.unit
    column_width = (area.right - area.left + spacing) / _BAR_COLUMN_COUNT
    for index, (label, values) in enumerate(bars.items()):
        column, row = divmod(index, row_count)
        left, middle = area.left + column * column_width, area.top + (row + 0.5) * row_height
        color = WHITE if max(values) > 0.3 else GRAY
        canvas.draw_text(label, left, middle, color, _BAR_FONT_SIZE_UNITS, (0, 0.5))
        bar_left, bar_right = left + 0.66 * column_width, left + column_width - spacing
        bar_height = max(2, round(0.6 * row_height / len(values)))
        top = round(middle - bar_height * len(values) / 2)
        for value in values:
            bar = Rectangle(bar_left, top, bar_right, top + bar_height - 1)
            canvas.fill_rectangle(bar, SLATE)
            length = min(1.0, value) * (bar_right - bar_left)
            canvas.fill_rectangle(bar._replace(right=bar_left + length), PINK)
            top += bar_height

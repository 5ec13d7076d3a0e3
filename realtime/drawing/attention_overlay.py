"""The driver's state: a banner, the timers, a mark on the driver and, in an alarm, a border."""

from collections.abc import Sequence

import numpy as np

from realtime.attention.states import Attention, MonitorStatus, State, Timer
from realtime.drawing.canvas import (
    BACKGROUND_OPACITY,
    CORNER_RADIUS_UNITS,
    FONT_SIZE_UNITS,
    MARGIN_UNITS,
    SMALL_FONT_SIZE_UNITS,
    Canvas,
    Rectangle,
)
from realtime.drawing.colors import AMBER, DARK, GRAY, GREEN, RED, SLATE, STATE_COLORS, WHITE, Color
from realtime.results import Face, Result

FLASHES_PER_SECOND = 2
"""Below 3, the limit for people with photosensitive epilepsy."""
BANNER_HEIGHT_UNITS = 46
BORDER_WIDTH_UNITS = 5
TIMER_PANEL_WIDTH_UNITS = 150
PERMANENT_TIMER_COUNT = 2
"""The first timers, for the eyes and the road, are shown even at zero."""
_TITLE_FONT_SIZE_UNITS = 19
_TIMER_BAR_HEIGHT_UNITS = 3
_BRACKET_LENGTH_FRACTION = 0.16
_BRACKET_SEGMENTS = np.array([(corner, corner + 4 * arm) for corner in range(4) for arm in (1, 2)])


def draw_attention(
    canvas: Canvas,
    result: Result,
    status: MonitorStatus,
    driver_region: Sequence[float] | None = None,
) -> None:
    """A `DrawCallback` once `status` and `driver_region`, in fractions of the frame, are bound."""
    state = status.attention.state
    color = STATE_COLORS[state]
    is_lit = state.is_alarm and canvas.animation_seconds * FLASHES_PER_SECOND % 1 < 0.5
    if is_lit:
        _draw_border(canvas, color)
    if driver_region:
        _draw_driver_region(canvas, result, driver_region)
    has_banner = canvas.shows_text and (state.is_alarm or canvas.header_height > 0)
    if has_banner:
        _draw_banner(canvas, _reserve_banner_area(canvas, result.faces), status.attention, is_lit)
    for face in result.faces:
        if face.id == status.driver_id:
            _mark_driver(canvas, face, color)
    if canvas.shows_text:
        _draw_timer_panel(canvas, status, shows_state=not has_banner)


def format_state(state: State) -> str:
    return state.replace("_", " ")


def format_timer_reading(timer: Timer) -> str:
    value = f"{timer.value:.1f}" if timer.unit else f"{timer.value:g}"
    return f"{value} of {timer.limit:g} {timer.unit}".strip()


def _reserve_banner_area(canvas: Canvas, faces: Sequence[Face]) -> Rectangle:
    """Return the header if there is one, or else the top or bottom strip with fewer landmarks."""
    if canvas.header_height:
        return Rectangle(0, 0, canvas.width, canvas.header_height)
    height = round(BANNER_HEIGHT_UNITS * canvas.unit)
    rows = [canvas.to_canvas_points(face.landmarks)[:, 1] for face in faces]
    top_count = sum((face_rows < height).sum() for face_rows in rows)
    bottom_count = sum((face_rows >= canvas.height - height).sum() for face_rows in rows)
    if top_count <= bottom_count:
        canvas.text_area = canvas.text_area._replace(top=height)
        return Rectangle(0, 0, canvas.width, height)
    canvas.text_area = canvas.text_area._replace(bottom=canvas.height - height)
    return Rectangle(0, canvas.height - height, canvas.width, canvas.height)


def _draw_banner(canvas: Canvas, area: Rectangle, attention: Attention, is_lit: bool) -> None:
    color = STATE_COLORS[attention.state]
    canvas.fill_rectangle(area, color if is_lit else DARK)
    title = format_state(attention.state)
    lines = (
        (title.upper() if attention.state.is_alarm else title, _TITLE_FONT_SIZE_UNITS, color, 0.34),
        (attention.cause, SMALL_FONT_SIZE_UNITS + 1, WHITE, 0.75),
    )
    for text, max_font_size, text_color, height_fraction in lines:
        font_size = max_font_size
        while font_size > 5 and canvas.measure_text(text, font_size) > 0.97 * canvas.width:
            font_size -= 1
        y = area.top + height_fraction * (area.bottom - area.top)
        text_color = DARK if is_lit else text_color
        canvas.draw_text(text, canvas.width / 2, y, text_color, font_size, (0.5, 0.5))


def _draw_border(canvas: Canvas, color: Color) -> None:
    width = BORDER_WIDTH_UNITS * canvas.unit
    outer = Rectangle(0, 0, canvas.width, canvas.height)
    canvas.fill_rectangle(outer._replace(right=width), color)
    canvas.fill_rectangle(outer._replace(bottom=width), color)
    canvas.fill_rectangle(outer._replace(left=canvas.width - width), color)
    canvas.fill_rectangle(outer._replace(top=canvas.height - width), color)


def _draw_driver_region(canvas: Canvas, result: Result, region: Sequence[float]) -> None:
    left, top, right, bottom = region
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])
    points = canvas.to_canvas_points(corners * result.image.shape[1::-1] - 0.5)
    canvas.draw_polyline(points, WHITE, canvas.unit, 0.4)


def _mark_driver(canvas: Canvas, face: Face, color: Color) -> None:
    """Draw corner brackets around the head, with a label above."""
    bounds = Rectangle.from_points(canvas.to_canvas_points(face.landmarks))
    size = min(bounds.size, max(canvas.width, canvas.height))
    left, top, right, bottom = np.add(bounds, size * np.array([-0.12, -0.3, 0.12, 0.05])).tolist()
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    inward = _BRACKET_LENGTH_FRACTION * size * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    points = np.concatenate([corners, corners + inward * (1, 0), corners + inward * (0, 1)])
    canvas.draw_segments(points, _BRACKET_SEGMENTS, color, 2.2 * canvas.unit)
    if canvas.shows_text:
        canvas.draw_label("driver", (left + right) / 2, top, DARK, color, anchor=(0.5, 0.7))


def _draw_timer_panel(canvas: Canvas, status: MonitorStatus, shows_state: bool) -> None:
    timers = [
        timer
        for index, timer in enumerate(status.timers)
        if index < PERMANENT_TIMER_COUNT or timer.value
    ]
    yaw, pitch = status.neutral
    neutral = f"neutral: yaw {yaw:+z.0f}°  pitch {pitch:+z.0f}°"
    margin, padding = MARGIN_UNITS * canvas.unit, round(6 * canvas.unit)
    # Measured at the limit, so that the width doesn't change with every digit.
    full_readings = (format_timer_reading(timer._replace(value=timer.limit)) for timer in timers)
    rows = [f"{timer.name}   {text}" for timer, text in zip(timers, full_readings, strict=True)]
    width = max(TIMER_PANEL_WIDTH_UNITS * canvas.unit, *map(canvas.measure_text, [neutral, *rows]))
    right, top = canvas.width - margin, canvas.text_area.top + margin
    if shows_state:
        state = status.attention.state
        text, color = format_state(state), STATE_COLORS[state]
        top = canvas.draw_label(text, right, top, DARK, color, FONT_SIZE_UNITS, (1, 0)).bottom
        top += 2 * canvas.unit
    bar_height = round(_TIMER_BAR_HEIGHT_UNITS * canvas.unit)
    row_height = canvas.get_line_height() + 2 * bar_height
    bottom = top + padding + len(timers) * row_height + canvas.get_line_height()
    panel = Rectangle(right - width - 2 * padding, top, right, bottom)
    canvas.fill_rectangle(panel, DARK, BACKGROUND_OPACITY, CORNER_RADIUS_UNITS)
    left, right, top = panel.left + padding, right - padding, top + padding / 2
    for timer in timers:
        bar_top = canvas.draw_text(timer.name, left, top).bottom
        canvas.draw_text(format_timer_reading(timer), right, top, anchor=(1, 0))
        bar = Rectangle(left, bar_top, right, bar_top + bar_height)
        fraction = min(1, timer.value / timer.limit)
        color = RED if fraction == 1 else AMBER if fraction > 0.5 else GREEN
        canvas.fill_rectangle(bar, SLATE)
        canvas.fill_rectangle(bar._replace(right=left + fraction * (right - left)), color)
        top += row_height
    canvas.draw_text(neutral, left, top, GRAY)

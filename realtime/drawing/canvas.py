"""A drawing surface that shows a frame scaled and, optionally, mirrored.

Coordinates are pixels of the canvas. Font sizes, margins and line widths are in units, which
grow with the canvas so that the overlay looks alike at every resolution.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from realtime.drawing.colors import DARK, WHITE, Color
from realtime.drawing.masks import get_line_height, render_rectangle_mask, render_text_mask
from realtime.kernels.rasterization import blend_mask, draw_segments
from realtime.results import Result

FONT_SIZE_UNITS = 14
SMALL_FONT_SIZE_UNITS = 11
MARGIN_UNITS = 10
CORNER_RADIUS_UNITS = 5
BACKGROUND_OPACITY = 0.72
"""Of the dark backgrounds behind text. Those in other colors are opaque."""


class Rectangle(NamedTuple):
    """`right` and `bottom` are exclusive."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def from_points(cls, points: np.ndarray) -> "Rectangle":
        x, y = points.T.tolist()
        return cls(min(x), min(y), max(x), max(y))

    @property
    def size(self) -> float:
        return max(self.right - self.left, self.bottom - self.top)


def compute_unit(width: int, height: int) -> float:
    """Return the pixels per unit: 1 at 640×480, growing a little slower than the image."""
    return max(0.8, (width * height / (640 * 480)) ** 0.4)


class Canvas:
    """Draws in place on `image`, a C-contiguous uint8 array whose first channels are BGR."""

    def __init__(self, image: np.ndarray, unit: float | None = None) -> None:
        self.image = image
        self.height, self.width = image.shape[:2]
        self.unit = unit or compute_unit(self.width, self.height)
        self.frame_area = Rectangle(0, 0, self.width, self.height)
        """Where the frame is shown."""
        self.text_area = self.frame_area
        """Labels are kept inside it. A banner removes its own rows from it."""
        self.header_height = 0
        """The number of rows above the frame that are reserved for a banner."""
        self.is_mirrored = False
        self.shows_text = True
        self.animation_seconds = 0.0
        """The clock that flashing follows."""
        self._scale = np.ones(2)
        self._offset = np.zeros(2)

    @classmethod
    def create_blank(cls, width: int, height: int, unit: float | None = None) -> "Canvas":
        image = np.empty((height, width, 3), np.uint8)
        image[:1] = DARK
        image[1:] = image[:1]  # Copying rows is much faster than broadcasting one pixel.
        return cls(image, unit)

    def paste_frame(self, frame: np.ndarray, mirror: bool = False, header_height: int = 0) -> None:
        """Center the BGR `frame` below `header_height` rows, as large as fits."""
        frame_size = np.array(frame.shape[1::-1])
        available_size = np.array([self.width, max(1, self.height - header_height)])
        size = np.rint(frame_size * (available_size / frame_size).min()).clip(1).astype(int)
        left, top = ((available_size - size) // 2 + (0, header_height)).tolist()
        scaled_frame = resize_image(frame, *size.tolist())
        self.paste_image(cv2.flip(scaled_frame, 1) if mirror else scaled_frame, left, top)
        self.frame_area = Rectangle(left, top, left + int(size[0]), top + int(size[1]))
        self.text_area = Rectangle(0, header_height, self.width, self.height)
        self.header_height, self.is_mirrored = header_height, mirror
        self._scale = size / frame_size * (-1 if mirror else 1, 1)
        corner = np.array([self.frame_area.right if mirror else left, top])
        self._offset = corner + self._scale / 2 - 0.5

    def to_canvas_points(self, frame_points: np.ndarray) -> np.ndarray:
        """Convert (..., 2) pixels of the frame to pixels of the canvas."""
        return frame_points * self._scale + self._offset

    def to_frame_points(self, canvas_points: np.ndarray) -> np.ndarray:
        return (canvas_points - self._offset) / self._scale

    def draw_segments(
        self,
        points: np.ndarray,
        segments: np.ndarray,
        color: Color,
        width: float | np.ndarray,
        opacity: float | np.ndarray = 1.0,
        feather: float = 1.0,
    ) -> None:
        """Join the (n, 2) `points` that each row of `segments` indexes.

        `width` (pixels) and `opacity` are scalars or one value per point. Edges fade over
        `feather` pixels.
        """
        vertices = np.empty((len(points), 4))
        vertices[:, :2], vertices[:, 2], vertices[:, 3] = points, width / 2, opacity
        draw_segments(self.image, vertices, segments, color, float(feather))

    def draw_polyline(
        self, points: np.ndarray, color: Color, width: float, opacity: float = 1.0
    ) -> None:
        """Join consecutive `points`. A NaN point leaves a gap."""
        segments = np.arange(len(points) - 1)[:, None] + (0, 1)
        self.draw_segments(points, segments, color, width, opacity)

    def draw_dots(
        self, points: np.ndarray, color: Color, diameter: float, opacity: float | np.ndarray = 1.0
    ) -> None:
        segments = np.arange(len(points)).repeat(2).reshape(-1, 2)
        self.draw_segments(points, segments, color, diameter, opacity)

    def fill_rectangle(
        self, area: Rectangle, color: Color, opacity: float = 1.0, corner_radius: float = 0
    ) -> None:
        """`corner_radius` is in units."""
        left, top, right, bottom = map(round, area)
        if right <= left or bottom <= top:
            return
        if opacity == 1 and not corner_radius:
            cv2.rectangle(self.image, (left, top), (right - 1, bottom - 1), color, cv2.FILLED)
            return
        mask = render_rectangle_mask(right - left, bottom - top, round(corner_radius * self.unit))
        blend_mask(self.image, mask, left, top, color, float(opacity))

    def paste_image(self, image: np.ndarray, left: int, top: int) -> None:
        """Copy the BGR `image` to (`left`, `top`), clipped to the canvas."""
        image = image[max(0, -top) :, max(0, -left) :]
        target = self.image[max(0, top) :, max(0, left) :][: len(image), : image.shape[1]]
        target[:] = image[: len(target), : target.shape[1]]

    def draw_text(
        self,
        text: str,
        x: float,
        y: float,
        color: Color = WHITE,
        font_size: float = SMALL_FONT_SIZE_UNITS,
        anchor: tuple[float, float] = (0, 0),
    ) -> Rectangle:
        """Draw one line of text, and return its bounds.

        `anchor` is the point of the bounds at (`x`, `y`): (0, 0) top left, (1, 1) bottom right.
        """
        mask = render_text_mask(text, self._to_font_pixels(font_size))
        height, width = mask.shape
        left, top = round(x - anchor[0] * width), round(y - anchor[1] * height)
        blend_mask(self.image, mask, left, top, color, 1.0)
        return Rectangle(left, top, left + width, top + height)

    def draw_label(
        self,
        text: str,
        x: float,
        y: float,
        color: Color = WHITE,
        background: Color = DARK,
        font_size: float = SMALL_FONT_SIZE_UNITS,
        anchor: tuple[float, float] = (0, 0),
    ) -> Rectangle:
        """Draw `text` on a rounded background inside `text_area`, and return its bounds."""
        height = self.get_line_height(font_size)
        width = self.measure_text(text, font_size) + round(0.7 * height)
        area = self.text_area
        left = round(max(area.left, min(x - anchor[0] * width, area.right - width)))
        top = round(max(area.top, min(y - anchor[1] * height, area.bottom - height)))
        bounds = Rectangle(left, top, left + width, top + height)
        opacity = BACKGROUND_OPACITY if background == DARK else 1.0
        self.fill_rectangle(bounds, background, opacity, CORNER_RADIUS_UNITS)
        self.draw_text(text, left + width / 2, top, color, font_size, (0.5, 0))
        return bounds

    def measure_text(self, text: str, font_size: float = SMALL_FONT_SIZE_UNITS) -> int:
        """Return the width of `text` in pixels."""
        return render_text_mask(text, self._to_font_pixels(font_size)).shape[1]

    def get_line_height(self, font_size: float = SMALL_FONT_SIZE_UNITS) -> int:
        return get_line_height(self._to_font_pixels(font_size))

    def _to_font_pixels(self, font_size: float) -> int:
        return max(1, round(font_size * self.unit))


DrawCallback = Callable[[Canvas, Result], None]
"""Draws a command's own additions over the faces of a result."""


def resize_image(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize without aliasing. An image that has that size already is returned as it is."""
    if image.shape[:2] == (height, width):
        return image
    # Area averaging is several times slower, and only needed when pixels would be skipped.
    interpolation = cv2.INTER_AREA if image.shape[1] > 2 * width else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=interpolation)

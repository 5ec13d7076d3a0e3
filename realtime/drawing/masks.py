"""Cached uint8 coverage masks of text and rounded rectangles. Sizes are in pixels."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

LINE_HEIGHT = 1.6
"""The height of a text mask, in font sizes."""
_BASELINE = 1.15
_GLYPH_OVERSAMPLING = 3
"""Glyphs are rendered larger and reduced, which avoids the uneven spacing of hinted advances."""


def get_line_height(font_size: int) -> int:
    return round(LINE_HEIGHT * font_size)


@lru_cache(maxsize=512)
def render_text_mask(text: str, font_size: int) -> np.ndarray:
    # FreeType would take longer for one changing label than the whole overlay takes.
    return np.concatenate([_render_glyph(character, font_size) for character in text or " "], 1)


@lru_cache(maxsize=256)
def render_rectangle_mask(width: int, height: int, corner_radius: int) -> np.ndarray:
    mask = np.full((height, width), 255, np.uint8)
    if radius := min(corner_radius, width // 2, height // 2):
        corner = _render_corner(radius)
        mask[-radius:, -radius:] = corner
        mask[-radius:, :radius] = corner[:, ::-1]
        mask[:radius] = mask[: -radius - 1 : -1]
    return mask


@lru_cache(maxsize=32)
def _render_corner(radius: int) -> np.ndarray:
    offsets = np.arange(radius) + 0.5
    coverage = radius + 0.5 - np.hypot(offsets, offsets[:, None])
    return (255 * coverage.clip(0, 1)).astype(np.uint8)


@lru_cache(maxsize=2048)
def _render_glyph(character: str, font_size: int) -> np.ndarray:
    factor = _GLYPH_OVERSAMPLING
    font = _load_font(factor * font_size)
    # The font's own space is too narrow to separate words at small sizes.
    advance = 0.3 * factor * font_size if character == " " else font.getlength(character)
    width = max(1, round(advance / factor + 0.2))
    tile = Image.new("L", (factor * width, factor * get_line_height(font_size)))
    origin = (factor * width - advance) / 2, factor * round(_BASELINE * font_size)
    ImageDraw.Draw(tile).text(origin, character, 255, font, anchor="ls")
    # The gamma keeps thin stems legible.
    return (255 * (np.array(tile.reduce(factor)) / 255) ** 0.7).astype(np.uint8)


@lru_cache(maxsize=16)
def _load_font(font_size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(font_size)

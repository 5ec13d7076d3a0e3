"""Antialiased, translucent drawing into a (height, width, channels) uint8 image.

OpenCV's lines have integer widths and no opacity, so they can neither taper nor fade.
"""

import math

import numpy as np

from realtime.kernels.jit import internal_kernel, kernel, leaf_kernel


@internal_kernel
def _blend_pixel(image: np.ndarray, x: int, y: int, color: tuple, alpha: int) -> None:
    """Mix the 3-tuple `color` into one pixel. `alpha` is between 0 and 255."""
    row, column = np.uint64(y), np.uint64(x)  # Unsigned indices need no wraparound check.
    for channel in range(3):
        mixed = alpha * color[channel] + (255 - alpha) * image[row, column, channel]
        image[row, column, channel] = (mixed * 257 + 32896) >> 16  # Rounded division by 255.


@leaf_kernel
def blend_mask(
    image: np.ndarray, mask: np.ndarray, left: int, top: int, color: tuple, opacity: float
) -> None:
    """Blend `color` through the 2-D uint8 `mask` at (`left`, `top`), clipped to `image`."""
    gain = int(256 * opacity)
    for y in range(max(0, top), min(image.shape[0], top + mask.shape[0])):
        for x in range(max(0, left), min(image.shape[1], left + mask.shape[1])):
            coverage = mask[np.uint64(y - top), np.uint64(x - left)]
            if coverage > 0:
                _blend_pixel(image, x, y, color, (coverage * gain) >> 8)


@internal_kernel
def _clip_range(low: float, high: float, size: int) -> tuple[int, int]:
    """Return the start and stop of the integers in [`low`, `high`] that index `size` items."""
    if not low <= high:  # Also true for NaN.
        return 0, 0
    return math.ceil(min(max(low, 0.0), size)), math.floor(min(max(high, -1.0), size - 1)) + 1


@kernel
def draw_segments(
    image: np.ndarray, vertices: np.ndarray, segments: np.ndarray, color: tuple, feather: float
) -> None:
    """Blend the union of round-capped line segments into `image`.

    `vertices` is (n, 4): x, y and radius in pixels, and opacity from 0 to 1. Radius and opacity
    are interpolated along each row of `segments`, an (m, 2) array of vertex indices. A segment
    from a vertex to itself is a disk. Edges fade over `feather` pixels; 1 is antialiasing.
    """
    height, width = image.shape[:2]
    min_x, min_y, max_x, max_y = math.inf, math.inf, -math.inf, -math.inf
    for index in range(len(vertices)):
        x, y, extent = vertices[index, 0], vertices[index, 1], vertices[index, 2] + feather
        if math.isfinite(x + y + extent):
            min_x, max_x = min(min_x, x - extent), max(max_x, x + extent)
            min_y, max_y = min(min_y, y - extent), max(max_y, y + extent)
    left, right = _clip_range(min_x, max_x, width)
    top, bottom = _clip_range(min_y, max_y, height)
    # The alpha already blended into each pixel, so that overlaps are not darker.
    blended = np.zeros((max(0, bottom - top), max(0, right - left)), np.uint8)
    for index in range(len(segments)):
        start, end = vertices[segments[index, 0]], vertices[segments[index, 1]]
        x0, y0, radius, opacity = start[0], start[1], start[2], start[3]
        dx, dy = end[0] - x0, end[1] - y0
        radius_change, opacity_change = end[2] - radius, end[3] - opacity
        extent = max(radius, end[2]) + feather / 2
        squared_length = dx * dx + dy * dy
        if not math.isfinite(squared_length + radius_change + opacity_change):
            continue
        inverse_length = 1 / max(squared_length, 1e-9)
        is_sloped = abs(dy) > 1e-3
        half_span = extent * math.sqrt(squared_length) / abs(dy) if is_sloped else math.inf
        slope = dx / dy if is_sloped else 0.0
        first_row, row_stop = _clip_range(
            y0 + min(dy, 0) - extent, y0 + max(dy, 0) + extent, height
        )
        for row in range(max(first_row, top), min(row_stop, bottom)):
            crossing = (row - y0) * slope
            first_column, column_stop = _clip_range(
                x0 + max(min(dx, 0) - extent, crossing - half_span),
                x0 + min(max(dx, 0) + extent, crossing + half_span),
                width,
            )
            for column in range(max(first_column, left), min(column_stop, right)):
                px, py = column - x0, row - y0
                t = min(max((px * dx + py * dy) * inverse_length, 0.0), 1.0)
                distance = math.sqrt((px - t * dx) ** 2 + (py - t * dy) ** 2)
                coverage = min((radius + t * radius_change - distance) / feather + 0.5, 1.0)
                alpha = int(255 * coverage * min(max(opacity + t * opacity_change, 0.0), 1.0) + 0.5)
                position = np.uint64(row - top), np.uint64(column - left)
                previous = int(blended[position])
                if alpha > previous:
                    blended[position] = alpha
                    if previous:
                        alpha = int(255 * (alpha - previous) / (255 - previous) + 0.5)
                    _blend_pixel(image, column, row, color, alpha)

"""Random fields and fabric patterns, cut from tables that are computed once per process."""

from functools import cache

import cv2
import numpy as np

_TABLE_SIDE_PIXELS = 512


@cache
def _build_noise_table(sigma: float) -> np.ndarray:
    table: np.ndarray = np.random.default_rng(0).standard_normal(
        (_TABLE_SIDE_PIXELS,) * 2, np.float32
    )
    if sigma:
        table = cv2.GaussianBlur(table, (0, 0), sigma)
    return (table - table.mean()) / table.std()


def sample_noise(rng: np.random.Generator, size: tuple[int, ...], sigma: float = 0) -> np.ndarray:
    """Return float32 Gaussian noise of unit variance and `size` (height, width). Do not modify it.

    `sigma` is the correlation length in pixels, 0 for white noise. Each value caches one table.
    """
    table = _build_noise_table(sigma)
    if max(size) > _TABLE_SIDE_PIXELS:
        table = np.tile(table, [side // _TABLE_SIDE_PIXELS + 1 for side in size])
    top, left = (int(rng.random() * (table.shape[axis] - size[axis] + 1)) for axis in (0, 1))
    return table[top : top + size[0], left : left + size[1]]


def sample_smooth_field(
    rng: np.random.Generator, size: tuple[int, ...], knot_count: int = 5
) -> np.ndarray:
    """Interpolate a `knot_count` x `knot_count` grid of normal values to `size` (height, width)."""
    values = rng.standard_normal((knot_count, knot_count), np.float32)
    return cv2.resize(cv2.resize(values, (24, 24), interpolation=cv2.INTER_CUBIC), size[::-1])


def sample_pattern(rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
    """Return stripes, checks, dots or irregular blotches between 0 and 1, as float32."""
    kind = rng.random()
    if kind < 0.5:
        noise = sample_noise(rng, size, (1.0, 2.0, 4.0)[rng.integers(3)])
        return np.clip((noise - rng.uniform(-0.2, 1.2)) * rng.uniform(1, 6), 0, 1)
    frequency, angle = rng.uniform(25, 110) / max(size), rng.uniform(0, np.pi)
    cosine, sine = float(frequency * np.cos(angle)), float(frequency * np.sin(angle))
    x, y = np.arange(size[1], dtype=np.float32), np.arange(size[0], dtype=np.float32)[:, None]
    first, second = np.sin(cosine * x + sine * y), np.sin(cosine * y - sine * x)
    if kind < 0.65:
        return np.clip(3 * first, 0, 1)
    if kind < 0.82:
        return (np.clip(3 * first, 0, 1) + np.clip(3 * second, 0, 1)) / 2
    return np.clip(3 * (first + second - 1.1), 0, 1)


def quantize_image(values: np.ndarray) -> np.ndarray:
    """Round float gray levels to uint8, saturating at 0 and 255."""
    return cv2.convertScaleAbs(np.maximum(values, 0))

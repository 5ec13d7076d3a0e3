"""The input of the detector's networks: resampled gray patches with normalized local contrast."""

import math

import numpy as np

from realtime.kernels.convolution import ACTIVATION_BITS
from realtime.kernels.jit import leaf_kernel
from realtime.kernels.sampling import fill_grid, sample_bilinear
from realtime.kernels.simd import LANES, load, maximum, store, to_floats, to_ints

CONTRAST_WINDOW_PIXELS = 11
"""Inputs are (gray - mean) / (mean absolute deviation + floor), with means over this window."""
CONTRAST_FLOOR_LEVELS, CONTRAST_FLOOR_FRACTION = 0.2, 0.015
"""The floor is a constant plus a fraction of the mean: dim faces keep their full contrast."""


@leaf_kernel
def _accumulate_samples(
    image: np.ndarray,
    x: float,
    y: float,
    step_x: float,
    step_y: float,
    tap_spacing: int,
    weight: float,
    xs: np.ndarray,
    ys: np.ndarray,
    values: np.ndarray,
    patch: np.ndarray,
) -> None:
    """Add `weight` times the samples on a grid from (`x`, `y`), whose rows advance by the step."""
    height, width = patch.shape
    for row in range(height):
        origin = x - row * step_y, y + row * step_x
        fill_grid(origin, (step_x, step_y), (0.0, 0.0), width, 1, xs, ys)
        sample_bilinear(image, xs, ys, tap_spacing, values)
        for column in range(0, width, LANES):
            index = row * width + column
            store(patch, index, load(patch, index) + load(values, column) * to_floats(weight))


def sample_patch(
    image: np.ndarray, center: complex, step: complex, size: tuple[int, int], supersampling: int = 1
) -> np.ndarray:
    """Return a float32 gray patch of `size` (width, height) around `center` (x + iy) in `image`.

    `step` is the offset in `image` from one pixel of the patch to its right neighbor. Each pixel
    averages 4 × `supersampling`² taps. The width must be a multiple of LANES, and `image` must come
    from `as_kernel_image`. Its edge continues outward.
    """
    width, height = size
    patch, (xs, ys, values) = (
        np.zeros((height, width), np.float32),
        np.empty((3, width), np.float32),
    )
    corner = center - step * complex(width, height) / 2
    tap_spacing, weight = (
        max(1, math.floor(abs(step) / (2 * supersampling) + 0.5)),
        supersampling**-2.0,
    )
    for index in range(supersampling**2):
        row, column = divmod(index, supersampling)
        first = corner + step * complex(column + 0.5, row + 0.5) / supersampling
        _accumulate_samples(
            image,
            first.real,
            first.imag,
            step.real,
            step.imag,
            tap_spacing,
            weight,
            xs,
            ys,
            values,
            patch,
        )
    return patch


@leaf_kernel
def _normalize_contrast(
    gray: np.ndarray, planes: np.ndarray, line: np.ndarray, output: np.ndarray
) -> None:
    """`planes` receives the local means, then the absolute deviations from them."""
    height, width = gray.shape
    radius, deviations = CONTRAST_WINDOW_PIXELS // 2, height * width
    for is_second_pass in range(2):
        source, first = (planes, deviations) if is_second_pass else (gray, 0)
        for row in range(height):
            for block in range(0, width, LANES):
                column, total = min(block, width - LANES), to_floats(0)
                for tap in range(-radius, radius + 1):
                    tap_row = min(max(row + tap, 0), height - 1)
                    total = total + load(source, first + tap_row * width + column)
                store(line, LANES + column, total)
            store(line, 0, to_floats(line[LANES]))
            store(line, LANES + width, to_floats(line[LANES + width - 1]))
            for block in range(0, width, LANES):
                column, total = min(block, width - LANES), to_floats(0)
                for tap in range(-radius, radius + 1):
                    total = total + load(line, LANES + column + tap)
                blurred, index = (
                    total * to_floats(1 / CONTRAST_WINDOW_PIXELS**2),
                    row * width + column,
                )
                if is_second_pass:
                    mean = load(planes, index)
                    floor = to_floats(CONTRAST_FLOOR_FRACTION) * mean + to_floats(
                        CONTRAST_FLOOR_LEVELS
                    )
                    value = (load(gray, index) - mean) / (blurred + floor)
                    levels = to_ints(value * to_floats(2**ACTIVATION_BITS))
                    store(output, (row + 1) * (width + 2) + column + 1, levels)
                else:
                    deviation = load(gray, index) - blurred
                    store(planes, index, blurred)
                    store(planes, deviations + index, maximum(deviation, to_floats(0) - deviation))


def normalize_contrast(gray: np.ndarray) -> np.ndarray:
    """Return the one-channel feature map of `gray`: contiguous float32, at least LANES wide."""
    height, width = gray.shape
    output = np.zeros((height + 2, width + 2), np.int16)
    planes, line = (
        np.empty((2 * height, width), np.float32),
        np.empty(width + 2 * LANES, np.float32),
    )
    _normalize_contrast(gray, planes, line, output)
    return output

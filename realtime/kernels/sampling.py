"""The image array type of the kernels, and bilinear sampling of gray values."""

import cv2
import numpy as np

from realtime.errors import InputError
from realtime.kernels.jit import internal_kernel, leaf_kernel
from realtime.kernels.simd import (
    LANES,
    gather,
    load,
    maximum,
    minimum,
    prefetch,
    store,
    to_floats,
    to_ints,
)

MAX_SIDE_PIXELS = 16_384
"""This limit also keeps every byte offset within an int32."""
LANE_INDICES = np.arange(LANES, dtype=np.float32)
_MAX_BYTES = 2**31
_UINT8 = np.dtype(np.uint8)
_WORD_BYTES = 4
"""A tap loads one word, so every row must be at least this long."""


def view_kernel_image(image: np.ndarray) -> np.ndarray:
    """Validate `image`, and return it as (height, width, channels), without copying padded rows.

    `sample_bilinear` reads an image's strides. So a `compile_unchecked` kernel that reads pixels
    only through it accepts this view as IMAGE_TYPE, also with the channels reversed.
    """
    if not isinstance(image, np.ndarray):
        raise InputError(f"image must be a NumPy array, got {type(image).__name__}")
    if image.dtype is not _UINT8 and image.dtype != _UINT8:
        raise InputError(f"image dtype must be uint8, got {image.dtype}")
    shape = image.shape if image.ndim != 2 else (*image.shape, 1)
    if len(shape) != 3 or shape[2] not in (1, 3, 4) or 0 in shape:
        raise InputError(
            f"image must have 1, 3 or 4 channels and not be empty, got shape {image.shape}"
        )
    if shape[0] > MAX_SIDE_PIXELS or shape[1] > MAX_SIDE_PIXELS:
        raise InputError(
            f"image sides must be at most {MAX_SIDE_PIXELS} px, got {shape[1]}×{shape[0]}"
        )
    # Decoding evicts NumPy's code from the CPU cache, so each distinct NumPy call is slow here.
    if image.ndim == 2:
        image = image[..., None]
    if shape[0] < _WORD_BYTES or shape[1] < _WORD_BYTES:
        padding = [(0, max(0, _WORD_BYTES - side)) for side in shape[:2]]
        return np.pad(image, [*padding, (0, 0)], "edge").copy()
    row_stride, pixel_stride, channel_stride = image.strides
    has_packed_rows = pixel_stride == shape[2] and (channel_stride == 1 or shape[2] == 1)
    if has_packed_rows and shape[1] * pixel_stride <= row_stride < _MAX_BYTES // shape[0]:
        return image
    return _copy_image(image)


def _copy_image(image: np.ndarray) -> np.ndarray:
    if image.strides[2] == -1 and image.shape[2] == 3:  # NumPy reverses channels 20 times slower
        return cv2.cvtColor(image[..., ::-1], cv2.COLOR_RGB2BGR)
    return image.copy()


def as_kernel_image(image: np.ndarray) -> np.ndarray:
    """Return a gray, BGR or BGRA `image` as the array type that kernels are compiled for.

    That is (height, width, channels), uint8, contiguous and read-only.
    """
    image = view_kernel_image(image)
    converted = image.view() if image.flags.c_contiguous else _copy_image(image)
    converted.setflags(write=False)
    return converted


@internal_kernel
def fill_grid(
    origin: tuple[float, float],
    column_step: tuple[float, float],
    row_step: tuple[float, float],
    width: int,
    height: int,
    xs: np.ndarray,
    ys: np.ndarray,
) -> None:
    """Write the coordinates of an affine grid, row by row. `width` is a multiple of LANES."""
    for row in range(height):
        x, y = to_floats(origin[0] + row * row_step[0]), to_floats(origin[1] + row * row_step[1])
        for column in range(0, width, LANES):
            columns = to_floats(column) + load(LANE_INDICES, 0)
            store(xs, row * width + column, x + columns * to_floats(column_step[0]))
            store(ys, row * width + column, y + columns * to_floats(column_step[1]))


@leaf_kernel
def sample_bilinear(
    image: np.ndarray, xs: np.ndarray, ys: np.ndarray, tap_spacing: int, out: np.ndarray
) -> None:
    """Write the gray values at (`xs`, `ys`) to `out`, from four taps `tap_spacing` px apart.

    A spacing of 1 is bilinear interpolation; a larger one low-pass filters a large face without
    resizing the image. Coordinates are clamped to the image. Array lengths are multiples of
    LANES, and `xs` and `ys` are overwritten.
    """
    height, width, channels = image.shape
    tap_spacing = min(tap_spacing, height - 1, width - 1)
    row_stride, pixel_stride, channel_stride = image.strides
    is_reversed = channels > 1 and channel_stride < 0  # a BGR view of RGB pixels
    first_byte = -2 if is_reversed else 0
    right_offset, row_offset = tap_spacing * pixel_stride, tap_spacing * row_stride
    # The lower taps load the word that ends at their pixel, so that no load passes the image's end.
    rewind_bytes = _WORD_BYTES - pixel_stride
    lower_offset, lower_shift = first_byte + row_offset - rewind_bytes, to_ints(8 * rewind_bytes)
    # One multiplication weights blue and red, and leaves their sum in the upper 16 bits.
    weight_pair = (77 << 16) + 29 if is_reversed else (29 << 16) + 77
    blue_red_weights = to_ints(weight_pair if channels > 1 else 0)
    green_weight, green_shift = (
        to_ints(150 if channels > 1 else 256),
        to_ints(8 if channels > 1 else 0),
    )

    def to_gray(word):  # type: ignore[no-untyped-def]
        blue_red = ((word & to_ints(0xFF00FF)) * blue_red_weights) >> to_ints(16)
        return to_floats(blue_red + ((word >> green_shift) & to_ints(0xFF)) * green_weight)

    def locate_first_tap(position, size):  # type: ignore[no-untyped-def]
        clamped = minimum(maximum(position, to_floats(0)), to_floats(size - 1))
        first = maximum(to_ints(clamped - to_floats((tap_spacing - 1) / 2)), to_ints(0))
        first = minimum(first, to_ints(size - 1 - tap_spacing))
        return first, (clamped - to_floats(first)) * to_floats(1 / tap_spacing)

    # Two passes, because a single one would stall on its long dependency chain.
    offsets = out.view(np.int32)
    for i in range(0, len(out), LANES):
        column, x_weight = locate_first_tap(load(xs, i), width)
        row, y_weight = locate_first_tap(load(ys, i), height)
        store(offsets, i, row * to_ints(row_stride) + column * to_ints(pixel_stride))
        store(xs, i, x_weight)
        store(ys, i, y_weight)
        for lane in range(i, i + LANES, 2):  # a large image is not in the CPU cache
            prefetch(image, offsets[lane])
            prefetch(image, offsets[lane] + row_offset)
    for i in range(0, len(out), LANES):
        upper = to_gray(gather(image, first_byte, offsets, i))
        upper_right = to_gray(gather(image, first_byte + right_offset, offsets, i))
        lower = to_gray(gather(image, lower_offset, offsets, i) >> lower_shift)
        lower_right = to_gray(gather(image, lower_offset + right_offset, offsets, i) >> lower_shift)
        upper = upper + (upper_right - upper) * load(xs, i)
        lower = lower + (lower_right - lower) * load(xs, i)
        store(out, i, (upper + (lower - upper) * load(ys, i)) * to_floats(1 / 256))

"""Arrays that start on a cache line, so that no vector load spans two lines."""

import math

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE_BYTES = 64
HUGE_PAGE_BYTES = 1 << 21
MIN_HUGE_ARRAY_BYTES = 1 << 19
"""A larger array starts on a huge page, which saves a TLB miss for each 4 kB after decoding has
evicted it. On Linux, NumPy requests huge pages for any buffer of two of them or more."""


def allocate_aligned(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return a C-contiguous array of zeros."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    alignment = HUGE_PAGE_BYTES if byte_count >= MIN_HUGE_ARRAY_BYTES else CACHE_LINE_BYTES
    buffer = np.zeros(byte_count + -byte_count % alignment + alignment, np.uint8)
    start = -buffer.ctypes.data % alignment
    return buffer[start : start + byte_count].view(dtype).reshape(shape)

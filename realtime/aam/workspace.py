"""The working memory of the fitting kernels."""

from typing import NamedTuple

import numpy as np

from realtime.kernels.memory import allocate_aligned
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.simd import LANES

MAX_TEXTURE_PIXELS = 160 * 160
MAX_FEATURES = 16_384
MAX_POINTS = 1024
MAX_VERTICES = MAX_POINTS + 16
"""The points, and the ring of vertices around them."""


class Workspace(NamedTuple):
    """Buffers that all stages of a fit reuse, so that they stay in the CPU cache.

    No value persists between calls from Python. Only one thread may use a workspace at a time.
    """

    points: np.ndarray
    aligned: np.ndarray
    vertices: np.ndarray
    parameters: np.ndarray
    texture: np.ndarray
    rows: np.ndarray
    integral: np.ndarray
    features: np.ndarray
    levels: np.ndarray
    outputs: np.ndarray


def create_workspace() -> Pinned:
    """Return a new `Workspace`, pinned. Fitters and estimators take it as `workspace`."""
    return pin_value(
        Workspace(
            points=np.zeros((MAX_POINTS, 2), np.float32),
            aligned=np.zeros((MAX_POINTS, 2), np.float32),
            vertices=np.zeros((MAX_VERTICES, 2), np.float32),
            parameters=allocate_aligned((2 * MAX_POINTS,), np.float32),
            texture=allocate_aligned((MAX_TEXTURE_PIXELS,), np.float32),
            rows=allocate_aligned((MAX_TEXTURE_PIXELS,), np.float32),
            integral=allocate_aligned((MAX_TEXTURE_PIXELS * LANES,), np.float32),
            features=allocate_aligned((MAX_FEATURES,), np.float32),
            levels=allocate_aligned((2 * MAX_FEATURES,), np.int16),
            outputs=allocate_aligned((MAX_FEATURES,), np.float32),
        )
    )

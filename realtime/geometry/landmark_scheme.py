"""Landmark schemes: the meaning of each point index."""

from typing import NamedTuple

import numpy as np


class LandmarkScheme(NamedTuple):
    """Indices start at 0. An index array that a scheme does not define is empty."""

    point_count: int
    inner: np.ndarray
    """The points of the inner-face model."""
    jaw: np.ndarray
    """The outline in order, from the image's left over the chin to its right."""
    eye_corners: np.ndarray
    """The two outer corners, the image's left first. Their distance normalizes errors."""
    mirror: np.ndarray
    """For each point, the index of its counterpart in a mirror image."""
    contours: tuple[np.ndarray, ...]
    """Polylines to draw. A closed one repeats its first point."""


def _build_range(first: int, last: int) -> np.ndarray:
    step = 1 if last >= first else -1
    return np.arange(first, last + step, step)


def _build_closed_range(first: int, last: int) -> np.ndarray:
    return np.append(_build_range(first, last), first)


def _concatenate_ranges(*ends: tuple[int, int]) -> np.ndarray:
    return np.concatenate([_build_range(first, last) for first, last in ends])


IBUG_68 = LandmarkScheme(
    point_count=68,
    inner=_build_range(17, 67),
    jaw=_build_range(0, 16),
    eye_corners=np.array([36, 45]),
    mirror=np.concatenate(
        [
            _concatenate_ranges((16, 0), (26, 17), (27, 30), (35, 31)),
            _concatenate_ranges((45, 42), (47, 46), (39, 36), (41, 40)),
            _concatenate_ranges((54, 48), (59, 55), (64, 60), (67, 65)),
        ]
    ),
    contours=(
        *(_build_range(*ends) for ends in [(0, 16), (17, 21), (22, 26), (27, 30), (31, 35)]),
        *(_build_closed_range(*ends) for ends in [(36, 41), (42, 47), (48, 59), (60, 67)]),
    ),
)

IMM_58 = LandmarkScheme(
    point_count=58,
    inner=_build_range(13, 57),
    jaw=_build_range(0, 12),
    eye_corners=np.array([21, 13]),
    mirror=_concatenate_ranges(
        (12, 0), (21, 28), (13, 20), (34, 38), (29, 33), (43, 39), (46, 44), (57, 47)
    ),
    contours=(
        *(_build_range(*ends) for ends in [(0, 12), (29, 33), (34, 38), (47, 57)]),
        *(_build_closed_range(*ends) for ends in [(13, 20), (21, 28), (39, 46)]),
    ),
)

KNOWN_SCHEMES = {scheme.point_count: scheme for scheme in (IBUG_68, IMM_58)}

"""The scheme of a user's points: a known one, or one whose parts the user names."""

import re

import numpy as np

from realtime.errors import InputError
from realtime.geometry.landmark_scheme import KNOWN_SCHEMES, LandmarkScheme

MIN_POINT_COUNT = 3
"""One triangle."""


def parse_point_indices(text: str, point_count: int, option: str) -> np.ndarray:
    """Parse a list such as `0-12,20,16-14`. The indices keep their order."""
    indices: list[int] = []
    for part in re.sub(r"\s*[-–]\s*", "-", text).replace(",", " ").split():
        if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)):
            raise InputError(f"{option} takes point indices such as 0-12,20, got {part!r}")
        first, last = int(match[1]), int(match[2] or match[1])
        if max(first, last) >= point_count:
            raise InputError(f"{option} names {part}, but the points are 0 to {point_count - 1}")
        indices += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    if len(set(indices)) < len(indices):
        raise InputError(f"{option} names a point twice")
    if len(indices) < MIN_POINT_COUNT:
        raise InputError(f"{option} must name at least {MIN_POINT_COUNT} points")
    return np.array(indices)


def resolve_scheme(
    point_count: int, inner: str | None = None, jaw: str | None = None
) -> LandmarkScheme:
    """The inner face is all points outside the jaw, unless `inner` names it."""
    if point_count < MIN_POINT_COUNT:
        raise InputError(f"a face needs at least {MIN_POINT_COUNT} points, got {point_count}")
    empty, known_scheme = np.zeros(0, int), KNOWN_SCHEMES.get(point_count)
    jaw_indices = empty if jaw is None else parse_point_indices(jaw, point_count, "--jaw")
    other_indices = np.setdiff1d(np.arange(point_count), jaw_indices)
    inner_indices = None if inner is None else parse_point_indices(inner, point_count, "--inner")
    # Another jaw means another order of the points, of which nothing else is known either.
    if known_scheme and (jaw is None or np.array_equal(jaw_indices, known_scheme.jaw)):
        return known_scheme if inner_indices is None else known_scheme._replace(inner=inner_indices)
    if inner_indices is None:
        inner_indices = (
            other_indices if len(other_indices) >= MIN_POINT_COUNT else np.arange(point_count)
        )
    dots = tuple(np.array([point, point]) for point in other_indices)
    return LandmarkScheme(
        point_count,
        inner_indices,
        jaw_indices,
        empty,
        empty,
        (jaw_indices, *dots) if len(jaw_indices) else dots,
    )

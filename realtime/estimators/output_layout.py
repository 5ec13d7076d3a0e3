"""The layout of the float32 array that the estimators write. NaN means unknown."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np


class OutputSpec(NamedTuple):
    """One estimator's outputs, and how they change when the image is flipped horizontally."""

    size: int
    negated: Sequence[int] = ()
    """The indices of the outputs that change sign."""
    swapped: Sequence[tuple[int, int]] = ()
    """The index pairs of the outputs that exchange values."""


def allocate_slices(specs: Sequence[OutputSpec]) -> list[slice]:
    """Return consecutive slices, one for each of `specs`."""
    return [slice(*ends) for ends in pairwise(accumulate((s.size for s in specs), initial=0))]


def build_mirror_transform(specs: Sequence[OutputSpec]) -> tuple[np.ndarray, np.ndarray]:
    """Return `order` and `signs`, such that `values[order] * signs` are the mirrored outputs."""
    size = sum(spec.size for spec in specs)
    order, signs = np.arange(size), np.ones(size, np.float32)
    for spec, span in zip(specs, allocate_slices(specs), strict=True):
        signs[span][list(spec.negated)] = -1
        for first, second in spec.swapped:
            order[span][[first, second]] = order[span][[second, first]]
    return order, signs

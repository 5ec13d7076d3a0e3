"""Blendshapes, landmark visibility and the quality of the fit, from a stage's attribute vector."""

import math

import numpy as np

from realtime.aam import attributes as layout
from realtime.estimators.output_layout import OutputSpec
from realtime.kernels.jit import internal_kernel

HALF_QUALITY_ERROR = 0.1
"""The expected mean point error, in face radii, at which a fit's quality is 0.5."""

QUALITY_OUTPUT = OutputSpec(size=1)
BLENDSHAPE_OUTPUT = OutputSpec(
    size=layout.BLENDSHAPE_COUNT,
    swapped=[(i, int(j)) for i, j in enumerate(layout.BLENDSHAPE_MIRROR) if i < j],
)
VISIBILITY_OUTPUT = OutputSpec(size=layout.POINT_COUNT)
"""Like the landmarks, it keeps the image's order in a mirrored image."""


@internal_kernel
def _write_probabilities(logits: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = 1 / (1 + np.exp(-logits[i]))


@internal_kernel
def compute_fit_quality(attributes: np.ndarray) -> float:
    """From 1 for an exact fit, toward 0 as its expected error grows."""
    return 1 / (1 + (math.exp(attributes[layout.LOG_ERROR]) / HALF_QUALITY_ERROR) ** 2)


@internal_kernel
def read_blendshapes(attributes: np.ndarray, out: np.ndarray) -> None:
    _write_probabilities(attributes[layout.BLENDSHAPES :], out)


@internal_kernel
def read_visibility(
    attributes: np.ndarray, image: np.ndarray, shape: np.ndarray, out: np.ndarray
) -> None:
    """A landmark outside the image is not visible, whatever the stage says."""
    _write_probabilities(attributes[layout.VISIBILITY :], out)
    height, width, _ = image.shape
    for i in range(len(out)):
        if not (-0.5 <= shape[i, 0] <= width - 0.5 and -0.5 <= shape[i, 1] <= height - 0.5):
            out[i] = 0

"""The weights of the built-in detector, their file, and the constants that they depend on.

Both networks give six values: a face logit, the x and y offsets of the box's center, the logarithm
of its relative size, and the cosine and sine of its clockwise rotation.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from realtime.kernels.convolution import Convolution

OUTPUT_COUNT = 6

CELL_STRIDE_PIXELS = 8
"""The distance between the proposal network's output cells, and the unit of its offsets."""
CELL_ORIGIN_PIXELS = 1
"""The distance from the image's top left corner to the center of the first cell, on each axis."""
MIN_FACE_PIXELS, MAX_FACE_PIXELS = 12, 36
"""The box sizes on which the proposal network is trained."""
REFERENCE_FACE_PIXELS = 22
"""The box size for which the proposal network outputs a log size of zero."""

CROP_PIXELS = 40
"""The side of the refinement network's input. Its outputs are relative to the cropped box."""
CROP_SCALE = 1.4
"""The side of that crop, in box sizes."""


class DetectorWeights(NamedTuple):
    proposal: tuple[Convolution, ...]
    refinement: tuple[Convolution, ...]


def save_detector_weights(path: str | Path, weights: DetectorWeights) -> None:
    arrays = {}
    for name, layers in (("proposal", weights.proposal), ("refinement", weights.refinement)):
        arrays[f"{name}/layers"] = np.array(
            [(*layer.weights.shape, layer.stride, layer.padding) for layer in layers]
        )
        arrays[f"{name}/weights"] = np.concatenate(
            [layer.weights.ravel() for layer in layers], dtype=np.float16
        )
        arrays[f"{name}/biases"] = np.concatenate([layer.biases for layer in layers])
    np.savez(path, allow_pickle=False, **arrays)


def load_detector_weights(path: str | Path) -> DetectorWeights:
    with np.load(path) as arrays:

        def read_layers(name: str) -> tuple[Convolution, ...]:
            table = arrays[f"{name}/layers"]
            weights = np.split(arrays[f"{name}/weights"], table[:, :4].prod(axis=1).cumsum())
            biases = np.split(arrays[f"{name}/biases"], table[:, 3].cumsum())
            return tuple(
                Convolution(
                    weights[i].reshape(shape).astype(np.float32), biases[i], stride, padding
                )
                for i, (*shape, stride, padding) in enumerate(table.tolist())
            )

        return DetectorWeights(read_layers("proposal"), read_layers("refinement"))

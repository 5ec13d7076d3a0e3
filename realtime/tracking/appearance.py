"""Templates that tell people apart within one run: the appearance and shape of the upper face.

They use no trained weights, so their distances mean the same with every model.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numba import typeof

from realtime.aam.features import sample_farthest_points
from realtime.face_model import FaceModel
from realtime.geometry.shape_model import project_shape, synthesize_shape
from realtime.geometry.similarity import apply_similarity, estimate_similarity, invert_similarity
from realtime.kernels.jit import IMAGE_TYPE, SHAPE_TYPE, VECTOR_TYPE, compile_unchecked, leaf_kernel
from realtime.kernels.orientation_histograms import (
    CELLS_PER_SIDE,
    FEATURES_PER_POINT,
    integrate_orientations,
    pool_cells,
)
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.sampling import fill_grid, sample_bilinear
from realtime.kernels.simd import LANES, load, reduce_sum, store, to_floats
from realtime.kernels.warp import compute_tap_spacing

DESCRIPTOR_COUNT = 32
UPPER_FACE_PERCENTILE = 60
"""Of the inner points' y. The mouth changes more with expression than with the person."""
PATCH_WIDTH, PATCH_HEIGHT, RADIUS_PIXELS, CELL_PIXELS = 64, 48, 20, 4
MIN_COSINE, CONTRAST_FLOOR = 0.6, 0.15
POSE_MODE_COUNT = 6
"""The first shape modes describe pose and expression, and are removed from a template."""
OUTLIER_COUNT = 10
"""The descriptors that differ most are ignored: they may be occluded, or a blink."""
SHAPE_WEIGHT = 0.4
"""Of the RMS shape difference in face radii, beside the descriptors' mean cosine distance."""

_SHAPE_START = DESCRIPTOR_COUNT * FEATURES_PER_POINT
_DESCRIPTOR_PIXELS = CELLS_PER_SIDE * CELL_PIXELS


class _TemplateModel(NamedTuple):
    mean: np.ndarray
    modes: np.ndarray
    point_indices: np.ndarray
    corners: np.ndarray
    """(DESCRIPTOR_COUNT, 2) int32: a buffer."""


@leaf_kernel
def _extract_template(
    model: Pinned, pinned_workspace: Pinned, image: np.ndarray, shape: np.ndarray, out: np.ndarray
) -> None:
    mean, modes, point_indices, corners = model.value
    workspace = pinned_workspace.value
    aligned, projected = workspace.aligned[: len(mean)], workspace.points[: len(mean)]
    a, b, x, y = pose = estimate_similarity(mean, shape)
    apply_similarity(invert_similarity(pose), shape, aligned)
    project_shape(modes, aligned, workspace.parameters)
    synthesize_shape(mean, modes, workspace.parameters, projected)
    for i in range(mean.size):
        out[_SHAPE_START + i] = aligned.flat[i] - projected.flat[i]

    left, top = -PATCH_WIDTH / 2, -PATCH_HEIGHT / 2
    for i in range(DESCRIPTOR_COUNT):
        left += aligned[point_indices[i], 0] * RADIUS_PIXELS / DESCRIPTOR_COUNT
        top += aligned[point_indices[i], 1] * RADIUS_PIXELS / DESCRIPTOR_COUNT
    for i in range(DESCRIPTOR_COUNT):
        for axis, origin, size in ((0, left, PATCH_WIDTH), (1, top, PATCH_HEIGHT)):
            center = aligned[point_indices[i], axis] * RADIUS_PIXELS - origin
            corner = min(center - _DESCRIPTOR_PIXELS / 2, size - 2 - _DESCRIPTOR_PIXELS)
            corners[i, axis] = int(corner) if center > _DESCRIPTOR_PIXELS / 2 else 0

    a, b, pixel_count = a / RADIUS_PIXELS, b / RADIUS_PIXELS, PATCH_WIDTH * PATCH_HEIGHT
    xs, ys, texture = workspace.rows, workspace.integral, workspace.texture[:pixel_count]
    corner = a * left - b * top + x, b * left + a * top + y
    fill_grid(corner, (a, b), (-b, a), PATCH_WIDTH, PATCH_HEIGHT, xs, ys)
    sample_bilinear(image, xs, ys, compute_tap_spacing(math.sqrt(a * a + b * b)), texture)
    width, height, cell_size = PATCH_WIDTH, PATCH_HEIGHT, CELL_PIXELS
    integrate_orientations(texture, width, height, MIN_COSINE, workspace.rows, workspace.integral)
    pool_cells(workspace.integral, width, height, corners, cell_size, CONTRAST_FLOOR, out)
    for start in range(0, _SHAPE_START, FEATURES_PER_POINT):
        squares = to_floats(0)
        for i in range(start, start + FEATURES_PER_POINT, LANES):
            squares = squares + load(out, i) * load(out, i)
        gain = to_floats(1 / math.sqrt(reduce_sum(squares) + 1e-6))
        for i in range(start, start + FEATURES_PER_POINT, LANES):
            store(out, i, load(out, i) * gain)


@leaf_kernel
def _compute_distance(first: np.ndarray, second: np.ndarray, distances: np.ndarray) -> float:
    """`distances` is a buffer of DESCRIPTOR_COUNT elements."""
    total = 0.0
    for point in range(DESCRIPTOR_COUNT):
        products = to_floats(0)
        for i in range(point * FEATURES_PER_POINT, (point + 1) * FEATURES_PER_POINT, LANES):
            products = products + load(first, i) * load(second, i)
        distances[point] = 1 - reduce_sum(products)
        total += distances[point]
    for _ in range(OUTLIER_COUNT):
        worst, largest = 0, distances[0]
        for point in range(DESCRIPTOR_COUNT):
            if distances[point] > largest:
                worst, largest = point, distances[point]
        total -= largest
        distances[worst] = -1
    energy = 0.0
    for i in range(_SHAPE_START, len(first)):
        energy += (first[i] - second[i]) * (first[i] - second[i])
    shape_distance = math.sqrt(2 * energy / (len(first) - _SHAPE_START))
    return total / (DESCRIPTOR_COUNT - OUTLIER_COUNT) + SHAPE_WEIGHT * shape_distance


def compare_templates(templates: Iterable[np.ndarray], query: np.ndarray) -> Iterator[float]:
    """Yield the distance of `query` to each of `templates`."""
    buffer = np.empty(DESCRIPTOR_COUNT, np.float32)
    return (_compute_distance(template, query, buffer) for template in templates)


class TemplateExtractor:
    def __init__(self, model: FaceModel, workspace: Pinned) -> None:
        mean, modes, _ = model.fitter.shape_model
        inner = model.scheme.inner
        heights = mean[inner, 1]
        upper = inner[heights <= sorted(heights)[(len(inner) - 1) * UPPER_FACE_PERCENTILE // 100]]
        indices = upper[sample_farthest_points(mean[upper], DESCRIPTOR_COUNT)]
        corners = np.zeros((DESCRIPTOR_COUNT, 2), np.int32)
        self._model = pin_value(
            _TemplateModel(
                mean, modes[:POSE_MODE_COUNT], np.resize(indices, DESCRIPTOR_COUNT), corners
            )
        )
        self._workspace = workspace
        self._template_size = _SHAPE_START + mean.size
        pinned_types = typeof(self._model), typeof(workspace)
        self._extract = compile_unchecked(
            _extract_template, *pinned_types, IMAGE_TYPE, SHAPE_TYPE, VECTOR_TYPE
        )

    def extract_template(self, image: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """`image` comes from `view_frame`."""
        template = np.empty(self._template_size, np.float32)
        self._extract(self._model, self._workspace, image, shape, template)
        return template

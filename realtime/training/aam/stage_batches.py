"""Batches for a stage's network: features at displaced shapes, with their targets."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from realtime.aam.attributes import transform_attributes
from realtime.geometry.shape_model import compute_radius
from realtime.geometry.similarity import invert_similarity
from realtime.kernels.jit import kernel
from realtime.training.aam.feature_batch import extract_feature_batch
from realtime.training.aam.initial_shapes import as_complex, as_points
from realtime.training.aam.stage_data import StageData
from realtime.training.datasets.sample_pool import SIDE_PIXELS, SamplePool

DISTANT_FRACTION, NEGATIVE_FRACTION = 0.16, 0.36
"""Of the pair count: initial shapes far from a face, and on images without one."""
MIN_NEGATIVE_WEIGHT = 0.01
"""A negative is drawn in proportion to this plus its last predicted validity."""
NEGATIVE_RADIUS_PIXELS = 9, 80


class StageBatch(NamedTuple):
    """Rows are each face, each face again from another shape, distant shapes, then negatives.

    Targets are in the frame of the initial shape, and exist for as many rows as they apply to.
    """

    features: torch.Tensor
    """(rows, features) float16."""
    corrections: torch.Tensor
    """(faces and distant shapes, points, 2)."""
    scale_rotations: torch.Tensor
    """(rows, 1) complex: the scale and rotation of each initial shape."""
    attributes: torch.Tensor
    blendshape_weights: torch.Tensor
    negative_indices: torch.Tensor
    negative_shapes: torch.Tensor
    """(negatives, points) complex: the projected initial shapes in pixels."""


def _displace_far(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    points, size = as_complex(shapes), (len(shapes), 1)
    centers, radii = points.mean(axis=1, keepdims=True), compute_radius(shapes)[:, None]
    angles = np.where(
        rng.random(size) < 0.35, rng.uniform(-np.pi, np.pi, size), rng.normal(0, 0.3, size)
    )
    shifts = as_complex(rng.normal(0, 0.45, (*size, 2))) * radii
    factors = np.exp(rng.normal(-0.1, 0.3, size) + 1j * angles)
    return as_points((points - centers) * factors + centers + shifts)


@kernel
def _transform_to_shape_frames(
    attributes: np.ndarray, factors: np.ndarray, centers: np.ndarray
) -> None:
    for i in range(len(attributes)):
        similarity = factors[i].real, factors[i].imag, centers[i].real, centers[i].imag
        transform_attributes(invert_similarity(similarity), attributes[i])


class NegativeChains:
    """A shape on each negative image, which the network's own corrections move.

    A tracker that has lost its face does the same, and settles on whatever looks most like one.
    The state is in shared memory, where the processes that load batches read it.
    """

    def __init__(self, pool: SamplePool) -> None:
        self.pool, self._rng = pool, np.random.default_rng(0)
        self.shapes = torch.tensor(pool.labels["shape"].copy()).share_memory_()
        self.validities = torch.zeros(len(pool)).share_memory_()

    def sample_indices(self, count: int, rng: np.random.Generator) -> np.ndarray:
        cumulative = (self.validities.numpy() + MIN_NEGATIVE_WEIGHT).cumsum(dtype=np.float64)
        return cumulative.searchsorted(rng.uniform(0, cumulative[-1], count))

    def advance(self, indices: np.ndarray, shapes: np.ndarray, validities: np.ndarray) -> None:
        """Keep the corrected `shapes`, and restart the chains that diverged or are rejected."""
        rng, radii = self._rng, compute_radius(shapes)
        is_kept = (np.abs(shapes.mean(axis=1) - SIDE_PIXELS / 2) < SIDE_PIXELS / 2).all(axis=1)
        is_kept &= (radii > NEGATIVE_RADIUS_PIXELS[0]) & (radii < NEGATIVE_RADIUS_PIXELS[1])
        is_kept &= rng.random(len(indices)) < np.where(validities > 0.05, 0.9, 0.6)
        restarts = self.pool.labels["shape"][indices]
        restarts[::2] = _displace_far(restarts[::2], rng)
        self.shapes.numpy()[indices] = np.where(is_kept[:, None, None], shapes, restarts)
        self.validities.numpy()[indices] = validities * is_kept


@dataclass(frozen=True)
class StageBatches(torch.utils.data.Dataset):
    """An endless seeded sequence."""

    data: StageData
    pair_count: int = 96
    """The faces in a batch. Each is seen from two initial shapes."""
    seed: int = 0
    labels: np.ndarray | None = None
    """Of a `SamplePool`, if attributes are trained. They need `negatives` too."""
    negatives: NegativeChains | None = None

    @cached_property
    def _cumulative_weights(self) -> np.ndarray:
        return self.data.weights.cumsum(dtype=np.float64)

    def __getitem__(self, batch_index: int) -> StageBatch:
        data, pair_count = self.data, self.pair_count
        rng, face_count = np.random.default_rng((self.seed, batch_index)), 2 * pair_count
        distant_count = int(DISTANT_FRACTION * pair_count) if self.negatives else 0
        draws = rng.uniform(0, self._cumulative_weights[-1], pair_count + distant_count)
        indices = self._cumulative_weights.searchsorted(draws)
        indices = np.concatenate([indices[:pair_count], indices])
        initial = data.sample_initial_shapes(data.shapes[indices], rng)
        images, negative_indices = [data.images[i] for i in indices], np.zeros(0, int)
        if self.negatives:
            initial[face_count:] = _displace_far(initial[face_count:], rng)
            count = int(NEGATIVE_FRACTION * pair_count)
            negative_indices = self.negatives.sample_indices(count, rng)
            images += [self.negatives.pool.images[i] for i in negative_indices]
            initial = np.concatenate([initial, self.negatives.shapes.numpy()[negative_indices]])
        batch = extract_feature_batch(data.extractor, images, initial[:, data.point_indices])
        attributes = blendshape_weights = np.zeros(0, np.float32)
        if self.labels is not None:
            labels = self.labels[indices[:face_count]]
            attributes = labels["attributes"].copy()
            blendshape_weights = labels["blendshape_weight"].copy()
            centers = batch.projected_shapes.mean(axis=1)
            _transform_to_shape_frames(attributes, batch.scale_rotations[:, 0], centers)
        arrays = (
            data.compute_corrections(indices, batch),
            batch.scale_rotations.astype(np.complex64),
            attributes,
            blendshape_weights,
            negative_indices,
            batch.projected_shapes[len(indices) :].astype(np.complex64),
        )
        return StageBatch(torch.from_numpy(batch.features).half(), *map(torch.from_numpy, arrays))

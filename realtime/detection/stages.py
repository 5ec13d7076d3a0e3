"""The two stages of the built-in detector: proposals on a pyramid, and their refinement."""

import cmath
import math
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from realtime.detection.weights import (
    CELL_ORIGIN_PIXELS,
    CELL_STRIDE_PIXELS,
    CROP_PIXELS,
    CROP_SCALE,
    REFERENCE_FACE_PIXELS,
    DetectorWeights,
    load_detector_weights,
)
from realtime.geometry.box import Box
from realtime.geometry.box_index import BoxIndex
from realtime.kernels.convolution import PackedNetwork, pack_network, run_network
from realtime.kernels.patches import normalize_contrast, sample_patch
from realtime.kernels.warp import round_up_to_lanes
from realtime.resources import MODELS_DIRECTORY

MIN_LEVEL_PIXELS = 16
"""The shortest side of a pyramid level. At the top, a face may be larger than the image."""
DIM_LEVEL = 45
"""Below this mean gray level, sensor noise hides a face unless more pixels are averaged."""
DIM_SUPERSAMPLING = 3
MAX_REFINEMENT_PASSES = 3
REJECTION_SCORE = 0.2
"""A box below this score gets no further refinement pass."""
CONFIDENT_SCORE = 0.93
"""A box above this score suppresses the proposals that it overlaps."""
CONVERGED_CORRECTION = 0.2
"""The largest correction of a converged box: in box sizes, log size and radians, combined."""


class Region(NamedTuple):
    """A rectangle of an image, and the resolution at which it is searched."""

    center: complex
    step: float
    """Image pixels per patch pixel."""
    size: tuple[int, int]
    """The width and height of the patch."""

    @classmethod
    def create(cls, center: complex, width: float, height: float, step: float) -> "Region":
        """Cover `width` × `height` image pixels."""
        columns, rows = (
            max(MIN_LEVEL_PIXELS, math.ceil(side / step - 1e-6)) for side in (width, height)
        )
        return cls(center, step, (round_up_to_lanes(columns), rows))

    @classmethod
    def cover_image(cls, image: np.ndarray, step: float) -> "Region":
        height, width = image.shape[:2]
        return cls.create(complex(width - 1, height - 1) / 2, width, height, step)

    def compute_corner(self) -> complex:
        return self.center - self.step * complex(*self.size) / 2


def sample_denoised(
    image: np.ndarray, center: complex, step: complex, size: tuple[int, int]
) -> np.ndarray:
    """Call `sample_patch`, and again with more taps if the patch is dim."""
    patch = sample_patch(image, center, step, size)
    supersampling = min(math.ceil(abs(step) / 2.5), DIM_SUPERSAMPLING)
    if supersampling > 1 and cv2.mean(patch)[0] < DIM_LEVEL:
        return sample_patch(image, center, step, size, supersampling)
    return patch


def _evaluate_patch(network: PackedNetwork, patch: np.ndarray) -> np.ndarray:
    return run_network(network, normalize_contrast(patch))


def _create_box(center: complex, size: float, logit: float, direction: complex) -> Box:
    """`direction` is that of the face's x axis in the image."""
    score, roll = 1 / (1 + math.exp(-logit)), -math.degrees(cmath.phase(direction))
    return Box(center.real, center.imag, size, score, roll)


class DetectorStages(NamedTuple):
    proposal: PackedNetwork
    refinement: PackedNetwork

    @classmethod
    def pack(cls, weights: DetectorWeights) -> "DetectorStages":
        return cls(pack_network(weights.proposal), pack_network(weights.refinement))

    def propose_boxes(
        self, patch: np.ndarray, region: Region, min_logit: float, has_pyramid: bool
    ) -> list[Box]:
        """Search the `patch` of `region` and, if `has_pyramid`, its successive halvings."""
        boxes, corner, step = [], region.compute_corner(), region.step
        while True:
            cells = _evaluate_patch(self.proposal, patch)
            origin = corner + step * CELL_ORIGIN_PIXELS * (1 + 1j)
            for index in (cells[..., 0] > min_logit).ravel().nonzero()[0].tolist():
                row, column = divmod(index, cells.shape[1])
                logit, right, down, log_size, cosine, sine = cells[row, column].tolist()
                center = origin + step * CELL_STRIDE_PIXELS * complex(column + right, row + down)
                size = step * REFERENCE_FACE_PIXELS * math.exp(log_size)
                boxes.append(_create_box(center, size, logit, complex(cosine, sine)))
            height, width = patch.shape[0] // 2, patch.shape[1] // 2
            if not has_pyramid or min(height, width) < MIN_LEVEL_PIXELS:
                return boxes
            even = patch[: 2 * height, : 2 * width]
            patch, step = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), 2 * step

    def refine_box(self, image: np.ndarray, box: Box) -> Box:
        """Score and correct `box` on its upright crop, until it converges or is rejected."""
        for _ in range(MAX_REFINEMENT_PASSES):
            center, axis = complex(box.x, box.y), cmath.rect(box.size, -math.radians(box.roll))
            step = axis * (CROP_SCALE / CROP_PIXELS)
            crop = sample_denoised(image, center, step, (CROP_PIXELS, CROP_PIXELS))
            outputs = _evaluate_patch(self.refinement, crop)[0, 0].tolist()
            logit, right, down, log_size, cosine, sine = outputs
            center, size = center + axis * complex(right, down), box.size * math.exp(log_size)
            box = _create_box(center, size, logit, axis * complex(cosine, sine))
            correction = math.hypot(right, down, log_size, math.atan2(sine, cosine) / 2)
            if box.score < REJECTION_SCORE or correction < CONVERGED_CORRECTION:
                break
        return box

    def select_faces(
        self,
        image: np.ndarray,
        proposals: Iterable[Box],
        known_faces: BoxIndex,
        min_score: float,
        max_rejection_count: float = math.inf,
    ) -> Iterator[Box]:
        """Refine `proposals`, best first, and add the confident results to `known_faces`."""
        refined, rejection_count = BoxIndex(), 0
        for proposal in sorted(proposals, key=lambda box: -box.score):
            if known_faces.find_overlaps(proposal) or any(
                map(proposal.is_duplicate_of, refined.find_overlaps(proposal))
            ):
                continue
            refined.add(proposal)
            box = self.refine_box(image, proposal)
            if box.score < min_score or known_faces.find_overlaps(box):
                rejection_count += 1
                if rejection_count >= max_rejection_count:
                    return
                continue
            (known_faces if box.score > CONFIDENT_SCORE else refined).add(box)
            yield box


@cache
def load_bundled_stages() -> DetectorStages:
    return DetectorStages.pack(load_detector_weights(MODELS_DIRECTORY / "detector.npz"))

"""The built-in face detector, which finds faces at any roll."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from realtime.detection.search_schedule import INTERMEDIATE_SCALES, OVERVIEW_PIXELS, SearchSchedule
from realtime.detection.stages import (
    CONFIDENT_SCORE,
    DetectorStages,
    Region,
    load_bundled_stages,
    sample_denoised,
)
from realtime.detection.weights import MIN_FACE_PIXELS, REFERENCE_FACE_PIXELS, DetectorWeights
from realtime.geometry.box import Box
from realtime.geometry.box_index import BoxIndex
from realtime.kernels.sampling import as_kernel_image

MIN_LOGIT = -1.1
"""Of a proposal, by default."""
MIN_OVERVIEW_LOGIT, MIN_TILE_LOGIT = -0.7, -0.2
"""In a moving scene, where every frame is searched and false proposals are a large cost."""
MIN_RETRY_LOGIT = -1.75
"""If an image has no confident face: just above the logit of a featureless cell."""
MIN_SCORE, MIN_IMAGE_SCORE = 0.7, 0.4
"""Of a refined box, and of one in a single image without a confident face. The fit's confidence
makes the final decision."""
MAX_FRAME_REJECTIONS = 2
"""Proposals that may be rejected in one region of a frame. It bounds the cost of clutter."""
MIN_IMAGE_PIXELS, MAX_IMAGE_PIXELS = 64, 896
"""The longer side at which an image is searched first. Within them, it is searched at half size."""
SMALL_FACE_PIXELS = 1.6 * MIN_FACE_PIXELS
"""At one resolution, a face below this size may be missed, and suggests smaller ones."""
PHASE_OFFSETS_PIXELS = (0, 3 + 3j, -3 - 1j, 1 - 3j, -2 + 2j)
"""Shifts of successive searches: a small face between the cells may be missed in one."""
FULL_SEARCH_SCALES = (1, 0.85, 0.7)
"""Of the levels' steps in successive exhaustive searches, so that each finds other faces."""
NEIGHBORHOOD_SCALE = 3.6
"""The side of the region that is searched around a lost face, in box sizes."""


class BuiltinDetector:
    """A `Detector`."""

    def __init__(self, weights: DetectorWeights | None = None) -> None:
        self._stages = DetectorStages.pack(weights) if weights else load_bundled_stages()
        self._phase_offsets = cycle(PHASE_OFFSETS_PIXELS)
        self._full_search_scales = cycle(FULL_SEARCH_SCALES)
        self._schedule: SearchSchedule | None = None

    def find_in_image(self, image: np.ndarray) -> list[Box]:
        image = as_kernel_image(image)
        longer_side, known_faces = max(image.shape[:2]), BoxIndex()

        def search(step: float, has_pyramid: bool, min_logit: float = MIN_LOGIT) -> list[Box]:
            region = Region.cover_image(image, step)
            patch = sample_denoised(image, *region)
            proposals = self._stages.propose_boxes(patch, region, min_logit, has_pyramid)
            return list(self._stages.select_faces(image, proposals, known_faces, MIN_IMAGE_SCORE))

        step = longer_side / min(max(longer_side / 2, MIN_IMAGE_PIXELS), MAX_IMAGE_PIXELS)
        boxes = search(step, has_pyramid=True)
        min_size = min((box.size for box in boxes if box.score > CONFIDENT_SCORE), default=0)
        if min_size < SMALL_FACE_PIXELS * step:
            boxes += search(step / 2, has_pyramid=False)
        for scale in INTERMEDIATE_SCALES:
            if not any(box.score > CONFIDENT_SCORE for box in boxes):
                boxes += search(step * scale, has_pyramid=True, min_logit=MIN_RETRY_LOGIT)
        if any(box.score > CONFIDENT_SCORE for box in boxes):
            boxes = [box for box in boxes if box.score >= MIN_SCORE]
        return sorted(boxes, key=lambda box: -box.score)

    def find_in_frame(
        self, frame: np.ndarray, known_boxes: Sequence[Box], is_exhaustive: bool
    ) -> Iterator[Box]:
        if self._schedule is None or self._schedule.frame_size != frame.shape[:2]:
            self._schedule = SearchSchedule(frame)
        schedule, known_faces = self._schedule, BoxIndex(known_boxes)
        overview = sample_denoised(frame, *schedule.overview)
        regions = schedule.plan_search(overview)
        if is_exhaustive:
            scale = next(self._full_search_scales)
            levels = (Region.cover_image(frame, scale * level.step) for level in schedule.levels)
            regions = [*schedule.overviews, *levels]
        is_repeated = schedule.is_in_motion and not is_exhaustive
        for region in regions:
            if region.step < schedule.overview.step:
                min_logit = MIN_TILE_LOGIT if is_repeated else MIN_LOGIT
                yield from self._search_region(frame, region, min_logit, known_faces, is_exhaustive)
                continue
            patch = overview if region == schedule.overview else sample_denoised(frame, *region)
            min_logit = MIN_OVERVIEW_LOGIT if is_repeated else MIN_LOGIT
            proposals = self._stages.propose_boxes(patch, region, min_logit, True)
            yield from self._select_largest_first(frame, proposals, known_faces, is_exhaustive)

    def find_near(self, frame: np.ndarray, box: Box, known_boxes: Sequence[Box]) -> list[Box]:
        height, width = frame.shape[:2]
        if box.size > SMALL_FACE_PIXELS * max(height, width) / OVERVIEW_PIXELS:
            return []
        side, step = NEIGHBORHOOD_SCALE * box.size, box.size / REFERENCE_FACE_PIXELS
        left, top = max(box.x - side / 2, 0), max(box.y - side / 2, 0)
        right, bottom = min(box.x + side / 2, width), min(box.y + side / 2, height)
        center = complex(left + right, top + bottom) / 2
        region = Region.create(center, right - left, bottom - top, step)
        return self._search_region(frame, region, MIN_LOGIT, BoxIndex(known_boxes), False)

    def close(self) -> None:
        """There are no resources to release."""

    def _search_region(
        self,
        frame: np.ndarray,
        region: Region,
        min_logit: float,
        known_faces: BoxIndex,
        is_exhaustive: bool,
    ) -> list[Box]:
        region = region._replace(center=region.center + region.step * next(self._phase_offsets))
        patch = sample_denoised(frame, *region)
        proposals = self._stages.propose_boxes(patch, region, min_logit, False)
        return self._select_largest_first(frame, proposals, known_faces, is_exhaustive)

    def _select_largest_first(
        self, frame: np.ndarray, proposals: list[Box], known_faces: BoxIndex, is_exhaustive: bool
    ) -> list[Box]:
        if not proposals:
            return []
        limit = len(proposals) if is_exhaustive else MAX_FRAME_REJECTIONS
        boxes = self._stages.select_faces(frame, proposals, known_faces, MIN_SCORE, limit)
        return sorted(boxes, key=lambda box: (box.score <= CONFIDENT_SCORE, -box.size))

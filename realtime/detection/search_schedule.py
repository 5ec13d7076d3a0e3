"""Which parts of a video frame are searched, and when."""

import math
from itertools import cycle, product

import cv2
import numpy as np

from realtime.detection.stages import Region

OVERVIEW_PIXELS = 80
"""The longer side of the whole frame as it is searched for large faces."""
FINEST_PIXELS, MIN_STEP_PIXELS = 800, 2
"""The finest level has at most this longer side, and at most half the frame's resolution."""
INTERMEDIATE_SCALES = (1.26, 1.59)
"""Between a pyramid's levels. A difficult face may be proposed at only one scale."""
LEVEL_RATIO = 2.3
MAX_TILE_PIXELS, TILE_OVERLAP_PIXELS = 104, 16
CHANGE_THRESHOLD_LEVELS = 10
"""A pixel of the overview has changed if it differs by more than this from the last search."""
MAX_SKIPPED_SEARCHES = 3
"""An unchanged frame is searched again after this many, in case a change was too faint."""
CHANGED_PRIORITY, FIRST_LEVEL_PRIORITY = 10, 3


def _split_axis(length: int, step: float) -> tuple[list[float], float]:
    """Return the centers and the length of overlapping tiles, in frame pixels."""
    overlap = TILE_OVERLAP_PIXELS * step
    count = max(1, math.ceil((length - overlap) / (MAX_TILE_PIXELS * step - overlap)))
    tile_length = (length - overlap) / count + overlap
    return [i * (tile_length - overlap) + (tile_length - 1) / 2 for i in range(count)], tile_length


class SearchSchedule:
    """Spreads the search for small faces over frames, one tile each, changed tiles first."""

    def __init__(self, frame: np.ndarray) -> None:
        height, width = self.frame_size = frame.shape[:2]
        self.overview = Region.cover_image(frame, max(height, width) / OVERVIEW_PIXELS)
        steps = [scale * self.overview.step for scale in (1, *INTERMEDIATE_SCALES)]
        self.overviews = [Region.cover_image(frame, step) for step in steps]
        self._overview_cycle = cycle(self.overviews)
        step, min_step = (
            self.overview.step,
            max(max(height, width) / FINEST_PIXELS, MIN_STEP_PIXELS),
        )
        self.tiles: list[Region] = []
        self.levels: list[Region] = []
        """The whole frame at each step of `tiles`, from coarse to fine."""
        weights: list[float] = []
        while step > 1.25 * min_step:
            step = max(step / LEVEL_RATIO, min_step)
            (xs, tile_width), (ys, tile_height) = (
                _split_axis(width, step),
                _split_axis(height, step),
            )
            centers = [complex(x, y) for y, x in product(ys, xs)]
            self.tiles += [
                Region.create(center, tile_width, tile_height, step) for center in centers
            ]
            weights += [(1 if self.levels else FIRST_LEVEL_PRIORITY) / len(centers)] * len(centers)
            self.levels.append(Region.cover_image(frame, step))
        self._weights = np.array(weights)
        self._priorities = self._weights.copy()
        self._is_changed = np.zeros(len(self.tiles), bool)
        self._corner_indices = np.array(list(map(self._locate_tile, self.tiles)), int).reshape(
            -1, 4
        )
        self._searched_overview: np.ndarray | None = None
        self._skipped_count, self._is_frame_changed = 0, False
        self._is_tile_skipped = self.is_in_motion = False
        """Whether the last two frames both changed, so that every frame is being searched."""

    def _locate_tile(self, tile: Region) -> list[int]:
        """Return the flat indices of the tile's corners in the overview's integral image."""
        offset = tile.compute_corner() - self.overview.compute_corner()
        first = np.array([offset.real, offset.imag]) / self.overview.step
        last = first + np.multiply(tile.size, tile.step / self.overview.step)
        xs, ys = np.rint([first, last]).clip(0, self.overview.size).astype(int).T
        return [y * (self.overview.size[0] + 1) + x for y, x in product(ys, xs)]

    def plan_search(self, overview: np.ndarray) -> list[Region]:
        """Return the regions to search in the frame of this `overview`, from coarse to fine."""
        was_changed, self._is_frame_changed = self._is_frame_changed, self._mark_changes(overview)
        is_onset = self._is_frame_changed and not was_changed
        self.is_in_motion = self._is_frame_changed and was_changed
        regions = []
        if self._is_frame_changed or self._skipped_count >= MAX_SKIPPED_SEARCHES:
            self._searched_overview, self._skipped_count = overview, 0
            regions.append(self.overview if is_onset else next(self._overview_cycle))
        else:
            self._skipped_count += 1
        changed_count = np.count_nonzero(self._is_changed)
        # If most of the frame moves, so does the camera, and a change no longer suggests a face.
        is_camera_moving = self.is_in_motion and changed_count > len(self.tiles) / 2
        self._is_tile_skipped = bool(is_camera_moving) and not self._is_tile_skipped
        if self.tiles and (regions or changed_count) and not self._is_tile_skipped:
            self._priorities += self._weights
            indices = [(self._priorities * (1 + CHANGED_PRIORITY * self._is_changed)).argmax()]
            if is_onset:  # Something has entered a static scene: the first level does not wait.
                is_urgent = self._is_changed & (self._weights == self._weights[0])
                indices = sorted({*indices, *is_urgent.nonzero()[0]})
            for index in indices:
                self._priorities[index], self._is_changed[index] = 0, False
                regions.append(self.tiles[index])
        return regions

    def _mark_changes(self, overview: np.ndarray) -> bool:
        """Flag the tiles that changed since the last search. Return whether any pixel did."""
        if self._searched_overview is None:
            return True
        changes = cv2.absdiff(overview, self._searched_overview) > CHANGE_THRESHOLD_LEVELS
        if not np.count_nonzero(changes):
            return False
        corners = cv2.integral(changes.view(np.uint8)).take(self._corner_indices)
        self._is_changed |= corners[:, 0] + corners[:, 3] > corners[:, 1] + corners[:, 2]
        return True

"""The tracker: it updates the known faces in each frame, and searches for more when needed."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Self, Unpack

import numpy as np

from realtime.aam.fitter import MIN_REFINEMENT_CONFIDENCE, REFIT_CONFIDENCE, Fit
from realtime.aam.workspace import create_workspace
from realtime.errors import InputError
from realtime.estimators.face_builder import FaceBuilder
from realtime.geometry.box import Box
from realtime.geometry.box_index import BoxIndex
from realtime.kernels.sampling import as_kernel_image
from realtime.results import Face
from realtime.serialization.loader import ModelChoice, load_model
from realtime.tracking.acquisition import acquire_faces
from realtime.tracking.appearance import TemplateExtractor
from realtime.tracking.detector_factory import open_detector
from realtime.tracking.frames import convert_frame, view_frame
from realtime.tracking.identities import ABRUPT_DISPLACEMENT, IdentityRegistry
from realtime.tracking.lost_track import LostTrack
from realtime.tracking.options import TrackerKeywords, TrackerOptions
from realtime.tracking.smoothing import get_previous_speed, get_speed
from realtime.tracking.track import Track, TrackUpdater

SEARCH_INTERVAL_SECONDS = 0.15
"""Between searches for additional faces, while a face is tracked and none was just lost."""
MAX_LOCAL_SEARCHES = 2
"""The number of most recently lost faces whose surroundings are searched separately."""
MAX_FULL_SEARCHES = 4
"""After the last new face of a group: each search may miss a few of its small faces."""
MAX_FAILED_FITS = 4
"""In one frame. It bounds the cost of a cluttered scene."""
TEMPLATE_INTERVAL_SECONDS = 0.4
PROVISIONAL_SECONDS = 10.0
"""For this long, a new id gives way to an earlier one if a better view shows the same person."""


def _convert_timestamp(timestamp: float) -> float:
    if not isinstance(timestamp, float | int | np.number) or not math.isfinite(timestamp):
        raise InputError(f"timestamp must be a finite number of seconds, got {timestamp!r}")
    return float(timestamp)


class Tracker:
    """Tracks faces through the frames of one source. See docs/api.md for the options."""

    def __init__(self, model: ModelChoice = None, **keywords: Unpack[TrackerKeywords]) -> None:
        self.options = options = TrackerOptions(**keywords)
        self.model = load_model(model)
        self._workspace = workspace = create_workspace()
        builder = FaceBuilder(
            self.model.estimator, options.fov_degrees, options.mirrored, workspace
        )
        self._updater = TrackUpdater(self.model, builder, workspace)
        self._templates = TemplateExtractor(self.model, workspace)
        self._detector = open_detector(options.detector, options.detector_model)
        self._identities = IdentityRegistry()
        self._tracks: list[Track] = []
        self._direct_layout: tuple | None = None
        """That of the last frame, if it needed no conversion."""
        self.reset()

    def reset(self) -> None:
        """Forget all tracks and people, as after a cut or a seek. Ids are not reused."""
        self._restart_search((0, 0))
        self._identities.absent_identities.clear()

    def close(self) -> None:
        self._detector.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def update(self, frame: np.ndarray, timestamp: float) -> list[Face]:
        """Return the faces in the next frame, longest tracked first. `timestamp` is in seconds."""
        if type(timestamp) is not float or timestamp - timestamp != 0:
            timestamp = _convert_timestamp(timestamp)
        image = self._view_frame(frame)
        self._update_tracks(image, timestamp)
        tracks = self._tracks
        if len(tracks) < self.options.max_faces and (
            not tracks
            or self._lost_tracks
            or not 0 <= timestamp - self._search_timestamp < SEARCH_INTERVAL_SECONDS
        ):
            self._search_faces(as_kernel_image(image), timestamp)
        return [self._updater.build_face(track) for track in tracks]

    def count_untracked_faces(self, frame: np.ndarray) -> int:
        """Return the number of faces in the last `frame` that `update` did not return.

        It searches the whole frame, as `fit` does, and changes no later result.
        """
        image = convert_frame(frame, self.options.color_order)
        boxes, known_boxes = self._detector.find_in_image(image), self._get_boxes()
        acquired = acquire_faces(boxes, partial(self._fit_box, image), known_boxes, MAX_FAILED_FITS)
        return sum(1 for _ in acquired)

    def _view_frame(self, frame: np.ndarray) -> np.ndarray:
        """Return `view_frame(frame)`, and restart the search if the frame size has changed."""
        is_array = type(frame) is np.ndarray
        layout = (frame.shape, frame.strides, frame.dtype) if is_array else None
        if is_array and layout == self._direct_layout:
            return frame
        image = view_frame(frame, self.options.color_order)
        if image.shape[:2] != self._frame_size:
            self._restart_search(image.shape[:2])
        self._direct_layout = layout if image is frame else None
        return image

    def _restart_search(self, frame_size: tuple[int, ...]) -> None:
        for track in self._tracks:
            self._identities.release_identity(track.identity, track.timestamp)
        self._tracks = []
        self._lost_tracks: list[LostTrack] = []
        self._search_timestamp = -math.inf
        self._full_search_count = 1
        self._frame_size = frame_size
        self._direct_layout = None

    def _get_boxes(self) -> list[Box]:
        return [track.box for track in self._tracks]

    def _update_tracks(self, image: np.ndarray, timestamp: float) -> None:
        tracks = self._tracks
        for track in tracks[:]:
            if not self._updater.update_track(track, image, timestamp):
                self._end_track(track)
        if len(tracks) > 1:
            self._resolve_collisions(image)
        for track in tracks[:]:
            is_due = not 0 <= timestamp - track.template_timestamp < TEMPLATE_INTERVAL_SECONDS
            if is_due or track.displacement > ABRUPT_DISPLACEMENT:
                self._verify_identity(track, image, is_due)

    def _end_track(self, track: Track) -> None:
        self._tracks.remove(track)
        self._identities.release_identity(track.identity, track.timestamp)
        speed = get_speed(track.arrays.smoothing_state)
        self._lost_tracks.append(LostTrack(track.identity.id, track.box, track.timestamp, speed))

    def _resolve_collisions(self, image: np.ndarray) -> None:
        """Where two tracks are on one face, end the one whose person it resembles less."""

        def compute_distance(track: Track) -> float:
            template = self._templates.extract_template(image, track.arrays.shape)
            return track.identity.compute_gallery_distance(template)

        index, tracks_by_box = BoxIndex(), dict[Box, Track]()
        for track in self._tracks[:]:
            box = track.box
            others = (tracks_by_box[each] for each in index.find_overlaps(box))
            if rival := next((other for other in others if other in self._tracks), None):
                self._end_track(max(track, rival, key=compute_distance))
            if track in self._tracks:
                index.add(box)
                tracks_by_box[box] = track

    def _verify_identity(self, track: Track, image: np.ndarray, is_due: bool) -> None:
        identity, timestamp = track.identity, track.timestamp
        template = self._templates.extract_template(image, track.arrays.shape)
        speed = 0.0
        if track.displacement > ABRUPT_DISPLACEMENT:
            speed = get_previous_speed(track.arrays.smoothing_state) / max(track.bounds[2], 1)
        if not identity.accept_template(template, timestamp, track.displacement, speed):
            self._tracks.remove(track)
            self._identities.release_identity(identity, identity.last_timestamp)
            self._start_track(image, track.get_fit(), track.box, timestamp)
            return
        if 0 <= timestamp - identity.first_timestamp < PROVISIONAL_SECONDS:
            track.identity = self._identities.correct_identity(identity, template)
        if is_due:
            track.template_timestamp = timestamp
            if track.confidence > REFIT_CONFIDENCE and not track.identity.is_disturbed:
                track.identity.add_template(template)

    def _start_track(self, image: np.ndarray, fit: Fit, box: Box, timestamp: float) -> None:
        template = self._templates.extract_template(image, fit.shape)
        identity = self._identities.assign_identity(
            template, timestamp, self._find_nearby_speeds(box, timestamp)
        )
        self._lost_tracks = [lost for lost in self._lost_tracks if lost.id != identity.id]
        self._tracks.append(self._updater.create_track(image, fit, identity, timestamp))

    def _find_nearby_speeds(self, box: Box, timestamp: float) -> dict[int, float]:
        """Return the speed in box sizes per second, by id, of the lost faces that reach `box`."""
        reachable = (lost for lost in self._lost_tracks if lost.is_reachable(box, timestamp))
        return {lost.id: lost.speed / max(lost.box.size, 1) for lost in reachable}

    def _search_faces(self, image: np.ndarray, timestamp: float) -> None:
        self._search_timestamp = timestamp
        self._lost_tracks = [lost for lost in self._lost_tracks if lost.is_retained(timestamp)]
        known_boxes, is_exhaustive = self._get_boxes(), self._full_search_count > 0
        boxes = self._detect_boxes(image, timestamp, known_boxes)
        free_count = self.options.max_faces - len(self._tracks)
        max_failures = MAX_FAILED_FITS + (free_count if is_exhaustive else 0)
        acquired = acquire_faces(boxes, partial(self._fit_box, image), known_boxes, max_failures)
        has_new_face = False
        for box, fit in islice(acquired, free_count):
            has_new_face |= not self._find_nearby_speeds(box, timestamp)
            self._start_track(image, fit, box, timestamp)
        # A new face suggests a cut or an arriving group, so the next frames are searched in full.
        if len(self._tracks) == self.options.max_faces:
            self._full_search_count = 0
        elif has_new_face:
            self._full_search_count = min(len(self._tracks), MAX_FULL_SEARCHES)
        elif is_exhaustive:
            self._full_search_count -= 1
        if self._full_search_count:
            self._search_timestamp = -math.inf

    def _detect_boxes(
        self, image: np.ndarray, timestamp: float, known_boxes: list[Box]
    ) -> Iterable[Box]:
        boxes: list[Box] = []
        for lost in self._lost_tracks[-MAX_LOCAL_SEARCHES:]:
            boxes += self._detector.find_near(image, lost.box, known_boxes + boxes)
        others = self._detector.find_in_frame(
            image, known_boxes + boxes, self._full_search_count > 0
        )
        if not self._lost_tracks:
            return others
        # A recently lost face has priority over a larger new one.
        return sorted(
            [*boxes, *others],
            key=lambda box: (not self._find_nearby_speeds(box, timestamp), -box.size),
        )

    def _fit_box(self, image: np.ndarray, box: Box) -> Fit:
        fit = self.model.fitter.fit_box(image, box, self._workspace)
        if fit.confidence > MIN_REFINEMENT_CONFIDENCE:
            return self.model.fitter.track_shape(image, fit.shape, self._workspace)
        return fit

"""Selection of the driver's face among passengers and photographs."""

from collections.abc import Sequence
from enum import Enum, auto

from realtime.attention.condition_timer import has_reached
from realtime.attention.face_record import FaceRecord
from realtime.attention.thresholds import Region
from realtime.errors import InputError
from realtime.results import Face

MIN_SIZE_RATIO = 1.4
"""A face that is larger than another by this factor is clearly larger."""
ESTABLISHMENT_SECONDS = 1.0
"""After this long as the driver, a face remains the driver through a loss of tracking."""
MIN_RIVALRY_SECONDS = 2.0
"""A comparable face that is in view for less, such as a pedestrian's, is ignored."""
RECORD_TIMEOUT_SECONDS = 60.0
MAX_OBSERVED_FRAME_SECONDS = 0.5
"""One frame counts for at most this much observed time."""
MAX_CLICK_DISTANCE_FACES = 0.75
"""From a face's center, in face sizes: this covers the whole head."""


class Ambiguity(Enum):
    NONE = auto()
    PENDING = auto()
    """The choice depends on whether a face is live, which is not known yet."""
    UNRESOLVED = auto()
    """Only the user can tell."""


class DriverSelector:
    def __init__(self, region: Region | None) -> None:
        self.ambiguity = Ambiguity.NONE
        self.driver_record: FaceRecord | None = None
        """The driver's record. The object stays the same when only the track's id changes."""
        self._region = region
        self._frame_size: tuple[int, int] | None = None
        self._records: dict[int, FaceRecord] = {}
        self._visible: list[FaceRecord] = []
        self._tied: list[FaceRecord] = []
        self._assign_driver(None)

    def select(
        self,
        faces: Sequence[Face],
        now: float,
        time_delta: float,
        frame_size: tuple[int, int] | None,
    ) -> Face | None:
        """Return the driver's face. Unless `ambiguity` is NONE, it is only the most likely one."""
        time_delta = min(time_delta, MAX_OBSERVED_FRAME_SECONDS)
        if frame_size != self._frame_size:
            self._rescale(frame_size)
        self._update_records(faces, now, time_delta)
        candidates = self._visible
        if self._region is not None and not self._is_pinned:
            candidates = self._filter_by_region(self._region)

        self.ambiguity, driver = Ambiguity.NONE, None
        if self.driver_record and self._is_established:
            driver = self._find_driver(self.driver_record, candidates)
            rivals = [record for record in candidates if record is not self.driver_record]
            if not self._is_pinned and (rivals or self._rival):
                self._compare_rivals(
                    self.driver_record, rivals, driver is not None, now, time_delta
                )
        if not self._is_established:
            driver = self._elect(candidates)
        if driver is None:
            return None
        if self._rival is None and self.ambiguity is Ambiguity.NONE:
            self._tenure_seconds += time_delta
        if self._is_established:
            for record in self._visible:
                record.is_passenger = record is not driver
        return driver.face

    def pin_at(self, x: float, y: float) -> Face | None:
        """Make the face at a pixel the driver's until further notice. Return it, or None."""
        record = min(
            self._visible, key=lambda item: item.location.compute_distance(x, y), default=None
        )
        if record is None:
            return None
        location = record.location
        if location.compute_distance(x, y) > MAX_CLICK_DISTANCE_FACES * location.size:
            return None
        self._assign_driver(record)
        self._is_pinned, self.ambiguity = True, Ambiguity.NONE
        return record.face

    def assign_largest(self) -> Face | None:
        """Select the largest face in the region. Return it, or None if there is none."""
        candidates = self._visible
        if self._region is not None and candidates:
            candidates = self._filter_by_region(self._region)
        record = max(candidates, key=lambda item: item.location.size, default=None)
        if record is None:
            return None
        self._assign_driver(record)
        return record.face

    @property
    def _is_established(self) -> bool:
        return self._is_pinned or has_reached(self._tenure_seconds, ESTABLISHMENT_SECONDS)

    def _assign_driver(self, record: FaceRecord | None) -> None:
        self.driver_record = record
        self._is_pinned = False
        self._tenure_seconds = self._rivalry_seconds = 0.0
        self._rival: FaceRecord | None = None
        self._tied = []

    def _rescale(self, frame_size: tuple[int, int] | None) -> None:
        """Scale the recorded locations when a stream changes its resolution."""
        previous, self._frame_size = self._frame_size, frame_size
        if previous and frame_size:
            for record in self._records.values():
                record.rescale(frame_size[0] / previous[0], frame_size[1] / previous[1])

    def _update_records(self, faces: Sequence[Face], now: float, time_delta: float) -> None:
        previous, self._visible = self._visible, []
        for face in faces:
            record = self._records.get(face.id)
            if record is None:
                self._records = {
                    face_id: item
                    for face_id, item in self._records.items()
                    if item is self.driver_record or now - item.seen_time <= RECORD_TIMEOUT_SECONDS
                }
                record = self._records[face.id] = FaceRecord(face, now)
            elif record not in previous:
                record.resume(face)
            record.update(face, now, time_delta)
            self._visible.append(record)

    def _filter_by_region(self, region: Region) -> list[FaceRecord]:
        """Use mean locations, so that leaning into or out of the region changes nothing."""
        if self._frame_size is None:
            raise InputError("driver_region needs the frame size, and these results have none")
        (width, height), (left, top, right, bottom) = self._frame_size, region
        return [
            record
            for record in self._visible
            if left <= record.mean_location.x / width <= right
            and top <= record.mean_location.y / height <= bottom
        ]

    def _find_driver(
        self, incumbent: FaceRecord, candidates: list[FaceRecord]
    ) -> FaceRecord | None:
        """Return `incumbent` if its face is visible, under its own id or a new one."""
        if incumbent in candidates:
            return incumbent
        mean = incumbent.mean_location
        has_region = self._region is not None and not self._is_pinned
        matches = [
            record
            for record in candidates
            if not record.is_passenger
            and (
                mean.is_near(record.location)
                or incumbent.location.is_near(record.location)
                or (has_region and mean.has_similar_size(record.location))
            )
        ]
        if not matches:
            return None
        match = min(matches, key=lambda item: mean.compute_distance(*item.location[:2]))
        self._records.pop(incumbent.face.id, None)
        self._records[match.face.id] = incumbent
        incumbent.continue_as(match)
        self._visible = [incumbent if record is match else record for record in self._visible]
        candidates.remove(match)
        return incumbent

    def _compare_rivals(
        self,
        incumbent: FaceRecord,
        rivals: list[FaceRecord],
        is_visible: bool,
        now: float,
        time_delta: float,
    ) -> None:
        """Clear the selection, or set `ambiguity`, if one of `rivals` may be the driver."""
        size = incumbent.mean_location.size
        live_rivals = [record for record in rivals if record.is_live]
        if live_rivals and not incumbent.was_live and (is_visible or not incumbent.is_undecided):
            self._assign_driver(None)
            return
        for record in live_rivals if incumbent.was_live else rivals:
            is_larger = record.mean_location.size >= MIN_SIZE_RATIO * size
            if is_larger and has_reached(record.observed_seconds, ESTABLISHMENT_SECONDS):
                self._assign_driver(None)
                return

        comparable = [item for item in live_rivals if MIN_SIZE_RATIO * _get_size(item) > size]
        if comparable and is_visible:
            self._rival = comparable[0]
            self._rivalry_seconds += time_delta
        elif self._rival and self._is_rivalry_over(self._rival, bool(comparable), now):
            self._rival, self._rivalry_seconds = None, 0.0
        if has_reached(self._rivalry_seconds, MIN_RIVALRY_SECONDS):
            self.ambiguity = Ambiguity.UNRESOLVED

    def _is_rivalry_over(self, rival: FaceRecord, has_comparable: bool, now: float) -> bool:
        """A rival that outlasted `_tenure_seconds` may be a driver who has slumped out of view."""
        if rival in self._visible:
            return not has_comparable
        has_left = has_reached(now - rival.seen_time, MIN_RIVALRY_SECONDS)
        return has_left and self._rivalry_seconds < max(self._tenure_seconds, MIN_RIVALRY_SECONDS)

    def _elect(self, candidates: list[FaceRecord]) -> FaceRecord | None:
        """Choose among `candidates` while no driver is established."""
        if any(record not in candidates for record in self._tied):
            # The face that has gone may be that of a driver who has slumped out of view.
            self.ambiguity = Ambiguity.UNRESOLVED
            return None
        if not candidates:
            return None
        live = [record for record in candidates if record.is_live]
        eligible = [item for item in candidates if item.is_live or item.is_undecided or not live]
        largest = _find_largest(eligible)
        self._tied = [record for record in largest if record.is_live]
        if len(self._tied) < 2:
            self._tied = []
        if len(largest) > 1 or (live and largest[0].is_undecided):
            is_pending = not self._tied and any(record.is_undecided for record in largest)
            self.ambiguity = Ambiguity.PENDING if is_pending else Ambiguity.UNRESOLVED
            self._tenure_seconds = 0.0
            # Meanwhile the live face is watched, so that a photograph cannot delay a sleep alarm.
            largest = _find_largest(live) if is_pending else []
        if len(largest) != 1:
            return None
        if self.driver_record is None or self._find_driver(self.driver_record, largest) is None:
            self._assign_driver(largest[0])
        return self.driver_record


def _find_largest(records: list[FaceRecord]) -> list[FaceRecord]:
    """Return the records that no other one is clearly larger than."""
    max_size = max(map(_get_size, records), default=0.0)
    return [record for record in records if MIN_SIZE_RATIO * _get_size(record) > max_size]


def _get_size(record: FaceRecord) -> float:
    return record.mean_location.size

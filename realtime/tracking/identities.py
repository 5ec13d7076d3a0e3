"""The people of one run, and the matching of a face to them. Nothing here is ever stored.

The limits are template distances. They lie below those between the training people of London and
Pointing'04 in equal poses, for all but about one pair in a hundred.
"""

import math
from collections.abc import Mapping
from itertools import count

import numpy as np

from realtime.tracking.appearance import compare_templates

MAX_RETURN_DISTANCE = 0.055
"""For a face at any time and position."""
MAX_NEARBY_DISTANCE = 0.058
"""For a face that appears soon after a loss, at a position that the lost face could reach."""
MAX_TRACKED_DISTANCE = 0.055
"""For a face that was tracked without interruption, but moved abruptly."""
VARIABILITY_WEIGHT, VARIABILITY_DECAY = 1.5, 0.8
EXPOSURE_SECONDS, TOLERANCE_PER_BOX_SIZE, MAX_MOTION_TOLERANCE = 0.06, 0.3, 0.12
"""Those two limits grow by a tolerance, from `Identity.variability` and from the distance that the
head has moved: noise, turning and blur all separate the templates of one person."""
TOLERANCE_SECONDS = 1.5
"""After a loss the tolerance falls to zero within this time, in which people can change seats."""
ABRUPT_DISPLACEMENT, CUT_DISPLACEMENT, JUMP_DISPLACEMENT = 0.014, 0.04, 0.08
TOLERANCE_PER_DISPLACEMENT = 0.5
"""A `Track.displacement` above the first may be a change of person. Up to the second it may also be
a hand, so the limit is higher. Above the third the fit has jumped, and motion excuses nothing."""
MIN_DISTURBANCE_DISTANCE, MAX_DISTURBANCE_SECONDS = 0.13, 0.8
"""A template this far from the last shows occlusion or blur, and is ignored for up to this long."""
MAX_STILL_VARIABILITY = 0.005
"""A face that was this constant, and is then disturbed without any displacement, was replaced."""
MIN_OCCLUSION_SECONDS = 0.15
"""A face that appears sooner after an occluded face was lost is likely to be the occluder."""
MIN_AMBIGUITY_RATIO = 1.2
"""The match is ambiguous if another person's distance is within this factor of the best,
relative to their limits, and within its square as it is."""
MIN_NOVELTY_DISTANCE = 0.03
"""A template that is closer to a stored one adds nothing to a gallery."""
MAX_TEMPLATES = 16
MAX_ABSENT_IDENTITIES = 128
"""Beyond it, the person who has been absent longest is forgotten."""


class Identity:
    """One person: an id, their latest template, and a gallery of dissimilar earlier ones."""

    def __init__(self, face_id: int, template: np.ndarray, timestamp: float) -> None:
        self.id = face_id
        self.first_timestamp = self.last_timestamp = timestamp
        self.latest_template = template
        self.gallery = [template]
        self.variability: float | None = None
        """The decaying maximum of the distances between consecutive templates."""
        self.is_disturbed = False

    def compute_tolerance(self, speed: float, timestamp: float) -> float:
        """`speed` is in box sizes per second."""
        distance = speed * (EXPOSURE_SECONDS + abs(timestamp - self.last_timestamp))
        motion_tolerance = min(TOLERANCE_PER_BOX_SIZE * distance, MAX_MOTION_TOLERANCE)
        return VARIABILITY_WEIGHT * (self.variability or 0) + motion_tolerance

    def accept_template(
        self, template: np.ndarray, timestamp: float, displacement: float, speed: float
    ) -> bool:
        """Return False if the track has moved to another person. See `Track.displacement`."""
        distance, variability = self.compute_latest_distance(template), self.variability
        if variability is not None:
            limit = math.inf
            if displacement > JUMP_DISPLACEMENT:
                limit = MAX_TRACKED_DISTANCE + variability
            elif displacement > ABRUPT_DISPLACEMENT and not self.is_disturbed:
                limit = MAX_TRACKED_DISTANCE + self.compute_tolerance(speed, timestamp)
                limit += TOLERANCE_PER_DISPLACEMENT * max(0, CUT_DISPLACEMENT - displacement)
            elif variability < MAX_STILL_VARIABILITY and not self.is_disturbed:
                limit = MIN_DISTURBANCE_DISTANCE
            if distance > limit and self.compute_gallery_distance(template) > limit:
                return False
            self.is_disturbed = (
                distance > max(MIN_DISTURBANCE_DISTANCE, 2 * variability)
                and abs(timestamp - self.last_timestamp) < MAX_DISTURBANCE_SECONDS
            )
        if not self.is_disturbed:
            self.latest_template, self.last_timestamp = template, timestamp
            self.variability = max(distance, VARIABILITY_DECAY * (variability or 0))
        return True

    def compute_nearby_limit(self, speed: float, timestamp: float) -> float:
        """Return the largest distance for a face that this lost person could have reached."""
        absence = abs(timestamp - self.last_timestamp)
        if self.is_disturbed and absence < MIN_OCCLUSION_SECONDS:
            return MAX_RETURN_DISTANCE
        weight = max(0, 1 - absence / TOLERANCE_SECONDS)
        return MAX_NEARBY_DISTANCE + weight * self.compute_tolerance(speed, timestamp)

    def compute_latest_distance(self, template: np.ndarray) -> float:
        return next(compare_templates((self.latest_template,), template))

    def compute_gallery_distance(self, template: np.ndarray) -> float:
        return min(compare_templates(self.gallery, template))

    def compute_distance(self, template: np.ndarray) -> float:
        return min(self.compute_latest_distance(template), self.compute_gallery_distance(template))

    def add_template(self, template: np.ndarray) -> None:
        """Add `template` if it is novel. In a full gallery it replaces the most similar one."""
        distances = list(compare_templates(self.gallery, template))
        if min(distances) < MIN_NOVELTY_DISTANCE:
            return
        if len(self.gallery) < MAX_TEMPLATES:
            self.gallery.append(template)
        else:
            self.gallery[distances.index(min(distances))] = template

    def coexisted_with(self, other: "Identity") -> bool:
        """Return whether their periods overlap, which suggests that they are two people."""
        return (
            self.first_timestamp <= other.last_timestamp
            and other.first_timestamp <= self.last_timestamp
        )


class IdentityRegistry:
    """Issues ids, and holds the identities that no track has at the moment."""

    def __init__(self) -> None:
        self._ids = count()
        self.absent_identities: list[Identity] = []

    def release_identity(self, identity: Identity, last_timestamp: float) -> None:
        identity.last_timestamp = last_timestamp
        self.absent_identities.append(identity)
        del self.absent_identities[:-MAX_ABSENT_IDENTITIES]

    def assign_identity(
        self, template: np.ndarray, timestamp: float, nearby_speeds: Mapping[int, float]
    ) -> Identity:
        """Return the absent person that `template` matches, or else a new one.

        `nearby_speeds` has the last speed, by id, of each lost face that could have reached it.
        """
        identity = self._take_match(self.absent_identities, template, timestamp, nearby_speeds)
        return identity or Identity(next(self._ids), template, timestamp)

    def correct_identity(self, identity: Identity, template: np.ndarray) -> Identity:
        """Return an earlier person that the new `identity` turns out to be, or else `identity`."""
        if not self.absent_identities:
            return identity
        start = identity.first_timestamp
        candidates = [each for each in self.absent_identities if each.last_timestamp < start]
        return self._take_match(candidates, template, identity.last_timestamp, {}) or identity

    def _take_match(
        self,
        candidates: list[Identity],
        template: np.ndarray,
        timestamp: float,
        nearby_speeds: Mapping[int, float],
    ) -> Identity | None:
        def compute_score(identity: Identity) -> float:
            limit = MAX_RETURN_DISTANCE
            if identity.id in nearby_speeds:
                limit = identity.compute_nearby_limit(nearby_speeds[identity.id], timestamp)
            return distances[identity] / limit

        distances = {identity: identity.compute_distance(template) for identity in candidates}
        scores = {identity: compute_score(identity) for identity in candidates}
        best = min(scores, key=scores.__getitem__, default=None)
        if best is None or not scores[best] < 1:
            return None
        for other, score in scores.items():
            is_close = score < MIN_AMBIGUITY_RATIO * scores[best]
            is_close &= distances[other] < MIN_AMBIGUITY_RATIO**2 * distances[best]
            if is_close and other is not best and other.coexisted_with(best):
                return None
        self.absent_identities.remove(best)
        best.latest_template, best.last_timestamp = template, timestamp
        best.is_disturbed = False
        return best

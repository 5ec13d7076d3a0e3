"""The state that the estimators keep between the frames of one track."""

from dataclasses import dataclass

from realtime.estimators.eye_state import CLOSED, LOWERED, NOT_VISIBLE
from realtime.estimators.pose_label import NO_LABEL

MAX_BLINK_SECONDS = 0.35
MAX_GLANCE_SECONDS = 2.0


@dataclass(slots=True)
class FaceHistory:
    label: int = NO_LABEL
    """In the image as it is, before any correction for mirroring."""
    lowered_since: float | None = None
    """For the eye estimator of model formats 1 and 2."""

    def update_eyes_closed(self, state: float, timestamp: float) -> bool | None:
        """Return `Face.eyes_closed`. Only their duration separates lowered from closed eyes."""
        if state != LOWERED:
            self.lowered_since = None
            return None if state == NOT_VISIBLE else state == CLOSED
        if self.lowered_since is None:
            self.lowered_since = timestamp
        duration = timestamp - self.lowered_since
        return None if MAX_BLINK_SECONDS < duration < MAX_GLANCE_SECONDS else True

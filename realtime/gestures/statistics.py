"""The totals of one face over a run."""

import numpy as np

from realtime.gestures.facial import find_blinks
from realtime.gestures.signals import LABELS, FaceSignals

SUMMARY_COLUMNS = (
    "duration",
    "tracked_seconds",
    "coverage",
    "blink_count",
    "blinks_per_minute",
    "perclos",
)
LABEL_COLUMNS = tuple(f"{label}_seconds" for label in LABELS)


def summarize_signals(signals: FaceSignals) -> dict[str, float | None]:
    """Return the values of SUMMARY_COLUMNS. Rates are over the time in which the eyes were seen."""
    tracked_seconds = float(signals.durations.sum())
    eyes_seen_seconds = float(signals.durations[~np.isnan(signals.eyes_closed)].sum())
    blink_count = blinks_per_minute = perclos = None
    if eyes_seen_seconds:
        blink_count = len(find_blinks(signals))
        blinks_per_minute = 60 * blink_count / eyes_seen_seconds
        perclos = float(signals.durations[signals.eyes_closed == 1].sum()) / eyes_seen_seconds
    duration = signals.source_duration
    coverage = tracked_seconds / duration if duration else None
    values = duration, tracked_seconds, coverage, blink_count, blinks_per_minute, perclos
    return dict(zip(SUMMARY_COLUMNS, values, strict=True))


def sum_label_seconds(signals: FaceSignals) -> dict[str, float]:
    """Return the values of LABEL_COLUMNS, or nothing for a face that never had a label."""
    if np.isnan(signals.label_indices).all():
        return {}
    return {
        column: float(signals.durations[signals.label_indices == index].sum())
        for index, column in enumerate(LABEL_COLUMNS)
    }

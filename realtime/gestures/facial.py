"""Blinks, smiles and yawns."""

from collections.abc import Iterator

import numpy as np

from realtime.attention.thresholds import Thresholds
from realtime.gestures.signals import FaceSignals

MAX_BLINK_SECONDS = 0.5
"""Spontaneous blinks last 0.1 to 0.4 s."""
BLINK_START_FRACTION, BLINK_END_FRACTION = 0.5, 0.6
"""Of the face's baseline eye openness. At 30 fps, many blinks have no fully closed frame."""
BASELINE_WINDOW_SECONDS = 3.0
MIN_BASELINE_OPENNESS = 0.3
"""Below it, as in a squint or a downward glance, only `eyes_closed` starts a blink."""
SMILE_START, SMILE_END = 0.5, 0.35
"""Mean of the two smile blendshapes. On portraits it clusters below 0.1 and above 0.6."""
MIN_SMILE_SECONDS = 0.4
"""Speech stretches the lips for less than this."""
YAWN_END_FRACTION = 0.8
"""Of the driver monitor's default `yawn_openness`, at which a yawn starts."""

Interval = tuple[float, float]


def find_blinks(signals: FaceSignals) -> list[Interval]:
    """Return the short closures of both eyes that have open eyes before and after them."""
    openness, is_closed = signals.eye_openness, signals.eyes_closed == 1
    baseline = _compute_baseline(openness, signals.durations)
    baseline[baseline < MIN_BASELINE_OPENNESS] = 0
    is_closing = is_closed | (openness < BLINK_START_FRACTION * baseline)
    # `eyes_closed` can be None for half-closed lids, which every blink passes through.
    starts = is_closing | np.isnan(signals.eyes_closed)
    continues = starts | (openness < BLINK_END_FRACTION * baseline)
    follows_gap = np.append(signals.follows_gap, True)
    intervals = (
        _get_interval(signals, first, stop)
        for first, stop in _find_runs(signals, starts, continues)
        if is_closing[first:stop].any() and not follows_gap[first] and not follows_gap[stop]
    )
    return [(start, end) for start, end in intervals if round(end - start, 3) <= MAX_BLINK_SECONDS]


def find_smiles(signals: FaceSignals) -> list[Interval]:
    smile = np.where(signals.mouth_openness < Thresholds.yawn_openness, signals.smile, 0)
    return _find_sustained(signals, smile, SMILE_START, SMILE_END, MIN_SMILE_SECONDS)


def find_yawns(signals: FaceSignals) -> list[Interval]:
    level, min_seconds = Thresholds.yawn_openness, Thresholds.yawn_seconds
    return _find_sustained(
        signals, signals.mouth_openness, level, YAWN_END_FRACTION * level, min_seconds
    )


def _compute_baseline(openness: np.ndarray, durations: np.ndarray) -> np.ndarray:
    """Return the running median of the known values of `openness`."""
    from scipy.ndimage import median_filter

    baseline, is_known = np.zeros(len(openness)), ~np.isnan(openness)
    if is_known.any() and (frame_seconds := np.median(durations)) > 0:
        size = min(round(BASELINE_WINDOW_SECONDS / frame_seconds), np.count_nonzero(is_known))
        baseline[is_known] = median_filter(openness[is_known], max(1, size), mode="reflect")
    return baseline


def _find_sustained(
    signals: FaceSignals, values: np.ndarray, start_level: float, end_level: float, seconds: float
) -> list[Interval]:
    runs = _find_runs(signals, values >= start_level, values >= end_level)
    intervals = (_get_interval(signals, first, stop) for first, stop in runs)
    return [(start, end) for start, end in intervals if round(end - start, 3) >= seconds]


def _find_runs(
    signals: FaceSignals, starts: np.ndarray, continues: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Yield the index ranges that begin where `starts` holds and last while `continues` does."""
    stops = np.append(np.flatnonzero(~continues | signals.follows_gap), len(continues))
    start_indices = np.flatnonzero(starts)
    run_stops = stops[np.searchsorted(stops, start_indices, side="right")]
    run_stops, first_of_run = np.unique(run_stops, return_index=True)
    return zip(start_indices[first_of_run].tolist(), run_stops.tolist(), strict=True)


def _get_interval(signals: FaceSignals, first: int, stop: int) -> Interval:
    end = signals.timestamps[stop - 1] + signals.durations[stop - 1]
    return float(signals.timestamps[first]), float(end)

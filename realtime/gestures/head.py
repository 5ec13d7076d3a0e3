"""Nods and head shakes: brief excursions of the pitch and of the yaw."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks, peak_widths

from realtime.gestures.facial import Interval
from realtime.gestures.signals import FaceSignals

SAMPLE_RATE_HZ = 50
"""The angles are resampled, because frame times may be uneven."""
MIN_AMPLITUDE_DEGREES = 5.0
"""Well above the jitter of the angles."""
MAX_HALF_WIDTH_SECONDS = 0.6
"""Duration of an excursion at half its amplitude. A glance dwells for longer."""
MIN_HALF_WIDTH_SECONDS = 0.08
"""A head oscillates at up to about 5 Hz. A narrower peak is a fitting error."""
WINDOW_SECONDS = 1.6
"""The head must leave and return within this time."""
MAX_PAUSE_SECONDS = 0.3
"""Excursions that are closer than this belong to one gesture."""
MAX_CROSS_AXIS_RATIO = 0.8
"""The other angle's range during an excursion, over its amplitude."""
EXTENT_HEIGHT_FRACTION = 0.9
"""An excursion starts and ends this fraction of its amplitude below its peak."""


class Excursion(NamedTuple):
    start: float
    end: float
    sign: int


def find_nods(signals: FaceSignals) -> list[Interval]:
    """A nod is one or more quick movements down and back up."""
    return [
        _get_extent(group)
        for times, yaw, pitch in _resample_segments(signals)
        for group in _group_excursions(_find_excursions(times, pitch, yaw, sign=-1))
    ]


def find_head_shakes(signals: FaceSignals) -> list[Interval]:
    """A head shake reverses direction at least twice. One reversal is a glance."""
    return [
        _get_extent(group)
        for times, yaw, pitch in _resample_segments(signals)
        for group in _group_excursions(
            _find_excursions(times, yaw, pitch, 1) + _find_excursions(times, yaw, pitch, -1)
        )
        if len({excursion.sign for excursion in group}) == 2
    ]


def _resample_segments(signals: FaceSignals) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield evenly sampled times, yaw and pitch for each uninterrupted segment."""
    samples = np.stack([signals.timestamps, signals.yaw, signals.pitch])
    for segment in np.split(samples, np.flatnonzero(signals.follows_gap), axis=1):
        timestamps, yaw, pitch = segment[:, np.isfinite(segment).all(axis=0)]
        # No excursion is resolved at a lower frame rate.
        if len(timestamps) >= 3 and np.median(np.diff(timestamps)) <= MAX_HALF_WIDTH_SECONDS:
            times = np.arange(timestamps[0], timestamps[-1], 1 / SAMPLE_RATE_HZ)
            yield times, np.interp(times, timestamps, yaw), np.interp(times, timestamps, pitch)


def _find_excursions(
    times: np.ndarray, angles: np.ndarray, cross_angles: np.ndarray, sign: int
) -> list[Excursion]:
    values = sign * angles
    peaks, properties = find_peaks(
        values,
        prominence=MIN_AMPLITUDE_DEGREES,
        width=(MIN_HALF_WIDTH_SECONDS * SAMPLE_RATE_HZ, MAX_HALF_WIDTH_SECONDS * SAMPLE_RATE_HZ),
        wlen=round(WINDOW_SECONDS * SAMPLE_RATE_HZ),
        plateau_size=(None, MAX_HALF_WIDTH_SECONDS * SAMPLE_RATE_HZ),
    )
    prominence_data = [properties[key] for key in ("prominences", "left_bases", "right_bases")]
    firsts, lasts = peak_widths(values, peaks, EXTENT_HEIGHT_FRACTION, prominence_data)[2:]
    return [
        Excursion(float(times[first]), float(times[last]), sign)
        for first, last, amplitude in zip(
            np.floor(firsts).astype(int),
            np.ceil(lasts).astype(int),
            prominence_data[0],
            strict=True,
        )
        if np.ptp(cross_angles[first : last + 1]) <= MAX_CROSS_AXIS_RATIO * amplitude
    ]


def _group_excursions(excursions: list[Excursion]) -> list[list[Excursion]]:
    groups: list[list[Excursion]] = []
    group_end = -np.inf
    for excursion in sorted(excursions):
        if excursion.start > group_end + MAX_PAUSE_SECONDS:
            groups.append([])
        groups[-1].append(excursion)
        group_end = max(group_end, excursion.end)
    return groups


def _get_extent(group: list[Excursion]) -> Interval:
    return group[0].start, max(excursion.end for excursion in group)

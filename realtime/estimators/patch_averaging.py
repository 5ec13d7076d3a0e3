"""Averaging of a tracked patch over frames, to the degree that sensor noise hides its detail."""

import numpy as np

from realtime.kernels.jit import leaf_kernel
from realtime.kernels.simd import LANES, load, reduce_sum, store, to_floats

MIN_GAIN = 0.3
"""The least weight of a new frame. It leaves 42% of the noise's standard deviation."""
GAIN_PER_NOISE_FRACTION = 4.0
"""The weight falls from 1 by this multiple of the noise's fraction of the patch's variance."""
NOISE_GAIN, MAX_NOISE_RATIO = 0.2, 1.5
"""The noise estimate follows the squared change, which is capped so that a blink adds little."""
MIN_NOISE = 0.05
"""Squared gray levels. It lets the estimate rise after identical frames."""

_NOISE, _FRAME_COUNT, _AVERAGE = 0, 1, LANES


def create_averaging_states(shape: tuple[int, ...], pixel_count: int) -> np.ndarray:
    """Return an array of states for up to `pixel_count` pixels, a multiple of LANES."""
    return np.zeros((*shape, _AVERAGE + pixel_count), np.float32)


@leaf_kernel
def average_patch(state: np.ndarray, patch: np.ndarray, variance: float) -> None:
    """Replace `patch`, whose pixels have this `variance`, by its running average.

    A change that is large relative to the noise replaces the average at once.
    """
    squares = to_floats(0)
    for i in range(0, len(patch), LANES):
        difference = load(patch, i) - load(state, _AVERAGE + i)
        squares = squares + difference * difference
    change, gain = reduce_sum(squares) / len(patch) + MIN_NOISE, 1.0
    if state[_FRAME_COUNT] < 2:
        state[_NOISE], state[_FRAME_COUNT] = change, state[_FRAME_COUNT] + 1
    else:
        noise = state[_NOISE]
        gain = max(MIN_GAIN, 1 - GAIN_PER_NOISE_FRACTION * noise / variance, 1 - noise / change)
        state[_NOISE] += NOISE_GAIN * (min(change, MAX_NOISE_RATIO * noise) - noise)
    for i in range(0, len(patch), LANES):
        average = load(state, _AVERAGE + i)
        average = average + (load(patch, i) - average) * to_floats(gain)
        store(state, _AVERAGE + i, average)
        store(patch, i, average)

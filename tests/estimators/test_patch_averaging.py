import numpy as np
import pytest

from realtime.estimators.patch_averaging import average_patch, create_averaging_states

PIXEL_COUNT = 768
STRIPES = np.sin(np.arange(PIXEL_COUNT) / 3) * np.sqrt(2)


def average_frames(frames):
    state, patches = create_averaging_states((), PIXEL_COUNT), np.array(frames, np.float32)
    for patch in patches:
        average_patch(state, patch, float(patch.var()))
    return patches


def test_first_patch_is_unchanged():
    np.testing.assert_array_equal(
        average_frames([100 + 30 * STRIPES])[0], np.float32(100 + 30 * STRIPES)
    )


@pytest.mark.parametrize(("contrast", "expected_deviation"), [(3, 2 * 0.42), (60, 2)])
def test_noise_is_reduced_only_where_it_hides_detail(contrast, expected_deviation):
    signal = 100 + contrast * STRIPES
    patches = average_frames(signal + np.random.default_rng(0).normal(0, 2, (60, PIXEL_COUNT)))
    assert (patches[30:] - signal).std() == pytest.approx(expected_deviation, rel=0.05)


def test_change_above_noise_passes_in_one_frame():
    signs = np.repeat([1, -1], [30, 1])[:, None]
    patch = average_frames(
        100 + 4 * signs * STRIPES + np.random.default_rng(0).normal(0, 2, (31, PIXEL_COUNT))
    )[-1]
    assert np.mean((patch - 100) * STRIPES) == pytest.approx(-4, abs=0.8)

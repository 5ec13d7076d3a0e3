import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import types
from scipy import ndimage

from realtime.errors import InputError
from realtime.kernels.jit import IMAGE_TYPE, VECTOR_TYPE, compile_unchecked
from realtime.kernels.sampling import as_kernel_image, sample_bilinear
from realtime.tracking.frames import view_frame
from support.strategies import generators


def sample_image(image, xs, ys, tap_spacing=1):
    out = np.empty(len(xs), np.float32)
    sample_bilinear(as_kernel_image(image), np.float32(xs), np.float32(ys), tap_spacing, out)
    return out


@given(generators, st.sampled_from([1, 3, 4]), st.integers(1, 20), st.integers(4, 20))
def test_sampling_matches_scipy_on_luma(rng, channels, height, width):
    image = rng.integers(256, size=(height, width, channels), dtype=np.uint8)
    gray = image[..., :3] @ [0.114, 0.587, 0.299] if channels > 1 else image[..., 0] * 1.0
    xs, ys = rng.uniform(-5, 25, (2, 64))
    expected = ndimage.map_coordinates(gray, [ys, xs], order=1, mode="nearest")
    np.testing.assert_allclose(sample_image(image, xs, ys), expected, atol=0.6)


@given(generators, st.sampled_from([1, 3, 4]), st.sampled_from(["bgr", "rgb"]))
def test_view_with_padded_rows_samples_like_copy(rng, channels, color_order):
    buffer = rng.integers(256, size=(9, 16, channels), dtype=np.uint8)
    view = view_frame(buffer[:, 2:12], color_order)
    assert np.shares_memory(view, buffer)
    argument_types = IMAGE_TYPE, VECTOR_TYPE, VECTOR_TYPE, types.intp, VECTOR_TYPE
    (xs, ys), out = rng.uniform(-2, 12, (2, 64)), np.empty(64, np.float32)
    compile_unchecked(sample_bilinear, *argument_types)(
        view, np.float32(xs), np.float32(ys), 1, out
    )
    np.testing.assert_array_equal(out, sample_image(view.copy(), xs, ys))
    np.testing.assert_array_equal(as_kernel_image(view), view)


@given(generators, st.integers(1, 9))
def test_tap_spacing_does_not_shift_samples(rng, tap_spacing):
    ramp = np.add.outer(np.arange(60), 3 * np.arange(60)).astype(np.uint8)
    xs, ys = rng.uniform(10, 50, (2, 16))
    np.testing.assert_allclose(sample_image(ramp, xs, ys, tap_spacing), ys + 3 * xs, atol=1e-2)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("tap_spacing", [1, 2, 7, 64])
def test_sampling_stays_inside_image(channels, tap_spacing):
    buffer = np.full((9, 5, channels), 255, np.uint8)
    buffer[3:6] = 10
    extremes = [np.nan, np.inf, -np.inf, 1e30, -1e30, 3e9, -1, 4.99]
    xs, ys = np.reshape(np.meshgrid(extremes, extremes), (2, -1))
    np.testing.assert_allclose(sample_image(buffer[3:6], xs, ys, tap_spacing), 10, atol=1e-3)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (None, "NumPy array"),
        ([[1, 2]], "NumPy array"),
        (np.zeros((4, 4), np.float32), "uint8"),
        (np.zeros((4, 4, 2), np.uint8), "channels"),
        (np.zeros(4, np.uint8), "channels"),
        (np.zeros((0, 4), np.uint8), "empty"),
        (np.zeros((1, 16_385), np.uint8), "at most 16384"),
    ],
)
def test_invalid_image_is_refused(image, message):
    with pytest.raises(InputError, match=message):
        as_kernel_image(image)


def test_original_image_stays_writable():
    image = np.zeros((4, 4, 3), np.uint8)
    assert not as_kernel_image(image).flags.writeable
    assert image.flags.writeable

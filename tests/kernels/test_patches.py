import numpy as np
import pytest
from scipy import ndimage

from realtime.kernels.convolution import ACTIVATION_BITS
from realtime.kernels.patches import normalize_contrast, sample_patch
from realtime.kernels.sampling import as_kernel_image


@pytest.mark.parametrize("step", [1, 0.7j, -0.9 + 0.8j])
def test_patch_matches_bilinear_reference(step):
    image = np.random.default_rng(0).integers(256, size=(30, 40), dtype=np.uint8)
    rows, columns = np.indices((19, 24))
    points = 12.3 + 20.1j + step * (columns - 11.5 + 1j * (rows - 9))
    expected = ndimage.map_coordinates(image, [points.imag, points.real], float, 1, "nearest")
    actual = sample_patch(as_kernel_image(image), 12.3 + 20.1j, step, (24, 19))
    np.testing.assert_allclose(actual, expected, atol=0.01)


@pytest.mark.parametrize("supersampling", [1, 2, 3])
def test_supersampling_averages_blocks(supersampling):
    step = 2 * supersampling
    image = np.random.default_rng(0).integers(256, size=(5 * step, 8 * step), dtype=np.uint8)
    center = complex(8 * step - 1, 5 * step - 1) / 2
    actual = sample_patch(as_kernel_image(image), center, step, (8, 5), supersampling)
    np.testing.assert_allclose(actual, image.reshape(5, step, 8, step).mean(axis=(1, 3)), atol=0.01)


@pytest.mark.parametrize("size", [(3, 8), (16, 21), (40, 40)])
def test_contrast_normalization_matches_reference(size):
    gray = np.random.default_rng(0).uniform(0, 255, size).astype(np.float32)
    mean = ndimage.uniform_filter(gray, 11, mode="nearest")
    deviation = ndimage.uniform_filter(np.abs(gray - mean), 11, mode="nearest")
    expected = np.pad((gray - mean) / (deviation + 0.2 + 0.015 * mean), 1)
    actual = normalize_contrast(gray) / 2**ACTIVATION_BITS
    np.testing.assert_allclose(actual, expected, atol=0.005)

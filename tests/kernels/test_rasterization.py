"""The drawing kernels, against NumPy references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.kernels.rasterization import blend_mask, draw_segments

COLOR = (10, 200, 90)


def generate_image(seed=0):
    return np.random.default_rng(seed).integers(256, size=(30, 40, 3), dtype=np.uint8)


def blend_reference(image, alpha):
    return image + alpha[..., None] * (np.array(COLOR) - image)


def compute_reference_alpha(vertices, segments, feather):
    grid = np.dstack(np.meshgrid(np.arange(40), np.arange(30)))
    alphas = []
    for start, end in vertices[segments]:
        direction = (end - start)[:2]
        t = ((grid - start[:2]) @ direction / max(direction @ direction, 1e-9)).clip(0, 1)
        nearest = start + t[..., None] * (end - start)
        distance = np.linalg.norm(grid - nearest[..., :2], axis=2)
        alphas.append(((nearest[..., 2] - distance) / feather + 0.5).clip(0, 1) * nearest[..., 3])
    return np.max(alphas, axis=0)


@given(seed=st.integers(0, 999), feather=st.floats(1, 5), is_on_grid=st.booleans())
def test_segments_match_the_distance_field(seed, feather, is_on_grid):
    rng = np.random.default_rng(seed)
    vertices = rng.uniform((-10, -10, 0, 0), (50, 40, 4, 1), (5, 4))
    if is_on_grid:  # Gives horizontal and vertical segments.
        vertices[:, :2] = vertices[:, :2] // 20 * 20
    segments = rng.integers(5, size=(4, 2))
    image = generate_image(seed)
    expected = blend_reference(image, compute_reference_alpha(vertices, segments, feather))
    draw_segments(image, vertices, segments, COLOR, feather)
    np.testing.assert_allclose(image, expected, atol=3)


@pytest.mark.parametrize("x", [np.nan, np.inf, -np.inf])
def test_non_finite_vertex_omits_only_its_segments(x):
    vertices = np.array([[5, 5, 2, 1], [20, 9, 2, 1], [x, 20, 2, 1]])
    image, expected = generate_image(), generate_image()
    draw_segments(image, vertices, np.array([[0, 1], [1, 2]]), COLOR, 1.0)
    draw_segments(expected, vertices[:2], np.array([[0, 1]]), COLOR, 1.0)
    np.testing.assert_array_equal(image, expected)


@given(left=st.integers(-15, 45), top=st.integers(-15, 35), opacity=st.floats(0, 1))
def test_mask_is_blended_and_clipped(left, top, opacity):
    mask = np.random.default_rng(1).integers(256, size=(8, 12), dtype=np.uint8)
    alpha = np.zeros((70, 80))
    alpha[top + 20 : top + 28, left + 20 : left + 32] = opacity * mask / 255
    image = generate_image()
    expected = blend_reference(image, alpha[20:50, 20:60])
    blend_mask(image, mask, left, top, COLOR, opacity)
    np.testing.assert_allclose(image, expected, atol=2.5)

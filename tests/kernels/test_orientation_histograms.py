import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from realtime.kernels.orientation_histograms import integrate_orientations, pool_cells
from support.strategies import generators


@given(generators, st.integers(2, 4), st.floats(0.2, 0.8), st.floats(0, 0.5))
def test_descriptors_match_numpy_sums(rng, cell_size, min_cosine, contrast_floor):
    height, width, side = 19, 24, 3 * cell_size
    texture = rng.uniform(0, 255, (height, width)).astype(np.float32)
    corners = rng.integers([width - 1 - side, height - 1 - side], size=(3, 2), dtype=np.int32)
    integral, out = np.zeros(texture.size * 8, np.float32), np.zeros(3 * 72, np.float32)
    row_buffer = np.zeros(3 * width, np.float32)
    integrate_orientations(texture.ravel(), width, height, min_cosine, row_buffer, integral)
    pool_cells(integral, width, height, corners, cell_size, contrast_floor, out)

    y_gradient, x_gradient = (2 * gradient[1:-1, 1:-1, None] for gradient in np.gradient(texture))
    cosines = np.cos(np.arctan2(y_gradient, x_gradient) - np.arange(8) * np.pi / 4)
    channels = np.hypot(y_gradient, x_gradient) * np.maximum(cosines - min_cosine, 0)
    regularizer = contrast_floor * channels.sum() * side**2 / texture.size
    for (left, top), descriptor in zip(corners, out.reshape(3, 72), strict=True):
        window = channels[top : top + side, left : left + side]
        cells = window.reshape(3, cell_size, 3, cell_size, 8).sum(axis=(1, 3)).ravel()
        np.testing.assert_allclose(descriptor**2, cells / (cells.sum() + regularizer), atol=1e-4)

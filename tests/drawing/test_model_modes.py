"""The figures of `aam modes` show the model's own modes."""

import numpy as np
import pytest

from realtime.drawing.model_modes import plot_model_modes
from realtime.serialization.loader import load_model


@pytest.fixture(scope="module")
def figures():
    return plot_model_modes(load_model("classic"))


def test_shape_panels_lie_three_deviations_along_each_mode(figures):
    mean, modes, deviations = load_model("classic").fitter.shape_model
    shapes = np.array([axes.collections[0].get_offsets() for axes in figures["shape"].axes])
    coefficients = (shapes - mean).reshape(9, -1) @ modes[:3].T / deviations[:3]
    np.testing.assert_allclose(coefficients, np.kron(np.eye(3), [[-3], [0], [3]]), atol=1e-3)


def test_texture_panels_are_symmetric_about_the_mean(figures):
    low, mean, high = (
        axes.images[0].get_array().compressed().astype(int) for axes in figures["texture"].axes[:3]
    )
    assert np.abs(high - low).mean() > 20
    assert np.median(np.abs(low + high - 2 * mean)) <= 1


def test_combined_panels_share_the_mean_and_differ_elsewhere(figures):
    images = [axes.images[0].get_array().tobytes() for axes in figures["combined"].axes]
    assert images[1] == images[4] == images[7]
    assert len(set(images)) == 7

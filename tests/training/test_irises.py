import numpy as np
import pytest

from realtime.training.synthesis.eyelids import EYE_CONTOURS
from realtime.training.synthesis.irises import IRIS_INDICES, draw_infrared_irises, shift_irises
from support.eyes import draw_eyes


@pytest.fixture
def eyes():
    sample = draw_eyes()
    contour = np.array([[-10, 0], [-4, -5.5], [4, -5.5], [10, 0], [4, 5.5], [-4, 5.5]])
    sample.landmarks[EYE_CONTOURS] = sample.landmarks[IRIS_INDICES, None] + contour
    return sample.image, sample.landmarks


@pytest.mark.parametrize("shift", [-3, 2])
def test_shift_irises_moves_dark_pixels_with_landmarks(eyes, shift):
    image, landmarks = shift_irises(*eyes, np.array([shift, 0.0]))
    columns = [np.nonzero(each < 100)[1].mean() for each in (image, eyes[0])]
    assert columns[0] - columns[1] == pytest.approx(shift, abs=0.4)
    np.testing.assert_allclose(landmarks[68:] - eyes[1][68:], [[shift, 0]] * 2, atol=1e-4)


def test_infrared_irises_are_lighter_and_skin_is_unchanged(eyes):
    image = draw_infrared_irises(*eyes, np.random.default_rng(0))
    assert image[eyes[0] < 50].mean() > 50
    np.testing.assert_array_equal(image[100:], eyes[0][100:])

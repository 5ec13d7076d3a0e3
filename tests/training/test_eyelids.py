import cv2
import numpy as np
import pytest

from realtime.training.synthesis.eyelids import EYE_CONTOURS, close_eyelid, compute_lid_gaps

SKIN_LEVEL, SCLERA_LEVEL = 150, 255
CONTOUR = np.array([[-20, 0], [-7, -6], [7, -6], [20, 0], [7, 6], [-7, 6]], np.float32)


def draw_open_eyes(channel_shape=()):
    image = np.full((80, 160, *channel_shape), SKIN_LEVEL, np.uint8)
    landmarks = np.zeros((68, 2), np.float32)
    for indices, center in zip(EYE_CONTOURS, [(120, 40), (40, 40)], strict=True):
        landmarks[indices] = CONTOUR + center
        cv2.fillPoly(image, [landmarks[indices].astype(np.int32)], (SCLERA_LEVEL,) * 3)
    return image, landmarks


@pytest.mark.parametrize("channel_shape", [(), (3,)])
@pytest.mark.parametrize("seed", range(5))
def test_close_eyelid_hides_only_selected_eye(channel_shape, seed):
    image, landmarks = draw_open_eyes(channel_shape)
    closed, moved = close_eyelid(image, landmarks, 0, 1.0, np.random.default_rng(seed))
    assert closed[:, 80:].max() < SKIN_LEVEL + 30
    np.testing.assert_array_equal(closed[:, :80], image[:, :80])
    np.testing.assert_allclose(compute_lid_gaps(moved), [0, 0.3], atol=1e-5)


def test_partial_closure_halves_visible_area():
    image, landmarks = draw_open_eyes()
    narrowed, moved = close_eyelid(image, landmarks, 1, 0.5, np.random.default_rng(0))
    areas = [np.count_nonzero(each[:, :80] > 200) for each in (narrowed, image)]
    assert areas[0] / areas[1] == pytest.approx(0.5, abs=0.12)
    np.testing.assert_allclose(compute_lid_gaps(moved), [0.3, 0.15], atol=1e-5)


def test_close_eyelid_ignores_eye_outside_image():
    image, landmarks = draw_open_eyes()
    closed, _ = close_eyelid(image, landmarks + 500, 0, 1.0, np.random.default_rng(0))
    np.testing.assert_array_equal(closed, image)

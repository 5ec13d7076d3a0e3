import numpy as np
import pytest

from realtime.aam.fitter import Fit
from realtime.geometry.box import Box
from realtime.tracking.acquisition import acquire_faces

UPRIGHT, FOREHEAD = Box(200, 200, 100), Box(200, 140, 100, roll=180)


def create_fitter(upright_confidence, inverted_confidence):
    def fit_box(box):
        corners = np.array([[-0.5, -0.5], [0.5, 0.5]]) * box.size + box[:2]
        return Fit(corners, upright_confidence if abs(box.roll) < 90 else inverted_confidence)

    return fit_box


@pytest.mark.parametrize("boxes", [[UPRIGHT, FOREHEAD], [FOREHEAD, UPRIGHT], [FOREHEAD]])
def test_forehead_is_not_an_inverted_face(boxes):
    ((box, _),) = acquire_faces(boxes, create_fitter(0.999, 0.9))
    assert (box.x, box.y) == pytest.approx((200, 200))


def test_inverted_face_is_kept_if_its_fit_is_more_confident():
    ((box, _),) = acquire_faces([FOREHEAD], create_fitter(0.9, 0.999))
    assert (box.x, box.y) == pytest.approx((200, 140))


def test_forehead_of_known_face_is_skipped_even_if_its_fit_is_more_confident():
    assert not list(acquire_faces([FOREHEAD], create_fitter(0.9, 0.999), [UPRIGHT]))


@pytest.mark.parametrize(("confidence", "expected_x"), [(0.94, 230), (0.99, 200)])
def test_only_doubtful_fit_gives_way_to_displaced_one(confidence, expected_x):
    def fit_box(box):
        return create_fitter(0.999 if box.x > 220 else confidence, 0)(box)

    ((box, _),) = acquire_faces([UPRIGHT], fit_box)
    assert box.x == pytest.approx(expected_x)

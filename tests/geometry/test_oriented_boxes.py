import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from realtime.geometry.oriented_boxes import (
    compute_oriented_boxes,
    normalize_to_boxes,
    place_in_boxes,
)

UNIT_SHAPE = np.array([[-0.4, -0.5], [0.4, -0.5], [0, 0.1], [-0.2, 0.5], [0.2, 0.5]])


@given(st.floats(-179, 179), st.floats(5, 500), st.sampled_from([1, 0.1]))
def test_box_recovers_anticlockwise_rotation(roll, size, width_scale):
    unit_shape = UNIT_SHAPE * [width_scale, 1]
    shape = unit_shape @ cv2.getRotationMatrix2D((0, 0), roll, size)[:, :2].T + [30, 70]
    box = compute_oriented_boxes(shape, UNIT_SHAPE)
    np.testing.assert_allclose(box, [30, 70, size, roll], atol=1e-6)
    np.testing.assert_allclose(normalize_to_boxes(shape, box), unit_shape, atol=1e-6)
    np.testing.assert_allclose(place_in_boxes(unit_shape, box), shape, atol=1e-3)


def test_batch_of_boxes_round_trips():
    boxes = np.array([[10, 20, 50, 90], [200, 100, 8, -135]], float)
    shapes = place_in_boxes(UNIT_SHAPE, boxes)
    np.testing.assert_allclose(shapes[0, 0], [-15, 40], atol=1e-4)
    np.testing.assert_allclose(compute_oriented_boxes(shapes, UNIT_SHAPE), boxes, atol=1e-3)

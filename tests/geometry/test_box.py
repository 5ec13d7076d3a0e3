import numpy as np
import pytest

from realtime.geometry.box import Box, compute_bounding_box, suppress_overlaps
from realtime.geometry.similarity import transform_shape


def test_bounding_box_is_square_on_longer_side():
    assert compute_bounding_box(np.float32([[10, 20], [30, 80], [15, 25]])) == Box(20, 50, 60)


def test_positive_roll_rotates_counterclockwise():
    top = np.float32([[0, -0.5]])
    rotated = transform_shape(Box(100, 50, 40, roll=90).to_similarity(), top)
    assert rotated[0] == pytest.approx([80, 50])


def test_small_false_positive_does_not_suppress_face():
    eye, face, duplicate = Box(90, 90, 14, 0.99), Box(100, 100, 80, 0.9), Box(103, 98, 84, 0.8)
    assert suppress_overlaps([duplicate, face, eye]) == [eye, face]

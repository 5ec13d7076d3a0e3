import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from realtime.geometry.rotation import angles_to_matrix, axes_to_angles, matrix_to_angles


@given(st.floats(-170, 170), st.floats(-69, 69), st.floats(-44.9, 44.9))
def test_upright_angles_are_intrinsic_and_invertible(yaw, pitch, roll):
    expected = Rotation.from_euler("YXZ", [yaw, -pitch, -roll], degrees=True).as_matrix()
    np.testing.assert_allclose(angles_to_matrix(yaw, pitch, roll), expected, atol=1e-9)
    assert matrix_to_angles(expected) == pytest.approx((yaw, pitch, roll), abs=1e-6)


@given(st.floats(-50, 50), st.floats(-25, 25), st.floats(1, 15), st.sampled_from([90, -90, -180]))
def test_quarter_turn_of_image_changes_only_roll(yaw, pitch, roll, camera_roll):
    camera = Rotation.from_euler("z", -camera_roll, degrees=True).as_matrix()
    matrix = camera @ angles_to_matrix(yaw, pitch, roll)
    expected = yaw, pitch, roll + camera_roll
    assert matrix_to_angles(matrix) == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(angles_to_matrix(*expected), matrix, atol=1e-9)


def test_sideways_profile_keeps_its_yaw():
    assert matrix_to_angles(angles_to_matrix(85, 0, 90)) == pytest.approx((85, 0, 90), abs=1e-6)


def test_axis_lengths_do_not_change_angles():
    matrix = angles_to_matrix(30, -20, 10)
    assert axes_to_angles(0.8 * matrix[:, 0], 1.1 * matrix[:, 1]) == pytest.approx((30, -20, 10))


def test_angle_signs():
    nose, crown = [0, 0, -1], [0, -1, 0]
    assert (angles_to_matrix(30, 0, 0) @ nose)[0] == pytest.approx(-0.5)  # the image's left
    assert (angles_to_matrix(0, 30, 0) @ nose)[1] == pytest.approx(-0.5)  # upward
    assert (angles_to_matrix(0, 0, 30) @ crown)[0] == pytest.approx(-0.5)  # anticlockwise

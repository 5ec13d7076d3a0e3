from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from realtime.aam import attributes as layout
from realtime.aam.fitter import Fit
from realtime.aam.workspace import create_workspace
from realtime.estimators import eye_network as outputs
from realtime.estimators.eye_features import compute_eye_frame, roll_direction
from realtime.estimators.face_builder import FaceBuilder
from realtime.estimators.history import FaceHistory
from realtime.geometry.rotation import angles_to_matrix
from realtime.kernels.sampling import as_kernel_image
from realtime.serialization.loader import decode_model, encode_model, load_model
from support.eyes import draw_eyes, estimate_eye_pair, load_trained_eye_network

IRISES = slice(outputs.PAIR_IRISES, None)
GAZE = slice(outputs.PAIR_GAZE, outputs.PAIR_IRISES)
OPENNESS = slice(outputs.PAIR_OPENNESS, outputs.PAIR_GAZE)

pytest.importorskip("torch")


def estimate(sample, head_angles=(0, 0, 0)):
    return estimate_eye_pair(
        load_trained_eye_network(), sample.image, sample.landmarks, head_angles
    )


@given(st.floats(-80, 80), st.floats(-80, 80), st.floats(-180, 180))
def test_roll_direction_matches_rotation_about_optical_axis(yaw, pitch, roll):
    expected = Rotation.from_euler("z", -roll, degrees=True).apply(
        angles_to_matrix(yaw, pitch, 0)[:, 2]
    )
    actual = angles_to_matrix(*roll_direction(yaw, pitch, roll), 0)[:, 2]
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_eye_frame_ignores_lids_and_jaw():
    shape = draw_eyes().landmarks[:68]
    moved = shape.copy()
    moved[[*range(17), 37, 38, 40, 41, 43, 44, 46, 47, *range(48, 68)], 1] += 5
    assert compute_eye_frame(moved, 0) == compute_eye_frame(shape, 0)


@pytest.mark.parametrize("gaze", [(15, 0), (-15, 8), (0, -8)])
def test_trained_network_recovers_gaze_and_irises(gaze):
    sample = draw_eyes(gaze)
    pair, _ = estimate(sample)
    np.testing.assert_allclose(pair[GAZE], gaze, atol=5)
    np.testing.assert_allclose(pair[IRISES].reshape(2, 2), sample.landmarks[[69, 68]], atol=1.5)
    assert pair[outputs.CLOSED_SCORE] < -1
    assert pair[outputs.VISIBLE_SCORE] > 0


@pytest.mark.parametrize("closed", [(0, 1), (1, 0), (1, 1)])
def test_each_eye_has_own_openness(closed):
    pair, blendshapes = estimate(draw_eyes(closed=closed))
    np.testing.assert_allclose(pair[OPENNESS], 1 - np.array(closed), atol=0.25)
    blinks = blendshapes["eyeBlinkLeft"], blendshapes["eyeBlinkRight"]
    np.testing.assert_allclose(blinks, closed, atol=0.35)
    assert (pair[outputs.CLOSED_SCORE] > 0) == all(closed)


def test_visible_eye_decides_for_hidden_one():
    pair, _ = estimate(draw_eyes(closed=(1, 0), visible=(1, 0)))
    assert pair[outputs.CLOSED_SCORE] > 1
    assert pair[outputs.VISIBLE_SCORE] > 0
    assert estimate(draw_eyes(visible=(0, 0)))[0][outputs.VISIBLE_SCORE] < 0


def test_pose_limits_override_appearance():
    assert estimate(draw_eyes(), (80, 0, 0))[0][outputs.VISIBLE_SCORE] < 0
    assert estimate(draw_eyes(closed=(1, 1)), (0, -40, 0))[0][outputs.CLOSED_SCORE] <= 0


@pytest.mark.parametrize("offset", [-500, 1e9])
def test_eyes_outside_image_are_not_visible(offset):
    sample = draw_eyes()
    pair, _ = estimate(sample._replace(landmarks=sample.landmarks + np.float32(offset)))
    assert np.isfinite(pair).all()
    assert pair[outputs.VISIBLE_SCORE] < 0


@pytest.mark.parametrize(("roll", "gaze_roll"), [(30, 30), (90, 0), (-160, 20)])
def test_gaze_turns_with_image_except_for_quarter_turns(roll, gaze_roll):
    sample = draw_eyes((15, 0))
    matrix = cv2.getRotationMatrix2D(np.divide(sample.image.shape, 2), roll, 1)
    rotated = sample._replace(
        image=cv2.warpAffine(sample.image, matrix, sample.image.shape),
        landmarks=cv2.transform(sample.landmarks[None], matrix)[0],
    )
    expected = roll_direction(*estimate(sample)[0][GAZE].tolist(), float(gaze_roll))
    np.testing.assert_allclose(estimate(rotated, (0, 0, roll))[0][GAZE], expected, atol=2)


def build_face(model, sample, mirrored=False):
    attributes = np.zeros(layout.ATTRIBUTE_COUNT, np.float32)
    attributes[[layout.HEAD_X_AXIS, layout.HEAD_Y_AXIS + 1]] = 1
    attributes[layout.BLENDSHAPES :] = -4
    builder = FaceBuilder(model.estimator, 60, mirrored, create_workspace())
    fit = Fit(sample.landmarks[:68], 1.0, attributes)
    return builder.estimate_face(as_kernel_image(sample.image), 0, fit, FaceHistory())


@pytest.fixture(scope="module")
def model():
    model = replace(load_model(), eyes=None, eye_network=load_trained_eye_network())
    return decode_model(encode_model(model))


def test_mirrored_face_swaps_eyes_and_negates_gaze(model):
    sample = draw_eyes((15, 5), closed=(0, 1))
    face, mirrored = build_face(model, sample), build_face(model, sample, mirrored=True)
    assert face.eyes_closed is False
    assert face.gaze_yaw == pytest.approx(15, abs=6)
    assert (mirrored.gaze_yaw, mirrored.gaze_pitch) == (-face.gaze_yaw, face.gaze_pitch)
    assert mirrored.eye_openness == face.eye_openness[::-1]
    assert mirrored.blendshapes["eyeBlinkLeft"] == face.blendshapes["eyeBlinkRight"]
    np.testing.assert_array_equal(mirrored.irises, face.irises[::-1])


def test_closed_or_hidden_eyes_have_no_gaze(model):
    closed = build_face(model, draw_eyes(closed=(1, 1)))
    hidden = build_face(model, draw_eyes(visible=(0, 0)))
    assert (closed.eyes_closed, hidden.eyes_closed, hidden.eye_openness) == (True, None, None)
    for face in (closed, hidden):
        assert face.gaze_yaw is face.gaze_pitch is face.irises is None


@pytest.mark.parametrize(
    ("blink", "smile", "head_angles", "expected_weight"),
    [
        (0.6, 0, (0, 0, 0), 1),
        (0.35, 0, (0, 0, 0), 0.5),
        (0.1, 0, (0, 0, 0), 0),
        (0.6, 1, (0, 0, 0), 0.4),
        (0.6, 0, (0, -25, 0), 0),
        (np.nan, np.nan, (0, 0, 0), 0),
    ],
)
def test_stage_blink_raises_closed_score(blink, smile, head_angles, expected_weight):
    sample = draw_eyes()
    network = load_trained_eye_network()._replace(visible_threshold=-20.0)
    stage = {"eyeBlinkLeft": blink, "eyeBlinkRight": blink}
    stage |= {"mouthSmileLeft": smile, "mouthSmileRight": smile}
    with_droop, without_droop = (
        estimate_eye_pair(each, sample.image, sample.landmarks, head_angles, **stage)[0]
        for each in (network._replace(droop_logit=1.0), network._replace(droop_logit=0.0))
    )
    gain = (with_droop - without_droop)[outputs.CLOSED_SCORE]
    assert gain == pytest.approx(expected_weight, abs=0.01)

"""`realtime.draw_faces` and `realtime.align_face`."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realtime
from realtime.drawing.colors import AMBER
from support.drawing import BLACK_FRAME, IRISES, create_face, find_color


def test_draw_faces_returns_a_copy_in_the_inputs_color_order():
    faces = [create_face(label="right")]
    bgr = realtime.draw_faces(BLACK_FRAME, faces)
    assert len(find_color(bgr, AMBER))
    rgb = realtime.draw_faces(BLACK_FRAME[:, :, ::-1], faces, color_order="rgb")
    np.testing.assert_array_equal(rgb, bgr[:, :, ::-1])
    np.testing.assert_array_equal(realtime.draw_faces(BLACK_FRAME[:, :, 0], faces), bgr)
    with_alpha = realtime.draw_faces(cv2.cvtColor(BLACK_FRAME, cv2.COLOR_BGR2BGRA), faces)
    np.testing.assert_array_equal(with_alpha, cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA))


def test_draw_faces_draws_dots_for_an_unknown_scheme():
    face = create_face(landmarks=np.array([[10, 10], [40, 10], [25, 40]], np.float32))
    image = realtime.draw_faces(BLACK_FRAME, [face], labels=False)
    assert image[[10, 10, 40], [10, 40, 25]].min() > 200
    assert not image[10, 25].any()


@given(degrees=st.floats(-180, 180), scale=st.floats(0.4, 1.1), size=st.sampled_from([64, 400]))
def test_align_face_undoes_a_similarity(degrees, scale, size):
    face, image = create_face(), BLACK_FRAME.copy()
    for center, color in zip(IRISES.astype(int).tolist(), [(255, 0, 0), (0, 255, 0)], strict=True):
        cv2.circle(image, center, 12, color, cv2.FILLED)
    matrix = cv2.getRotationMatrix2D((320, 240), degrees, scale)
    face = face._replace(landmarks=cv2.transform(face.landmarks[None], matrix)[0])
    crop = realtime.align_face(cv2.warpAffine(image, matrix, (640, 480)), face, size)
    assert crop.shape == (size, size, 3)
    # The crop covers 320 pixels around (320, 236) of the upright image.
    for channel, iris in enumerate(IRISES):
        moments = cv2.moments(crop[:, :, channel])
        center = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        expected = (iris - (320, 236)) * size / 320 + (size - 1) / 2
        np.testing.assert_allclose(center, expected, atol=0.3)


def test_align_face_ignores_the_eye_line_in_profile():
    landmarks = create_face().landmarks
    landmarks[[36, 45]] = (318, 197), (322, 203)  # Nearly coincident corners, 56° from level.
    rows = np.tile(np.arange(480)[:, None] // 2, 640).astype(np.uint8)
    crop = realtime.align_face(rows, create_face(landmarks=landmarks), 50)
    assert crop.shape == (50, 50)
    assert not np.ptp(crop, axis=1).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: realtime.align_face(BLACK_FRAME, create_face(), 0), "size must be .* got 0"),
        (lambda: realtime.draw_faces(BLACK_FRAME / 255, []), "uint8 .* got float64"),
        (lambda: realtime.draw_faces(BLACK_FRAME, [], color_order="hsv"), "got 'hsv'"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(realtime.InputError, match=message):
        call()

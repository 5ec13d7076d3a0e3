"""What is drawn on a face, and where."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.drawing.canvas import Canvas
from realtime.drawing.colors import BLUE, DARK, GREEN, PINK
from realtime.drawing.face_graphics import HIDDEN_OPACITY, build_splines
from realtime.drawing.face_overlay import FaceOverlay
from realtime.drawing.signal_panel import SignalPanel, get_bar_values
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.results import Result
from realtime.serialization.loader import load_model
from support.drawing import BLACK_FRAME, IRISES, create_face, find_color


def render_faces(*faces, mirror=False, mirrored=False, shows_text=False):
    canvas = Canvas.create_blank(640, 480)
    canvas.paste_frame(BLACK_FRAME, mirror)
    canvas.shows_text = shows_text
    FaceOverlay(load_model(), mirrored).draw(canvas, Result(1, 0, BLACK_FRAME, list(faces)))
    return canvas.image


def find_gaze_pixels(mirror=False, mirrored=False, **fields):
    face = create_face(irises=IRISES, **fields)
    images = (
        render_faces(variant, mirror=mirror, mirrored=mirrored)
        for variant in (face, face._replace(irises=None))
    )
    return np.argwhere(np.not_equal(*images).any(axis=2))[:, ::-1]


@pytest.mark.parametrize(("mirror", "expected"), [(False, [37, 18]), (True, [82, 18])])
def test_points_follow_a_scaled_centered_and_mirrored_frame(mirror, expected):
    frame = np.zeros((20, 30, 3), np.uint8)
    frame[4, 7] = 255
    canvas = Canvas.create_blank(120, 65)
    canvas.paste_frame(frame, mirror, header_height=5)
    assert find_color(canvas.image, 255).tolist() == [expected]
    assert canvas.to_canvas_points(np.array([7, 4])).tolist() == expected
    assert canvas.to_frame_points(np.array(expected)).tolist() == [7, 4]
    assert (canvas.image[:, :15] == DARK).all()


def test_text_is_not_mirrored():
    image = render_faces(shows_text=True)
    assert image.any()
    np.testing.assert_array_equal(image, render_faces(mirror=True, shows_text=True))


def test_view_without_text_draws_nothing_outside_the_face():
    rows = np.flatnonzero(render_faces(create_face()).any(axis=(1, 2)))
    assert (rows[0], rows[-1]) == pytest.approx((170, 350), abs=3)


def test_splines_pass_through_every_landmark_and_stay_near_the_jaw():
    landmarks = create_face().landmarks
    curve = build_splines(68, IBUG_68.contours)[0] @ landmarks
    assert np.linalg.norm(curve - landmarks[:, None], axis=2).min(axis=1).max() < 1e-4
    jaw_radii = np.linalg.norm((curve[3:46] - (320, 200)) / (100, 150), axis=1)
    np.testing.assert_allclose(jaw_radii, 1, atol=1e-3)  # Straight chords would be 4e-3 off.


@pytest.mark.parametrize(
    ("mirror", "mirrored", "x_sign"), [(False, False, -1), (True, False, 1), (False, True, 1)]
)
def test_forward_axis_and_gaze_point_to_the_subjects_right(mirror, mirrored, x_sign):
    face = create_face(yaw=60.0, pitch=0.0, roll=0.0)
    axis = find_color(render_faces(face, mirror=mirror, mirrored=mirrored), BLUE)
    assert x_sign * (axis[:, 0].mean() - 320) > 15
    x, y = find_gaze_pixels(mirror, mirrored, gaze_yaw=30.0, gaze_pitch=0.0).T
    # The outer iris is 40 pixels from the middle, and its ray is 1.5 × 200 × sin 30° long.
    assert (x_sign * (x - 320)).max() == pytest.approx(190, abs=12)
    assert y.mean() == pytest.approx(200, abs=1)


def test_upward_gaze_points_up_and_skips_a_closed_eye():
    x, y = find_gaze_pixels(gaze_yaw=0.0, gaze_pitch=30.0, eye_openness=(0.9, 0.0)).T
    assert x.mean() == pytest.approx(IRISES[0, 0], abs=1)
    assert y.min() == pytest.approx(50, abs=12)


def test_unknown_gaze_draws_no_iris():
    assert not len(find_gaze_pixels())


def test_hidden_landmarks_are_dimmed():
    visibility = np.ones(68, np.float32)
    visibility[:8] = 0
    image = render_faces(create_face(visibility=visibility)).astype(float)
    left_jaw, right_jaw = image[200:280, 215:240], image[200:280, 401:426]
    assert HIDDEN_OPACITY < left_jaw.sum() / right_jaw.sum() < 1.5 * HIDDEN_OPACITY


def test_labels_move_aside_if_the_chin_is_at_the_bottom_edge():
    face = create_face((100, 120), yaw=0.0, pitch=0.0, roll=0.0, mouth_openness=0.0)
    is_label = (render_faces(face, shows_text=True) != render_faces(face)).any(axis=(0, 2))
    assert 0 < np.flatnonzero(is_label).max() < face.landmarks[:, 0].min()


@given(st.floats(-1e9, 1e9), st.floats(-900, 900), st.sampled_from([(2, 2), (37, 500), (480, 640)]))
def test_any_face_position_and_frame_size_leaves_the_frame_unchanged(x, y, size):
    overlay = FaceOverlay(load_model())
    overlay.shows_mesh = True
    frame = np.zeros((*size, 3), np.uint8)
    angles = dict.fromkeys(["yaw", "pitch", "roll", "gaze_yaw", "gaze_pitch"], 10.0)
    faces = [create_face((x, y), irises=IRISES, **angles), create_face()]
    image = overlay.render(Result(1, 0, frame, faces))
    assert image.shape == frame.shape
    assert image.any()
    assert not frame.any()


def test_panel_pairs_left_and_right_blendshapes():
    blendshapes = {"mouthSmileRight": 0.2, "mouthSmileLeft": 0.7, "jawOpen": 0.1, "jawLeft": 0.3}
    expected = {"mouth smile": [0.7, 0.2], "jaw open": [0.1], "jaw sideways": [0.3]}
    assert get_bar_values(create_face(blendshapes=blendshapes)) == expected


def test_panel_bar_length_is_proportional_to_the_value():
    def count_bar_pixels(value):
        panel = SignalPanel()
        panel.add(0, [create_face(blendshapes={"jawOpen": value})])
        return len(find_color(panel.render(580, 960), PINK))

    assert count_bar_pixels(0) == 0
    assert count_bar_pixels(0.25) / count_bar_pixels(1) == pytest.approx(0.25, abs=0.02)


def test_panel_trace_of_an_increasing_yaw_rises_to_the_right():
    panel = SignalPanel()
    for second in range(4):
        panel.add(second, [create_face(yaw=10.0 * second)])
    x, y = find_color(panel.render(580, 960)[:, 200:], GREEN).T
    assert np.corrcoef(x, y)[0, 1] < -0.98

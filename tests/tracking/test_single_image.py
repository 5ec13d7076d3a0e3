import cv2
import numpy as np
import pytest
from PIL import Image

import realtime
from support.scenes import PUPILS, assert_fitted, render_scene


def test_fit_gives_landmarks_label_angles_and_eyes():
    (face,) = realtime.fit(render_scene((200, 100, 1)))
    assert_fitted(face, 200, 100, 1)
    assert face.landmarks.shape == (68, 2)
    assert (face.label, face.eyes_closed) == ("front", False)
    assert max(abs(face.yaw), abs(face.pitch), abs(face.roll)) < 15
    assert min(face.eye_openness) > 0.5 > face.mouth_openness


def test_face_box_bounds_landmarks():
    box = realtime.Face(0, None, 1, np.float32([[10, 80], [30, 20], [15, 25]])).box
    assert (box, box.width, box.height) == ((10, 20, 30, 80), 20, 60)


def test_fit_gives_each_face_once_largest_first():
    heads = [(320, 60, 1.4), (20, 20, 0.8), (100, 330, 0.4)]
    for face, head in zip(realtime.fit(render_scene(*heads)), heads, strict=True):
        assert_fitted(face, *head)


def test_fit_handles_large_image():
    (face,) = realtime.fit(render_scene((900, 300, 9), size=(4000, 3000)))
    assert_fitted(face, 900, 300, 9)


def test_path_pil_image_and_rgb_array_give_same_landmarks(tmp_path):
    bgr, path = render_scene((200, 100, 1)), tmp_path / "scene.png"
    rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    Image.fromarray(rgb).save(path)
    expected = realtime.fit(bgr)[0].landmarks
    for image in (path, str(path), Image.fromarray(rgb).convert("RGBA"), rgb):
        np.testing.assert_array_equal(realtime.fit(image, color_order="rgb")[0].landmarks, expected)


def test_sixteen_bit_pil_image_is_not_clipped():
    gray = cv2.cvtColor(render_scene((200, 100, 1)), cv2.COLOR_BGR2GRAY)
    (face,) = realtime.fit(Image.fromarray(gray.astype(np.uint16) << 8))
    assert_fitted(face, 200, 100, 1)


@pytest.mark.parametrize(("image", "message"), [("absent.jpg", "absent.jpg"), (None, "NoneType")])
def test_invalid_image_is_named(image, message):
    with pytest.raises(realtime.InputError, match=message):
        realtime.fit(image)


def test_roll_is_counterclockwise_and_mirroring_is_undone():
    frame = render_scene((220, 120, 1))
    rotated = cv2.warpAffine(frame, cv2.getRotationMatrix2D((320, 240), 20, 1), (640, 480))
    (upright,), (face,) = realtime.fit(frame), realtime.fit(rotated)
    assert face.roll - upright.roll == pytest.approx(20, abs=1.5)
    (flipped,) = realtime.fit(rotated[:, ::-1], mirrored=True)
    assert (flipped.yaw, flipped.roll) == pytest.approx((face.yaw, face.roll), abs=3)
    assert flipped.position == pytest.approx(face.position, abs=15)


def test_position_depends_on_fov_and_angles_do_not():
    heads = [(10, 10, 1.6), (470, 300, 0.8)]
    (near,), (far,) = (realtime.fit(render_scene(head), fov=90) for head in heads)
    eye_span = np.linalg.norm(near.landmarks[36] - near.landmarks[45])
    assert near.position[2] == pytest.approx(320 * 90 / eye_span, rel=0.12)
    assert far.position[2] == pytest.approx(2 * near.position[2], rel=0.04)
    assert max(near.position[:2]) < 0 < min(far.position[:2])
    assert (near.yaw, near.pitch) == pytest.approx((far.yaw, far.pitch), abs=2.5)


def test_sunglasses_make_eye_state_unknown():
    frame = render_scene((200, 100, 1))
    for center in (PUPILS + np.array([200, 102])).astype(int).tolist():
        cv2.ellipse(frame, center, (19, 13), 0, 0, 360, (12, 12, 12), -1)
    assert realtime.fit(frame)[0].eyes_closed is None

import cv2
import numpy as np
import pytest
from skimage import data

import realtime
from realtime.detection.builtin import MIN_RETRY_LOGIT, BuiltinDetector
from realtime.detection.stages import Region, load_bundled_stages
from realtime.geometry.box import compute_bounding_box

PORTRAIT = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY)
FACE_CENTER, FACE_SIZE = (224, 127), 93


def render_face(center, size, frame_size, roll=0):
    """Return the portrait with its face's box at `center`, with a side of `size` pixels."""
    matrix = cv2.getRotationMatrix2D(FACE_CENTER, roll, size / FACE_SIZE)
    matrix[:, 2] += np.subtract(center, FACE_CENTER)
    source = PORTRAIT if size > FACE_SIZE / 1.5 else cv2.blur(PORTRAIT, (3, 3))
    return cv2.warpAffine(source, matrix, frame_size, borderValue=120)


def render_grid(column_count, cell_pixels=52):
    cell = render_face((cell_pixels / 2,) * 2, 40, (cell_pixels,) * 2)
    return np.tile(cell, (column_count, column_count))


@pytest.mark.parametrize("roll", [0, 45, 90, 180, -130, -90])
def test_box_has_position_size_and_roll_of_face(roll):
    box = BuiltinDetector().find_in_image(render_face((150, 110), 80, (320, 240), roll))[0]
    assert box[:2] == pytest.approx((150, 110), abs=10)
    assert box.size == pytest.approx(80, rel=0.2)  # the 95th percentile on validation images
    assert abs((box.roll - roll + 180) % 360 - 180) < 15


@pytest.mark.parametrize("roll", [90, 180, -90])
def test_rotated_face_is_fitted_and_tracked(roll):
    frame = render_face((150, 110), 80, (320, 240), roll)
    (expected,) = realtime.fit(render_face((150, 110), 80, (320, 240)))
    expected = cv2.transform(expected.landmarks[None], cv2.getRotationMatrix2D((150, 110), roll, 1))
    for (face,) in (realtime.fit(frame), realtime.Tracker().update(frame, 0)):
        assert np.linalg.norm(face.landmarks - expected, axis=-1).mean() < 2


def test_face_is_found_in_noisy_low_light():
    frame = render_face((300, 250), 200, (640, 480)) * 0.05
    frame = (frame + np.random.default_rng(0).normal(0, 3, frame.shape)).round().clip(0, 255)
    box = BuiltinDetector().find_in_image(frame.astype(np.uint8))[0]
    assert box[:3] == pytest.approx((300, 250, 200), abs=25)


@pytest.mark.parametrize("size", [30, 150, 300, 900])
def test_fit_locates_face_of_any_size(size):
    (face,) = realtime.fit(render_face((700, 600), size, (1500, 1300)))
    box = compute_bounding_box(face.landmarks)
    assert box[:3] == pytest.approx((700, 600, size), abs=0.1 * size)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000, 3), (3000, 5), (17, 17, 4), (480, 640, 3)])
def test_noise_of_any_shape_has_no_face(shape):
    image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    tracker = realtime.Tracker()
    assert realtime.fit(image) == []
    assert not any(tracker.update(image, index / 30) for index in range(6))


def test_proposal_threshold_rejects_featureless_cells():
    patch = np.random.default_rng(0).normal(100, 0.5, (96, 96)).astype(np.float32)
    region = Region(0j, 1, (96, 96))
    assert len(load_bundled_stages().propose_boxes(patch, region, MIN_RETRY_LOGIT, True)) < 3


def test_fit_finds_tightly_packed_faces():
    assert len(realtime.fit(render_grid(12))) == 144


def test_tracker_acquires_small_faces_after_cut():
    tracker, frame = realtime.Tracker(max_faces=25), np.full((1080, 1920), 120, np.uint8)
    assert tracker.update(frame, 0) == []
    frame[500:900, 1200:1600] = render_grid(5, 80)
    assert [len(tracker.update(frame, index / 30)) for index in range(1, 11)][-1] == 25


@pytest.mark.parametrize("size", [40, 70, 200])
def test_face_is_found_within_five_frames_of_static_scene(size):
    tracker, background = realtime.Tracker(), cv2.resize(data.gravel(), (640, 480))
    assert not any(tracker.update(background, index / 30) for index in range(10))
    frame = background.copy()
    frame[40 : 40 + 2 * size, 200 : 200 + 2 * size] = render_face(
        (size, size), size, (2 * size,) * 2
    )
    assert any(tracker.update(frame, index / 30) for index in range(10, 15))

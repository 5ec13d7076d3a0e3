"""Occluders, camera effects and negative images, on a schematic face with known geometry."""

import cv2
import numpy as np
import pytest

from realtime.training.datasets.sample import Sample
from realtime.training.synthesis.animals import draw_animal_face
from realtime.training.synthesis.camera_effects import apply_camera_effects, apply_motion_blur
from realtime.training.synthesis.layer import compute_face_frame
from realtime.training.synthesis.negatives import build_negative_images, erase_face, scramble_face
from realtime.training.synthesis.occluders import (
    draw_clear_glasses,
    draw_hand,
    draw_mask,
    draw_object,
    draw_sunglasses,
)
from realtime.training.synthesis.panoramas import load_panorama, render_view
from realtime.training.synthesis.textures import sample_noise

GRAY_IMAGE = np.full((200, 200), 120, np.uint8)
OCCLUDERS = [draw_mask, draw_sunglasses, draw_clear_glasses, draw_hand, draw_object]
POSES = [(0, 0), (0, 90), (0, 200), (45, -30), (-45, 0), (85, 0), (-85, 140)]


def build_ring(x, y, width, height, count):
    angles = np.arange(count) * 2 * np.pi / count
    return np.column_stack([x - width * np.cos(angles), y - height * np.sin(angles), 0 * angles])


def build_shape(yaw=0, roll=0):
    """Project a schematic 3D face whose nose root is 70 pixels from its chin."""
    arc = np.linspace(0, np.pi, 17)
    points = np.vstack(
        [
            np.column_stack([-0.62 * np.cos(arc), np.sin(arc), -0.7 * np.cos(arc) ** 2]),
            np.linspace((-0.45, -0.18, 0), (0.45, -0.18, 0), 10),
            np.linspace((0, 0, 0), (0, 0.33, 0.2), 4),
            np.linspace((-0.12, 0.42, 0.05), (0.12, 0.42, 0.05), 5),
            *(build_ring(x, 0.02, 0.13, 0.04, 6) - [0, 0, 0.12] for x in (-0.27, 0.27)),
            build_ring(0, 0.64, 0.22, 0.08, 12),
            build_ring(0, 0.64, 0.18, 0.02, 8),
        ]
    )
    yaw, roll = np.radians([yaw, roll])
    projected = points[:, 0] * np.cos(yaw) + points[:, 2] * np.sin(yaw) + 1j * (points[:, 1] - 0.4)
    rotated = 70 * projected * np.exp(1j * roll)
    return (np.column_stack([rotated.real, rotated.imag]) + 100).astype(np.float32)


def read_coverage(coverage, shape):
    """Return the coverage at the right eye, the left eye and the mouth."""
    centers = [shape[36:42].mean(axis=0), shape[42:48].mean(axis=0), shape[60:].mean(axis=0)]
    return [int(coverage[round(y), round(x)]) for x, y in centers]


@pytest.mark.parametrize(("yaw", "roll"), POSES)
def test_face_frame_recovers_pose(yaw, roll):
    frame = compute_face_frame(build_shape(yaw, roll))
    assert frame.yaw_sine == pytest.approx(np.sin(np.radians(yaw)), abs=0.01)
    assert frame.points[8] == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize(("yaw", "roll"), POSES)
def test_masks_cover_mouth_and_sunglasses_cover_eyes(yaw, roll):
    shape, rng = build_shape(yaw, roll), np.random.default_rng(0)
    for _ in range(5):
        assert read_coverage(draw_mask(GRAY_IMAGE, shape, rng)[1], shape) == [0, 0, 255]
        *eyes, mouth = read_coverage(draw_sunglasses(GRAY_IMAGE, shape, rng)[1], shape)
        assert mouth == 0
        assert abs(yaw) > 60 or eyes == [255, 255]


def test_clear_glasses_leave_eyes_uncovered():
    shape, rng = build_shape(), np.random.default_rng(0)
    for _ in range(10):
        image, coverage = draw_clear_glasses(GRAY_IMAGE, shape, rng)
        assert read_coverage(coverage, shape) == [0, 0, 0]
        assert coverage.any()
        assert (image != GRAY_IMAGE).any()


@pytest.mark.parametrize("roll", [0, 120])
def test_hand_covers_target_in_skin_tone(roll):
    shape, rng = build_shape(roll=roll), np.random.default_rng(0)
    for skin_level in (50, 180):
        face = np.full_like(GRAY_IMAGE, skin_level)
        image, coverage = draw_hand(face, shape, rng, "mouth")
        assert read_coverage(coverage, shape)[2] > 200
        assert np.median(image[coverage == 255]) == pytest.approx(skin_level, rel=0.3)
        assert min(read_coverage(draw_hand(face, shape, rng, "eyes")[1], shape)[:2]) > 200


@pytest.mark.parametrize("draw", OCCLUDERS)
def test_occluders_are_local_and_keep_input(draw):
    image, rng = np.full((500, 500), 120, np.uint8), np.random.default_rng(0)
    for yaw, roll in POSES * 2:
        result, coverage = draw(image, build_shape(yaw, roll), rng)
        assert coverage.any()
        assert (result[330:] == 120).all()
        assert not coverage[330:].any()
    outside, coverage = draw(image, build_shape() + 2000, rng)
    assert (outside == 120).all()
    assert (image == 120).all()
    assert not coverage.any()


def test_noise_has_unit_variance_at_any_size():
    noise = sample_noise(np.random.default_rng(0), (600, 40), 1.0)
    assert noise.shape == (600, 40)
    assert noise.std() == pytest.approx(1, abs=0.1)


def test_motion_blur_spreads_along_angle_without_shift():
    impulse = np.zeros((21, 21), np.float32)
    impulse[10, 10] = 1
    rows, columns = np.nonzero(apply_motion_blur(impulse, 8, np.pi / 4) > 1e-4)
    assert rows.tolist() == columns.tolist() == list(range(7, 14))


def test_camera_effects_range_from_clean_to_very_low_light():
    image, rng = np.tile(np.arange(60, 180, 2, dtype=np.uint8), (60, 1)), np.random.default_rng(0)
    results = [apply_camera_effects(image, 15, rng) for _ in range(300)]
    correlations = np.array([np.corrcoef(image.ravel(), r.ravel())[0, 1] for r in results])
    assert 0.45 < np.mean(correlations > 0.99) < 0.7
    assert 0.03 < np.mean([result.mean() < 0.08 * image.mean() for result in results]) < 0.15


def test_panorama_view_points_at_requested_direction(tmp_path):
    radiance = np.ones((128, 256, 3), np.float32)
    radiance[46:50, 190:194] = 100  # 90 degrees to the right and 22.5 degrees up
    cv2.imwrite(str(tmp_path / "light.hdr"), radiance)
    view = render_view(load_panorama(tmp_path / "light.hdr"), (np.pi / 2, np.pi / 8, 0), 1, 65)
    assert view[0, 0] == 117
    assert np.argwhere(view > 200).mean(axis=0) == pytest.approx([32, 32], abs=1)


def test_face_removal_replaces_face_and_keeps_surroundings():
    image = np.tile(np.arange(200, dtype=np.uint8)[:, None], 200)
    for remove_face in (erase_face, scramble_face):
        result = remove_face(Sample(image, build_shape()), np.random.default_rng(0))
        assert cv2.absdiff(result, image)[80:120, 80:120].mean() > 25
        assert (result[:30] == image[:30]).all()


def test_animal_box_lies_on_drawn_animal():
    rng, background = np.random.default_rng(0), np.zeros((256, 256), np.uint8)
    for _ in range(5):
        image, (x, y, size) = draw_animal_face(rng, background)
        assert (cv2.getRectSubPix(image, (int(size / 2),) * 2, (x, y)) > 0).mean() > 0.95
        assert image[0, 0] == 0


def test_negative_images_are_reproducible():
    sources = [GRAY_IMAGE], [Sample(GRAY_IMAGE, build_shape())]
    first, second = (build_negative_images(*sources, 12, np.random.default_rng(1)) for _ in "12")
    assert np.array(first).shape == (12, 256, 256)
    assert np.array(first).dtype == np.uint8
    assert np.array_equal(first, second)

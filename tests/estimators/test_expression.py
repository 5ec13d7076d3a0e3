"""The attribute fields of the bundled model, on the astronaut portrait."""

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

import realtime
from realtime.training.synthesis.occluders import draw_mask

MOUTH, BROWS = slice(48, 68), slice(17, 27)


@pytest.fixture(scope="module")
def portrait():
    return cv2.resize(cv2.cvtColor(astronaut()[:256, 96:352], cv2.COLOR_RGB2GRAY), (400, 400))


@pytest.fixture(scope="module")
def face(portrait):
    return realtime.fit(portrait)[0]


def test_smiling_portrait_is_visible_and_smiles(face):
    assert face.visibility[17:].min() > 0.8
    assert min(face.blendshapes["mouthSmileLeft"], face.blendshapes["mouthSmileRight"]) > 0.7
    assert face.blendshapes["jawOpen"] < 0.25
    assert len(face.blendshapes) == 45


def test_mask_hides_mouth_but_not_brows(portrait, face):
    (masked,) = realtime.fit(draw_mask(portrait, face.landmarks, np.random.default_rng(0))[0])
    assert masked.mouth_openness is None
    assert masked.visibility[MOUTH].max() < 0.3
    assert masked.visibility[BROWS].min() > 0.7
    assert masked.blendshapes["mouthSmileLeft"] < 0.1


def test_landmarks_outside_frame_are_not_visible(portrait, face):
    width = int(face.landmarks[45, 0]) + 4
    (cropped,) = realtime.fit(portrait[:, :width])
    is_outside = cropped.landmarks[:, 0] > width
    assert is_outside.any()
    assert not cropped.visibility[is_outside].any()
    assert cropped.visibility[36] > 0.8


def test_confidence_falls_as_image_degrades(portrait, face):
    blurred = cv2.GaussianBlur(portrait, (0, 0), 5)
    noisy = np.clip(0.1 * blurred + np.random.default_rng(0).normal(0, 3, blurred.shape), 0, 255)
    worse, worst = (realtime.fit(image)[0].confidence for image in (blurred, noisy.astype("u1")))
    assert face.confidence > worse > worst > 0.5
    assert face.confidence - worst > 0.02


def test_raised_mouth_corner_activates_its_own_side(portrait, face):
    (x, y), (rows, columns) = face.landmarks[48], np.indices(portrait.shape, np.float32)
    rows -= 12 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 600).astype(np.float32)
    image = cv2.remap(portrait, columns, rows, cv2.INTER_LINEAR)  # lowers the right corner
    for options, frame in (({}, image), ({"mirrored": True}, image[:, ::-1])):
        blendshapes = realtime.fit(frame, **options)[0].blendshapes
        assert blendshapes["mouthSmileLeft"] > blendshapes["mouthSmileRight"] + 0.02


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_rotated_image_changes_only_roll(portrait, face, quarter_turns):
    (rotated,) = realtime.fit(np.rot90(portrait, quarter_turns))
    assert (rotated.yaw, rotated.pitch) == pytest.approx((face.yaw, face.pitch), abs=1.5)
    assert (rotated.roll - face.roll) % 360 == pytest.approx(90 * quarter_turns, abs=1.5)
    assert rotated.position[2] == pytest.approx(face.position[2], rel=0.02)

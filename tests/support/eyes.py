"""Drawn eyes with known targets, and an eye network that is trained on them."""

from functools import cache

import cv2
import numpy as np

from realtime.aam.attributes import BLENDSHAPE_NAMES
from realtime.aam.workspace import create_workspace
from realtime.estimators.eye_features import create_eye_patch_states
from realtime.estimators.eye_network import EYE_BLENDSHAPES, EYE_PAIR_OUTPUT, estimate_eyes
from realtime.kernels.jit import kernel
from realtime.kernels.sampling import as_kernel_image
from realtime.serialization.loader import load_model
from realtime.training.estimators.eye_samples import EyeSample
from realtime.training.synthesis.eyelids import EYE_CONTOURS

IMAGE_SIDE, FACE_RADIUS = 160, 45
PIXELS_PER_DEGREE = 0.2


def draw_eyes(gaze=(0, 0), closed=(0, 0), visible=(1, 1)):
    shape = load_model().fitter.shape_model.mean * FACE_RADIUS + IMAGE_SIDE / 2
    image = np.full((IMAGE_SIDE, IMAGE_SIDE), 140, np.uint8)
    centers = shape[EYE_CONTOURS[:, [0, 3]]].mean(axis=1)
    irises = centers - PIXELS_PER_DEGREE * np.array(gaze)

    def draw_ellipse(center, size, level):
        cv2.ellipse(image, (center.tolist(), size, 0), (level,), -1, cv2.LINE_AA)

    for eye in range(2):
        if not visible[eye]:
            draw_ellipse(centers[eye], (36, 30), 20)
        elif closed[eye]:
            draw_ellipse(centers[eye], (20, 2), 50)
        else:
            draw_ellipse(centers[eye], (20, 11), 230)
            draw_ellipse(irises[eye], (7, 7), 30)
    blendshapes = np.zeros((2, len(EYE_BLENDSHAPES)))
    blendshapes[:, 0] = closed
    landmarks = np.vstack([shape, irises[::-1]]).astype(np.float32)
    targets = np.array([closed, visible, np.logical_not(closed)], float)
    return EyeSample(image, landmarks, np.zeros(3), np.array(gaze), 1.0, *targets, blendshapes)


@cache
def load_trained_eye_network():
    from realtime.training.estimators.eye_network import extract_training_set, train_eye_network

    rng = np.random.default_rng(0)
    samples = [
        draw_eyes(rng.uniform([-22, -12], [22, 12]), rng.random(2) < 0.3, rng.random(2) < 0.8)
        for _ in range(400)
    ]
    return train_eye_network(*extract_training_set(samples), 300)


@kernel
def _estimate_eyes(network, image, shape, head_angles, states, workspace, pair, blendshapes):
    estimate_eyes(network, image, shape, head_angles, states, workspace.value, pair, blendshapes)


def estimate_eye_pair(network, image, landmarks, head_angles, **stage_blendshapes):
    pair = np.zeros(EYE_PAIR_OUTPUT.size, np.float32)
    blendshapes = np.array([stage_blendshapes.get(name, 0) for name in BLENDSHAPE_NAMES], "f4")
    arguments = as_kernel_image(image), landmarks[:68], tuple(map(float, head_angles))
    _estimate_eyes(
        network, *arguments, create_eye_patch_states(), create_workspace(), pair, blendshapes
    )
    return pair, dict(zip(BLENDSHAPE_NAMES, blendshapes.tolist(), strict=True))

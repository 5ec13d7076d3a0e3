"""The demo clip: NASA's public-domain portrait of Eileen Collins, animated on a face mesh."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from realtime.training.datasets.face_mesh import (
    SURFACE_VERTEX_COUNT,
    MeshModel,
    PosedMesh,
    compute_landmarks,
)
from realtime.training.datasets.mesh_labels import decode_rotation, encode_rotation
from realtime.training.datasets.teacher import Teacher
from realtime.training.synthesis.eyelids import EYE_CONTOURS, close_eyelid
from realtime.training.synthesis.mesh_rendering import rasterize

WIDTH, HEIGHT, FRAMES_PER_SECOND = 640, 480, 30
PORTRAIT_SCALE, PORTRAIT_LEFT_PIXELS = 2.0, 130
FACE_WINDOW = 320.0, 240.0, 330.0
KEYFRAMES = np.array(
    [
        # seconds, yaw, pitch, eye yaw (degrees), lid closure
        (0.0, 0, 0, 0, 0),
        (0.5, 0, 0, 0, 0),
        (0.6, 0, 0, 0, 1),
        (0.75, 0, 0, 0, 1),
        (0.9, 0, 0, 0, 0),
        (1.1, 0, 0, 0, 0),
        (2.2, 36, 0, 0, 0),
        (3.2, 36, 2, 0, 0),
        (5.2, -36, 0, 0, 0),
        (6.2, -36, 2, 0, 0),
        (7.2, 0, 0, 0, 0),
        (7.4, 0, 0, 0, 0),
        (7.5, 0, 0, 20, 0),
        (8.2, 0, 0, 20, 0),
        (8.35, 0, 0, -20, 0),
        (9.0, 0, 0, -20, 0),
        (9.1, 0, 0, 0, 0),
        (9.8, 0, -13, 0, 0),
        (10.5, 0, 6, 0, 0),
        (11.0, 0, 0, 0, 0),
    ]
)
PIVOT_CM = np.array([0, 1.0, 6.0])
RING_SCALES = np.array([1.3, 1.7, 2.3, 3.0])[:, None, None]
RING_MOTION = np.array([0.8, 0.5, 0.2, 0])[:, None, None]
"""Rings around the face's outline, and the fraction of its motion that each follows."""
EYEBALL_RADIUS_FRACTION = 0.42
"""Of the distance between an eye's corners."""


def _create_identity_maps(image: np.ndarray) -> Sequence[np.ndarray]:
    return np.meshgrid(*(np.arange(side, dtype=np.float32) for side in image.shape[1::-1]))


def _shift_irises(image: np.ndarray, landmarks: np.ndarray, eye_yaw: float) -> np.ndarray:
    """Slide the pixels between the lids toward the subject's right by `eye_yaw` degrees."""
    shifts = np.zeros(image.shape[:2], np.float32)
    for contour in landmarks[EYE_CONTOURS, :2]:
        radius = EYEBALL_RADIUS_FRACTION * np.linalg.norm(contour[0] - contour[3])
        shift = radius * np.sin(np.radians(eye_yaw))
        cv2.fillConvexPoly(shifts, np.rint(contour).astype(np.int32), (float(shift),))
    columns, rows = _create_identity_maps(image)
    columns += cv2.GaussianBlur(shifts, (0, 0), 1.5, sigmaY=0.6)
    return cv2.remap(image, columns, rows, cv2.INTER_CUBIC)


def _turn_head(
    model: MeshModel, image: np.ndarray, mesh: PosedMesh, yaw: float, pitch: float
) -> np.ndarray:
    """Rotate the face to `yaw`, and by `pitch`. The surroundings stretch to follow it."""
    _, own_pitch, roll = encode_rotation(mesh.rotation)
    turned = mesh._replace(rotation=decode_rotation(np.array([yaw, own_pitch + pitch, roll])))
    source, target = (each.project(mesh.vertices[:SURFACE_VERTEX_COUNT]) for each in (mesh, turned))
    target += mesh.project(PIVOT_CM) - turned.project(PIVOT_CM)
    outline, motion = source[model.outline], (target - source)[model.outline]
    rings = outline.mean(axis=0) + RING_SCALES * (outline - outline.mean(axis=0))
    rings[..., 2] = target[:, 2].max() + RING_SCALES[..., 0]
    sources = np.vstack([source, *rings])[:, :2]
    targets = np.vstack([target, *(rings + RING_MOTION * motion * [1, 1, 0])])
    columns, rows = _create_identity_maps(image)
    buffers = np.dstack([np.full_like(rows, np.inf), columns, rows])
    rasterize(model.triangles, np.hstack([targets, sources]), buffers)
    columns, rows = buffers[..., 1].copy(), buffers[..., 2].copy()
    return cv2.remap(image, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def render_demo_frames(model: MeshModel, teacher: Teacher) -> Iterator[np.ndarray]:
    from skimage.data import astronaut

    size = (round(PORTRAIT_SCALE * len(astronaut())),) * 2
    portrait = cv2.resize(astronaut()[..., ::-1], size, interpolation=cv2.INTER_CUBIC)
    portrait = portrait[:HEIGHT, PORTRAIT_LEFT_PIXELS : PORTRAIT_LEFT_PIXELS + WIDTH].copy()
    label = teacher.label_image("", portrait, np.array(FACE_WINDOW[:2]), FACE_WINDOW[2])
    mesh = label.build_mesh(model)
    landmarks = compute_landmarks(model, mesh)
    times = np.arange(0, KEYFRAMES[-1, 0], 1 / FRAMES_PER_SECOND)
    for yaw, pitch, eye_yaw, closure in PchipInterpolator(KEYFRAMES[:, 0], KEYFRAMES[:, 1:])(times):
        image = _shift_irises(portrait, landmarks, eye_yaw)
        for eye in (0, 1) if closure > 0.01 else ():
            image, _ = close_eyelid(image, landmarks, eye, closure, np.random.default_rng(0))
        yield _turn_head(model, image, mesh, yaw, pitch)

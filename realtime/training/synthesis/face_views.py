"""Training views of labelled faces: new poses and surroundings, with exact labels."""

from collections.abc import Sequence

import cv2
import numpy as np

from realtime.aam import attributes as layout
from realtime.geometry.shape_model import compute_radius
from realtime.training.datasets.face_mesh import (
    SURFACE_VERTEX_COUNT,
    MeshModel,
    PosedMesh,
    compute_landmarks,
    compute_rigid_anchor,
)
from realtime.training.datasets.mesh_labels import decode_rotation, encode_rotation
from realtime.training.datasets.sample_pool import SIDE_PIXELS, AttributedSample
from realtime.training.synthesis.mesh_rendering import find_self_occlusion, render_head

FACE_RADIUS_PIXELS = 39, 49
MAX_YAW_DEGREES = 92
PITCH_DEGREES = -52, 42
IDENTITY_DEVIATION = 0.6
"""Of the identity modes, for a fully turned head: the teacher's profiles vary too little."""
JAW_OPEN = layout.BLENDSHAPES + layout.JAW_OPEN_INDEX
INNER_LIPS = slice(60, 68)
_SIZE = SIDE_PIXELS, SIDE_PIXELS


def label_mesh_view(
    model: MeshModel, image: np.ndarray, mesh: PosedMesh, blendshapes: np.ndarray
) -> AttributedSample:
    """`blendshapes` are from 0 to 1, in the order of BLENDSHAPE_NAMES."""
    landmarks = compute_landmarks(model, mesh)[: layout.POINT_COUNT]
    anchor, pixels_per_cm = compute_rigid_anchor(model, mesh)
    attributes = np.ones(layout.ATTRIBUTE_COUNT, np.float32)
    attributes[layout.HEAD_X_AXIS : layout.ANCHOR] = mesh.rotation.T[:2].ravel()
    attributes[layout.ANCHOR : layout.LOG_SCALE] = anchor
    attributes[layout.LOG_SCALE] = np.log(pixels_per_cm)
    attributes[layout.VISIBILITY : layout.BLENDSHAPES] -= find_self_occlusion(
        model, mesh, landmarks
    )
    attributes[layout.BLENDSHAPES :] = blendshapes
    return AttributedSample(image, landmarks[:, :2].copy(), attributes)


def _draw_background(backgrounds: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    image = backgrounds[int(rng.integers(len(backgrounds)))]
    side = int(min(image.shape) * rng.uniform(0.3, 1))
    top, left = (rng.integers(length - side + 1) for length in image.shape)
    crop = cv2.resize(image[top : top + side, left : left + side], _SIZE)
    return cv2.convertScaleAbs(crop, alpha=rng.uniform(0.2, 1.1), beta=rng.uniform(0, 70))


def _blend_images(front: np.ndarray, back: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(front, back, alpha, 1 - alpha)


def center_face(sample: AttributedSample, rng: np.random.Generator) -> AttributedSample:
    """Scale and rotate the sample into the pool's image size. The image's edge is continued."""
    scale = rng.uniform(*FACE_RADIUS_PIXELS) / compute_radius(sample.shape)
    factor = scale * np.exp(1j * rng.normal(0, 0.06))
    offset = (SIDE_PIXELS / 2) * (1 + 1j) - factor * complex(*sample.shape.mean(axis=0))
    a, b, x, y = similarity = factor.real, factor.imag, offset.real, offset.imag
    matrix = np.array([[a, -b, x], [b, a, y]])
    border = cv2.BORDER_REFLECT if rng.random() < 0.5 else cv2.BORDER_REPLICATE
    image = cv2.warpAffine(sample.image, matrix, _SIZE, borderMode=border)
    attributes = sample.attributes.copy()
    layout.transform_attributes(similarity, attributes)
    shape = (sample.shape @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
    return sample._replace(image=image, shape=shape, attributes=attributes)


def replace_surroundings(
    sample: AttributedSample, backgrounds: Sequence[np.ndarray], rng: np.random.Generator
) -> AttributedSample:
    """Blend into a background at a random distance, so that a tight crop's edge is no cue."""
    shape, radius = sample.shape, float(compute_radius(sample.shape))
    forehead = shape[17:27] + rng.uniform(0.35, 0.7) * (shape[27] - shape[8])
    hull = cv2.convexHull(np.vstack([shape, forehead]).astype(np.int32))
    margin = int(radius * (0.08 + 0.8 * rng.random() ** 2))
    alpha = np.zeros(_SIZE, np.float32)
    cv2.fillConvexPoly(alpha, hull, (1,))
    cv2.polylines(alpha, [hull], True, (1,), 2 * margin)
    softness = int(rng.integers(2, margin + 2))
    alpha = cv2.blur(alpha, (softness, softness))  # type: ignore[assignment]
    image = _blend_images(sample.image, _draw_background(backgrounds, rng), alpha)
    return sample._replace(image=image)


def sample_turned_mesh(model: MeshModel, mesh: PosedMesh, rng: np.random.Generator) -> PosedMesh:
    """A nod, or a turn further to the same side, as the image does not show the other side."""
    yaw, pitch, roll = encode_rotation(mesh.rotation)
    is_nod = rng.random() < 0.4
    turn = (MAX_YAW_DEGREES - abs(yaw)) * rng.random() ** (3 if is_nod else 0.8)
    pitch = np.clip(pitch + rng.normal(-3, 22 if is_nod else 11), *PITCH_DEGREES)
    angles = np.array([yaw + np.copysign(turn, yaw), pitch, roll + rng.normal(0, 5)])
    deviation = IDENTITY_DEVIATION * np.sin(np.radians(min(turn, 90)))
    vertices = mesh.vertices.copy()
    weights = rng.normal(0, deviation, len(model.identity_modes))
    vertices[:SURFACE_VERTEX_COUNT] += np.tensordot(weights, model.identity_modes, 1)
    return mesh._replace(vertices=vertices, rotation=decode_rotation(angles))


def render_turned_view(
    model: MeshModel,
    image: np.ndarray,
    mesh: PosedMesh,
    blendshapes: np.ndarray,
    backgrounds: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> AttributedSample:
    target = sample_turned_mesh(model, mesh, rng)
    shape = compute_landmarks(model, target)[: layout.POINT_COUNT, :2]
    scale = rng.uniform(*FACE_RADIUS_PIXELS) / float(compute_radius(shape))
    center = SIDE_PIXELS / 2 + scale * (target.center - shape.mean(axis=0))
    target = target._replace(scale=scale * target.scale, center=center)
    head, coverage = render_head(model, image, mesh, target, SIDE_PIXELS)
    alpha = cv2.GaussianBlur(coverage, (3, 3), 0.7) * coverage
    view = _blend_images(head, _draw_background(backgrounds, rng), alpha)
    return label_mesh_view(model, view, target, blendshapes)


def render_open_jaw_view(
    model: MeshModel,
    image: np.ndarray,
    mesh: PosedMesh,
    blendshapes: np.ndarray,
    jaw_displacement: np.ndarray,
    rng: np.random.Generator,
) -> AttributedSample:
    """Lower the jaw and nothing else, which teaches that the head pose does not depend on it.

    `jaw_displacement` (478, 3) is the motion of the vertices for a `jawOpen` of 1.
    """
    amount = rng.uniform(0.1, 1) * (1 - blendshapes[layout.JAW_OPEN_INDEX])
    target = mesh._replace(vertices=mesh.vertices + amount * jaw_displacement)
    head, _ = render_head(model, image, mesh, target, max(image.shape))
    height, width = image.shape
    alpha = np.zeros(image.shape, np.float32)
    outline = target.project(target.vertices[model.outline] * 1.12)[:, :2]
    cv2.fillConvexPoly(alpha, cv2.convexHull(outline.astype(np.int32)), (1,))
    view = _blend_images(head[:height, :width].copy(), image, cv2.blur(alpha, (5, 5)))
    sample = label_mesh_view(model, view, target, blendshapes)
    sample.attributes[JAW_OPEN] += amount
    shade = np.ones(image.shape, np.float32)
    cv2.fillPoly(
        shade, [np.rint(sample.shape[INNER_LIPS]).astype(np.int32)], (rng.uniform(0.1, 0.7),)
    )
    view = (view * cv2.blur(shade, (4, 4))).astype(np.uint8)
    return sample._replace(image=view, blendshape_weight=0.3)

"""Augmented images of eyes, with the targets of the eye network."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from realtime.estimators.eye_network import EYE_BLENDSHAPES
from realtime.geometry.shape_model import compute_radius
from realtime.training.datasets.eye_labels import EyeClass
from realtime.training.datasets.face_mesh import MeshModel, PosedMesh, compute_landmarks
from realtime.training.datasets.mesh_labels import MeshLabel, decode_rotation, encode_rotation
from realtime.training.synthesis import occluders
from realtime.training.synthesis.camera_effects import apply_camera_effects
from realtime.training.synthesis.eyelids import (
    EYE_CONTOURS,
    close_eyelid,
    compute_lid_gaps,
    shade_eyelids,
)
from realtime.training.synthesis.irises import IRIS_INDICES, draw_infrared_irises, shift_irises
from realtime.training.synthesis.mesh_rendering import render_head

CLOSED_LID_GAP, OPEN_LID_GAP = 0.05, 0.25
"""The teacher's lid gaps, in eye widths, at an openness of 0 and of 1."""
MIN_CLOSURE = 0.8
"""Relaxed lids that have closed this fraction of their gap count as closed."""
EYEBALL_RADIUS_CM = 1.09
"""From the center of rotation to the iris: the slope of the teacher's gaze over its iris offset."""
MAX_EYE_YAW_DEGREES = 35.0
MAX_RENDERED_DEGREES = np.array([68.0, 35.0])
MAX_FRONTAL_DEGREES = 28.0
GAZE_DISAGREEMENT_SCALE_DEGREES = 6.0
"""A gaze label with this disagreement has half the weight."""
FACE_RADIUS_RANGE_PIXELS = 19.0, 75.0
CROP_SIZE_RADII = np.array([2.8, 1.8])
CROP_COUNT = 2
MAX_VISIBLE_COVERAGE, MIN_HIDDEN_COVERAGE = 0.15, 0.75
"""Between these fractions of an eye under an occluder, all its targets are unknown."""


class EyeSource(NamedTuple):
    path: Path
    label: MeshLabel
    eye_class: EyeClass


class EyeSample(NamedTuple):
    """An image and its targets. Pairs start with the subject's left eye, and NaN is unknown."""

    image: np.ndarray
    landmarks: np.ndarray
    """(70, 2), with the irises last."""
    head_angles: np.ndarray
    gaze: np.ndarray
    gaze_weight: float
    closed: np.ndarray
    visible: np.ndarray
    openness: np.ndarray
    blendshapes: np.ndarray
    """(2, len(EYE_BLENDSHAPES))."""


def compute_mesh_lid_gaps(model: MeshModel, mesh: PosedMesh) -> np.ndarray:
    """`compute_lid_gaps` in three dimensions, which the head's pose does not change."""
    return compute_lid_gaps(model.landmark_weights @ mesh.vertices)


def _load_sample(model: MeshModel, source: EyeSource, mesh: PosedMesh) -> EyeSample:
    label, names = source.label, list(model.blendshape_names)
    columns = [[names.index(name + side) for name in EYE_BLENDSHAPES] for side in ("Left", "Right")]
    gaps = compute_mesh_lid_gaps(model, mesh)
    sample = EyeSample(
        np.asarray(cv2.imread(str(source.path), cv2.IMREAD_GRAYSCALE)),
        compute_landmarks(model, mesh)[:, :2],
        label.angles,
        label.gaze.astype(np.float32),
        1 / (1 + (float(label.gaze_disagreement) / GAZE_DISAGREEMENT_SCALE_DEGREES) ** 2),
        closed=np.zeros(2),
        visible=np.full(2, source.eye_class not in (EyeClass.SUNGLASSES, EyeClass.OCCLUDED), float),
        openness=(gaps - CLOSED_LID_GAP) / (OPEN_LID_GAP - CLOSED_LID_GAP),
        blendshapes=label.blendshapes[columns] / 255,
    )
    if source.eye_class == EyeClass.CLOSED:
        _mark_closed(sample, slice(None))
    return sample


def _mark_closed(sample: EyeSample, eye: int | slice) -> None:
    sample.closed[eye], sample.openness[eye] = 1, 0
    # The teacher gives closed eyes an eyeBlink of only 0.6, and a downward look.
    sample.blendshapes[eye] = [
        {"eyeBlink": 1, "eyeSquint": np.nan}.get(name, 0) for name in EYE_BLENDSHAPES
    ]


def _rotate_head(
    model: MeshModel,
    sample: EyeSample,
    mesh: PosedMesh,
    turn: Sequence[float],
    rng: np.random.Generator,
) -> EyeSample:
    """Add the yaw (further to the same side) and pitch of `turn` to the head and the gaze."""
    angles = sample.head_angles.astype(float)
    angles[:2] += np.sign(angles[0]) * turn[0], turn[1]
    angles[:2] = np.clip(angles[:2], -MAX_RENDERED_DEGREES, MAX_RENDERED_DEGREES)
    side = int(18 * mesh.scale)
    target = mesh._replace(rotation=decode_rotation(angles), center=np.full(2, side / 2))
    head, coverage = render_head(model, sample.image, mesh, target, side)
    gaze_rotation = target.rotation @ mesh.rotation.T @ decode_rotation(np.append(sample.gaze, 0))
    return sample._replace(
        image=np.where(coverage > 0, head, rng.integers(256, dtype=np.uint8)),
        landmarks=compute_landmarks(model, target)[:, :2],
        head_angles=angles,
        gaze=encode_rotation(gaze_rotation)[:2],
        gaze_weight=sample.gaze_weight / 2,
    )


def _redirect_gaze(sample: EyeSample, scale: float, rng: np.random.Generator) -> EyeSample:
    """Most people in photographs look at the lens or straight ahead, which biases the gaze."""
    eye_yaw = sample.gaze[0] - sample.head_angles[0]
    new_eye_yaw = np.clip(eye_yaw + rng.uniform(-22, 22), -MAX_EYE_YAW_DEGREES, MAX_EYE_YAW_DEGREES)
    gaze = sample.gaze + np.array([new_eye_yaw - eye_yaw, 0])
    distance = np.sin(np.radians(gaze[0])) - np.sin(np.radians(sample.gaze[0]))
    axis = sample.landmarks[36] - sample.landmarks[45]
    offset = axis / np.linalg.norm(axis) * distance * EYEBALL_RADIUS_CM * scale
    image, landmarks = shift_irises(sample.image, sample.landmarks, offset)
    for name in ("eyeLookIn", "eyeLookOut"):
        sample.blendshapes[:, EYE_BLENDSHAPES.index(name)] = np.nan
    return sample._replace(image=image, landmarks=landmarks, gaze=gaze)


def _close_eyelids(sample: EyeSample, closure: float, rng: np.random.Generator) -> EyeSample:
    image, landmarks = sample.image, sample.landmarks
    for eye in [0, 1] if rng.random() < 0.8 else [int(rng.integers(2))]:
        image, landmarks = close_eyelid(image, landmarks, eye, closure, rng)
        if closure >= 1:
            _mark_closed(sample, eye)
        else:
            offset = CLOSED_LID_GAP / (OPEN_LID_GAP - CLOSED_LID_GAP)
            sample.openness[eye] = (sample.openness[eye] + offset) * (1 - closure) - offset
            sample.blendshapes[eye] = np.nan
    gaze_weight = sample.gaze_weight if closure >= 1 else 0
    return sample._replace(image=image, landmarks=landmarks, gaze_weight=gaze_weight)


def _crop_eyes(sample: EyeSample, rng: np.random.Generator) -> EyeSample:
    """Crop around the eyes, with a random stretch, shear and resolution."""
    radius = float(compute_radius(sample.landmarks[:68]))
    linear = np.eye(2) + rng.normal(0, 1, (2, 2)) * [[0.04, 0.02], [0.01, 0.06]]
    size = np.rint(CROP_SIZE_RADII * radius).astype(int)
    shift = size / 2 - linear @ sample.landmarks[36:48].mean(axis=0)
    image = cv2.warpAffine(
        sample.image,
        np.column_stack([linear, shift]),
        size.tolist(),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    scale = min(np.exp(rng.uniform(*np.log(FACE_RADIUS_RANGE_PIXELS))) / radius, 1)
    new_size = np.rint(size * scale).astype(int)
    return sample._replace(
        image=cv2.resize(image, new_size.tolist(), interpolation=cv2.INTER_AREA),
        landmarks=(sample.landmarks @ linear.T + shift + 0.5) * new_size / size - 0.5,
    )


def _draw_occluder(sample: EyeSample, rng: np.random.Generator) -> EyeSample:
    image, shape, kind = sample.image, sample.landmarks[:68], rng.random()
    if kind < 0.04:
        image, coverage = occluders.draw_sunglasses(image, shape, rng)
    elif kind < 0.11:
        image, coverage = occluders.draw_hand(image, shape, rng, rng.choice(["eye", "eyes"]))
    elif kind < 0.14:
        image, coverage = occluders.draw_object(image, shape, rng)
    elif kind < 0.18:
        image, coverage = occluders.draw_mask(image, shape, rng)
    elif kind < 0.28:
        return sample._replace(image=occluders.draw_clear_glasses(image, shape, rng)[0])
    elif kind < 0.30:  # bare skin under the eye landmarks, as with a palm
        offset = (shape[33] - shape[27]) * rng.uniform(0.45, 0.75) * rng.choice([-1.7, 1])
        return sample._replace(landmarks=sample.landmarks + offset, visible=np.zeros(2))
    else:
        return sample
    points = np.hstack([shape[EYE_CONTOURS], sample.landmarks[IRIS_INDICES, None]])
    columns, rows = np.clip(np.rint(points), 0, np.array(image.shape[::-1]) - 1).astype(int).T
    fractions = coverage[rows, columns].mean(axis=0) / 255
    visible = np.where(fractions > MIN_HIDDEN_COVERAGE, 0, np.nan)
    return sample._replace(
        image=image, visible=np.where(fractions < MAX_VISIBLE_COVERAGE, 1, visible)
    )


def _generate_crops(sample: EyeSample, rng: np.random.Generator) -> Iterator[EyeSample]:
    for _ in range(CROP_COUNT):
        crop = _crop_eyes(sample, rng)
        if crop.visible.all():
            crop = _draw_occluder(crop, rng)
        if rng.random() < 0.75:  # FairFace has camera effects of its own
            radius = float(compute_radius(crop.landmarks[:68]))
            crop = crop._replace(image=apply_camera_effects(crop.image, radius, rng))
        yield crop


def augment_source(
    model: MeshModel, source: EyeSource, rng: np.random.Generator
) -> Iterator[EyeSample]:
    """Yield CROP_COUNT samples, which share the costly changes of pose, lids and gaze."""
    mesh = source.label.build_mesh(model)
    sample = _load_sample(model, source, mesh)
    is_frontal = np.abs(sample.head_angles[:2]).max() < MAX_FRONTAL_DEGREES
    if is_frontal and rng.random() < 0.18:
        turn = 50 * rng.random() ** 1.3, rng.normal(-4, 14)
        sample, is_frontal = _rotate_head(model, sample, mesh, turn, rng), False
    if source.eye_class == EyeClass.OPEN:
        kind = rng.random()
        if kind < 0.25:
            sample = _close_eyelids(sample, 1.0, rng)
        elif kind < 0.31:
            sample = _close_eyelids(sample, rng.uniform(0.2, 0.6), rng)
        elif kind < 0.55 and is_frontal:
            sample = _redirect_gaze(sample, mesh.scale, rng)
        if not sample.closed.any() and rng.random() < 0.08:
            sample = sample._replace(
                image=draw_infrared_irises(sample.image, sample.landmarks, rng)
            )
    yield from _generate_crops(sample, rng)


def augment_drowsy_source(
    model: MeshModel, source: EyeSource, rng: np.random.Generator
) -> Iterator[EyeSample]:
    """Like `augment_source` for open eyes, with the closures that photographs lack.

    These are lids that leave a slit, and lids seen from below, which arch like those of a smile.
    """
    mesh = source.label.build_mesh(model)
    sample = _load_sample(model, source, mesh)
    if np.abs(sample.head_angles[:2]).max() < MAX_FRONTAL_DEGREES and rng.random() < 0.3:
        sample = _rotate_head(model, sample, mesh, rng.uniform([0, 5], [15, 25]).tolist(), rng)
    image, landmarks = sample.image, sample.landmarks
    if rng.random() < 0.7:  # the rest stay open, so that shading is no cue
        closure = min(rng.uniform(MIN_CLOSURE, 1.15), 1)
        lower_lid_fraction = rng.uniform(0.1, 0.6) + max(sample.head_angles[1], 0) / 100
        for eye in range(2):
            image, landmarks = close_eyelid(image, landmarks, eye, closure, rng, lower_lid_fraction)
            _mark_closed(sample, eye)
    if rng.random() < 0.6:
        image = shade_eyelids(image, landmarks, rng)
    image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.02, 0.12) * mesh.scale)
    yield from _generate_crops(sample._replace(image=image, landmarks=landmarks), rng)

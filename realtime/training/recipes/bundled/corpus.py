"""The corpus: every labelled face that the bundled models learn from, in one file."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from realtime.aam.attributes import BLENDSHAPE_NAMES
from realtime.training.datasets.eye_labels import EyeClass, read_eye_labels
from realtime.training.datasets.face_mesh import MeshModel, PosedMesh
from realtime.training.datasets.fairface import read_mesh_model
from realtime.training.datasets.free_data import FreeData
from realtime.training.datasets.mesh_labels import MeshLabel, decode_rotation
from realtime.training.recipes.bundled.labelling import IMAGE_SOURCES, read_source_labels
from realtime.training.synthesis.panoramas import load_panorama

TEACHER_ANGLE_GAINS = np.array([1.08, 1.08, 1])
"""On meshes that were rendered at known angles, the teacher's yaw and pitch fell about a tenth
short, and so did its yaw on Pointing'04."""
JAW_PITCH_DEGREES = 2.4
"""For a `jawOpen` of 1. A student read this much more pitch on validation faces with an open mouth
than on the same faces with the jaw closed on their mesh."""
MAX_ROUGH_DISAGREEMENT, MIN_ROUGH_PRESENCE, MAX_ROUGH_YAW_DEGREES = 2.2, 0.0, 48
"""Limits for a label that is not `reliable`, but is still used with ROUGH_WEIGHT."""
ROUGH_WEIGHT = 0.6
SCENE_SOURCE_FREQUENCY = 3.0
"""How much more often a face with real surroundings is drawn than a FairFace crop."""
FAIRFACE_JPEG_QUALITY, JPEG_QUALITY = 75, 88
"""At their own quality, FairFace's images are encoded again without loss."""
PANORAMA_WIDTH_PIXELS = 1536


class CorpusFace(NamedTuple):
    encoded_image: bytes
    """Gray JPEG, which keeps the corpus small enough for each worker to hold."""
    label: MeshLabel
    label_weight: float
    frequency: float
    """How often the face is drawn, relative to a typical one."""
    eyes_hidden: bool
    is_tight_crop: bool

    def build_mesh(self, model: MeshModel) -> PosedMesh:
        """The same projected vertices as the label's, under the corrected rotation."""
        mesh = self.label.build_mesh(model)
        jaw_open = self.label.blendshapes[model.blendshape_names == "jawOpen"].item() / 255
        rotation = decode_rotation(self.label.angles * TEACHER_ANGLE_GAINS)
        rotation = rotation @ decode_rotation(np.array([0, -JAW_PITCH_DEGREES * jaw_open, 0]))
        return mesh._replace(vertices=mesh.vertices @ mesh.rotation.T @ rotation, rotation=rotation)


class Corpus(NamedTuple):
    mesh_model: MeshModel
    faces: list[CorpusFace]
    encoded_panoramas: list[bytes]
    jaw_displacement: np.ndarray
    """(478, 3): the motion of the vertices for a `jawOpen` of 1."""


def encode_image(image: np.ndarray, is_fairface: bool = False) -> bytes:
    quality = FAIRFACE_JPEG_QUALITY if is_fairface else JPEG_QUALITY
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", image, options)[1].tobytes()


def decode_image(encoded: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_GRAYSCALE))


def read_gray_image(path: Path) -> np.ndarray:
    return decode_image(path.read_bytes())


def select_blendshapes(model: MeshModel, values: np.ndarray) -> np.ndarray:
    """From the teacher's 51 bytes (..., 51) to the model's blendshapes, from 0 to 1."""
    names = model.blendshape_names.tolist()
    return values[..., [names.index(name) for name in BLENDSHAPE_NAMES]] / np.float32(255)


def get_label_weight(label: MeshLabel) -> float:
    """0 for a label that is not used."""
    is_rough = (
        label.mesh_disagreement < MAX_ROUGH_DISAGREEMENT
        and label.presence > MIN_ROUGH_PRESENCE
        and abs(label.angles[0]) < MAX_ROUGH_YAW_DEGREES
    )
    return 1.0 if label.reliable else ROUGH_WEIGHT * float(is_rough)


def _compute_frequencies(model: MeshModel, labels: list[MeshLabel]) -> np.ndarray:
    """Higher for strong expressions and steep poses, which are rare in the sources."""
    blendshapes = select_blendshapes(model, np.array([label.blendshapes for label in labels]))
    is_strong = blendshapes > np.maximum(np.quantile(blendshapes, 0.99, axis=0), 0.1)
    angles = np.abs([label.angles for label in labels])
    return 1 + 0.7 * is_strong.sum(axis=1).clip(max=3) + (angles[:, :2] > (28, 18)).sum(axis=1)


def _fit_jaw_displacement(model: MeshModel, labels: list[MeshLabel]) -> np.ndarray:
    """The regression of the mesh on `jawOpen`, relative to the rigid vertices."""
    blendshapes = select_blendshapes(model, np.array([label.blendshapes for label in labels]))
    inputs = blendshapes[:, [BLENDSHAPE_NAMES.index(n) for n in ("jawOpen", "mouthSmileLeft")]]
    coefficients = np.array([label.coefficients for label in labels], np.float32)
    slopes = np.linalg.lstsq(inputs - inputs.mean(axis=0), coefficients, rcond=None)[0]
    displacement = (slopes[0] @ model.basis).reshape(-1, 3)
    displacement -= displacement[model.is_rigid].mean(axis=0)
    return displacement * np.clip(model.mean_vertices[:, 1:2] / 3, 0, 1)


def _encode_panorama(path: Path) -> bytes:
    size = PANORAMA_WIDTH_PIXELS, PANORAMA_WIDTH_PIXELS // 2
    return encode_image(cv2.resize(load_panorama(path), size, interpolation=cv2.INTER_AREA))


def build_corpus(data: FreeData, labels_directory: Path) -> Corpus:
    model, eye_classes = read_mesh_model(data), read_eye_labels("train")
    rows = [
        (source, label)
        for source in IMAGE_SOURCES
        for label in read_source_labels(labels_directory, source)
        if get_label_weight(label)
    ]
    labels = [label for _, label in rows]
    faces = []
    for (source, label), frequency in zip(rows, _compute_frequencies(model, labels), strict=True):
        is_tight_crop, eye_class = source == "fairface_images", eye_classes.get(label.image)
        eyes_hidden = eye_class in (EyeClass.SUNGLASSES, EyeClass.OCCLUDED)
        frequency *= (1 if is_tight_crop else SCENE_SOURCE_FREQUENCY) * (2 if eye_class else 1)
        image = read_gray_image(data.get_directory(source) / label.image)
        encoded = encode_image(image, is_tight_crop)
        weight = get_label_weight(label)
        faces.append(CorpusFace(encoded, label, weight, frequency, eyes_hidden, is_tight_crop))
    panoramas = list(map(_encode_panorama, sorted(data.get_directory("panoramas").glob("*.hdr"))))
    return Corpus(model, faces, panoramas, _fit_jaw_displacement(model, labels))

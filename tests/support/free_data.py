"""A miniature copy of the free data: the astronaut portrait on a generated mesh."""

import cv2
import numpy as np
from scipy.spatial import Delaunay

from realtime.aam.attributes import BLENDSHAPE_NAMES
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.geometry.shape_model import compute_radius
from realtime.io.images import write_image
from realtime.training.datasets.face_mesh import MeshModel
from realtime.training.datasets.mesh_labels import MeshLabel, write_labels
from support.faces import generate_samples

RADIUS_CM = 4.6
_COEFFICIENT_UNIT_CM = 0.02


def _to_head_coordinates(shape):
    return (shape - shape.mean(axis=0)) * RADIUS_CM / compute_radius(shape)


def create_mesh_model():
    """The first 68 vertices are the landmarks, and the next 36 the outline. Depth is a dome."""
    rng = np.random.default_rng(0)
    landmarks = _to_head_coordinates(np.mean([s.shape for s in generate_samples(8)], axis=0))
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    outline = np.column_stack([9 * np.sin(angles), -10 * np.cos(angles)])
    points = np.vstack([landmarks, outline, rng.uniform(-5, 5, (478 - 68 - 36, 2))])
    vertices = np.column_stack([points, np.square(points) @ [0.1, 0.03] - 1])
    directions = np.column_stack([outline / 10, np.full(36, 3)])
    ring_offsets = np.arange(1, 5)[:, None, None] * directions * 0.5
    rings = (vertices[68:104] + ring_offsets).reshape(-1, 3)
    landmark_weights = np.eye(478)[[*range(68), 37, 43]]
    return MeshModel(
        mean=vertices.ravel(),
        basis=_COEFFICIENT_UNIT_CM * np.eye(68 * 3, 478 * 3),
        canonical=vertices[:468],
        mirror=np.append(IBUG_68.mirror, np.arange(68, 478)),
        landmark_weights=landmark_weights,
        cheek_strips=np.repeat(landmark_weights[:17, None], 2, axis=1),
        outline=np.arange(68, 104),
        ring_offsets=ring_offsets,
        triangles=Delaunay(np.vstack([vertices[:468], rings])[:, :2]).simplices,
        identity_modes=np.zeros((1, 468, 3)),
        blendshape_names=np.array(BLENDSHAPE_NAMES),
    )


def create_label(model, name, shape, rng):
    """A frontal label whose landmarks are `shape`."""
    offsets = np.pad(_to_head_coordinates(shape) - model.mean_vertices[:68, :2], [(0, 0), (0, 1)])
    return MeshLabel(
        image=name,
        reliable=True,
        coefficients=np.rint(offsets.ravel() / _COEFFICIENT_UNIT_CM).astype(np.int16),
        angles=np.zeros(3),
        center=shape.mean(axis=0),
        scale=float(compute_radius(shape)) / RADIUS_CM,
        gaze=np.zeros(2),
        gaze_disagreement=1.0,
        mesh_disagreement=0.5,
        presence=10.0,
        blendshapes=rng.integers(0, 100, len(BLENDSHAPE_NAMES), np.uint8),
    )


def write_free_data(root, face_count=20):
    rng, model = np.random.default_rng(0), create_mesh_model()
    for name in (
        "fairface",
        "fairface_images/train",
        "congress",
        "london",
        "pointing04",
        "panoramas",
    ):
        (root / name).mkdir(parents=True)
    for name in ("london", "pointing04"):
        (root / name / "labels.csv").write_text("file,person\n")
    np.savez(root / "fairface" / "mesh.npz", **model._asdict())
    labels = []
    for number, (image, shape, _) in enumerate(generate_samples(face_count), start=1):
        write_image(root / "fairface_images" / f"train/{number}.jpg", image)
        labels.append(create_label(model, f"train/{number}.jpg", shape, rng))
    write_labels(root / "fairface" / "train_00001.npz", labels)
    panorama = cv2.resize(rng.random((16, 32, 3), np.float32), (256, 128))
    cv2.imwrite(str(root / "panoramas" / "generated.hdr"), panorama)
    return root

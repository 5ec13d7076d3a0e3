"""The teacher's 478-vertex face mesh, and the landmarks that are derived from it.

Axes are x right, y down and z away from the camera. Head coordinates are in cm.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

SURFACE_VERTEX_COUNT = 468
"""The remaining ten vertices are the irises."""
JAW_POINT_COUNT = 17
CHIN_INDEX = 8
MAX_RIGID_Y_CM = 0.3
"""Vertices above this height, about that of the nose tip, do not move with the jaw."""


class MeshModel(NamedTuple):
    """The arrays of `mesh.npz`, which models/README.md describes."""

    mean: np.ndarray
    basis: np.ndarray
    canonical: np.ndarray
    mirror: np.ndarray
    landmark_weights: np.ndarray
    cheek_strips: np.ndarray
    outline: np.ndarray
    ring_offsets: np.ndarray
    triangles: np.ndarray
    identity_modes: np.ndarray
    blendshape_names: np.ndarray

    @property
    def mean_vertices(self) -> np.ndarray:
        return self.mean.reshape(-1, 3)

    @property
    def is_rigid(self) -> np.ndarray:
        """(478,) bool."""
        return self.mean_vertices[:, 1] < MAX_RIGID_Y_CM


class PosedMesh(NamedTuple):
    """A mesh as one image shows it, under weak perspective."""

    vertices: np.ndarray
    """(478, 3) in head coordinates."""
    rotation: np.ndarray
    """(3, 3), from head axes to camera axes."""
    scale: float
    """Pixels per cm."""
    center: np.ndarray
    """(2,): the pixel of the head's origin."""

    def project(self, points: np.ndarray) -> np.ndarray:
        """Head coordinates (..., 3) to x, y and depth in pixels."""
        return points @ (self.scale * self.rotation.T) + np.append(self.center, 0)


def load_mesh_model(path: Path) -> MeshModel:
    with np.load(path) as arrays:
        return MeshModel(*(arrays[name] for name in MeshModel._fields))


def _space_evenly(curve: np.ndarray) -> np.ndarray:
    """Resample a polyline (points, 3) at equal arc lengths in x and y."""
    lengths = np.append(0, np.linalg.norm(np.diff(curve[:, :2], axis=0), axis=1).cumsum())
    positions = np.linspace(0, lengths[-1], len(curve))
    return np.column_stack([np.interp(positions, lengths, axis) for axis in curve.T])


def compute_landmarks(model: MeshModel, mesh: PosedMesh) -> np.ndarray:
    """(70, 3) float32 in pixels: the 68 iBUG points, then the subject's right and left iris.

    The jaw follows the visible outline, and each half of it is spaced evenly.
    """
    points = mesh.project(model.landmark_weights @ mesh.vertices)
    strips = model.cheek_strips.reshape(-1, len(mesh.vertices)) @ mesh.vertices
    strips = mesh.project(strips).reshape(JAW_POINT_COUNT, -1, 3)
    # The image direction across the face is normal to the projection of its vertical axis.
    across = np.array([mesh.rotation[1, 1], -mesh.rotation[0, 1]])
    sides = np.sign(np.arange(JAW_POINT_COUNT) - CHIN_INDEX)
    outermost = (strips[..., :2] @ across * sides[:, None]).argmax(axis=1)
    is_far_side = sides * mesh.rotation[2, 0] > 0
    jaw = strips[np.arange(JAW_POINT_COUNT), np.where(is_far_side, outermost, 0)]
    points[: CHIN_INDEX + 1] = _space_evenly(jaw[: CHIN_INDEX + 1])
    points[CHIN_INDEX:JAW_POINT_COUNT] = _space_evenly(jaw[CHIN_INDEX:])
    return points.astype(np.float32)


def compute_rigid_anchor(model: MeshModel, mesh: PosedMesh) -> tuple[np.ndarray, float]:
    """The middle of the face in pixels, and the pixels per cm, from the rigid vertices alone."""
    own, mean = mesh.vertices[model.is_rigid], model.mean_vertices[model.is_rigid]
    size = float(np.sqrt(own.var(axis=0).sum() / mean.var(axis=0).sum()))
    middle = (model.landmark_weights[:68] @ model.mean_vertices).mean(axis=0)
    anchor = own.mean(axis=0) + size * (middle - mean.mean(axis=0))
    return mesh.project(anchor)[:2], size * mesh.scale

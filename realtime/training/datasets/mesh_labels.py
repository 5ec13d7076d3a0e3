"""Teacher labels: the mesh, gaze and blendshapes of each image, stored as `.npz` shards."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from realtime.training.datasets.face_mesh import MeshModel, PosedMesh

_ANGLE_SIGNS = np.array([1, -1, -1])


class MeshLabel(NamedTuple):
    """One row of a shard. models/README.md describes the arrays."""

    image: str
    """Relative to the directory of the source's images."""
    reliable: bool
    coefficients: np.ndarray
    angles: np.ndarray
    center: np.ndarray
    scale: float
    gaze: np.ndarray
    gaze_disagreement: float
    mesh_disagreement: float
    presence: float
    blendshapes: np.ndarray
    """(51,) uint8."""

    def build_mesh(self, model: MeshModel) -> PosedMesh:
        vertices = (model.mean + self.coefficients @ model.basis).reshape(-1, 3)
        return PosedMesh(vertices, decode_rotation(self.angles), float(self.scale), self.center)


def decode_rotation(angles: np.ndarray) -> np.ndarray:
    """The matrix of a label's yaw, pitch and roll, with no limit on the roll."""
    return Rotation.from_euler("YXZ", angles * _ANGLE_SIGNS, degrees=True).as_matrix()


def encode_rotation(rotation: np.ndarray) -> np.ndarray:
    """The inverse of `decode_rotation`."""
    return Rotation.from_matrix(rotation).as_euler("YXZ", degrees=True) * _ANGLE_SIGNS


def read_labels(path: Path) -> list[MeshLabel]:
    with np.load(path) as shard:
        return list(map(MeshLabel, *(shard[name] for name in MeshLabel._fields)))


def write_labels(path: Path, labels: Sequence[MeshLabel]) -> None:
    columns = {name: [getattr(label, name) for label in labels] for name in MeshLabel._fields}
    with path.open("wb") as file:
        np.savez_compressed(file, **columns)  # type: ignore[arg-type]

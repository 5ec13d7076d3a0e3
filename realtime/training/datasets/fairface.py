"""FairFace's images, and the teacher labels that are distributed for them."""

from pathlib import Path
from typing import Literal

from realtime.training.datasets.face_mesh import MeshModel, load_mesh_model
from realtime.training.datasets.free_data import FreeData
from realtime.training.datasets.mesh_labels import MeshLabel, read_labels

Split = Literal["train", "val"]


def read_mesh_model(data: FreeData) -> MeshModel:
    return load_mesh_model(data.get_directory("fairface") / "mesh.npz")


def read_fairface_labels(data: FreeData, split: Split) -> list[MeshLabel]:
    shards = sorted(data.get_directory("fairface").glob(f"{split}_*.npz"))
    return [label for shard in shards for label in read_labels(shard)]


def get_image_path(data: FreeData, label: MeshLabel) -> Path:
    return data.get_directory("fairface_images") / label.image

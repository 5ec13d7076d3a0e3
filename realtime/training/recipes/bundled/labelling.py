"""The labelling step: teacher labels for every training image, distributed or computed."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from realtime.io.images import read_image
from realtime.training.datasets import splits
from realtime.training.datasets.fairface import read_fairface_labels, read_mesh_model
from realtime.training.datasets.free_data import FreeData
from realtime.training.datasets.mesh_labels import MeshLabel, read_labels, write_labels
from realtime.training.datasets.teacher import Teacher

IMAGE_SOURCES = ("fairface_images", "congress", "london", "pointing04")
FAIRFACE_IMAGE_COUNT = 45_000
FAIRFACE_WINDOW = 111.5, 111.5, 310.0
"""The center and side, in pixels, at which the teacher first looks at a FairFace crop."""
CONGRESS_WINDOW, LONDON_WINDOW = (180.0, 220.0, 330.0), (200.0, 215.0, 300.0)
POINTING_WINDOW_SCALE = 1.5
LONDON_YAW_DEGREES = {"front": 0, "3quarter": 45, "profile": 90}


class TrainingImage(NamedTuple):
    name: str
    """Relative to the source's directory."""
    window: tuple[float, float, float]
    """The center and side of a square that holds the face."""
    nominal_angles: tuple[float, float] | None = None
    """The yaw and pitch that the subject was asked to show."""


def list_training_images(data: FreeData, source: str) -> Iterator[TrainingImage]:
    directory = data.get_directory(source)
    if source == "fairface_images":
        names = (f"train/{number}.jpg" for number in range(1, FAIRFACE_IMAGE_COUNT + 1))
        yield from (TrainingImage(n, FAIRFACE_WINDOW) for n in names if (directory / n).exists())
    elif source == "congress":
        for path in splits.split_congress(directory, test=False):
            yield TrainingImage(path.name, CONGRESS_WINDOW)
    elif source == "london":
        for row in splits.split_london(directory, test=False):
            yaw: float = LONDON_YAW_DEGREES[row["view"]] * (1 if row["label"] == "right" else -1)
            yield TrainingImage(row["file"], LONDON_WINDOW, (yaw, 0))
    else:
        for row in splits.split_pointing(directory, test=False):
            x, y, width, height, yaw, pitch = (
                float(row[key]) for key in ("x", "y", "w", "h", "yaw", "pitch")
            )
            side = POINTING_WINDOW_SCALE * max(width, height)
            window = x + width / 2, y + height / 2, side
            yield TrainingImage(row["file"], window, (yaw, pitch))


def label_source(data: FreeData, source: str, labels_directory: Path) -> None:
    """Write the source's shard. The teachers run only on images that have no label yet."""
    is_fairface = source == "fairface_images"
    known = {row.image: row for row in read_fairface_labels(data, "train")} if is_fairface else {}
    images, directory = list(list_training_images(data, source)), data.get_directory(source)
    if missing := [image for image in images if image.name not in known]:
        teacher = Teacher(data.get_directory("teachers"), read_mesh_model(data))
        for name, (x, y, side), _ in missing:
            pixels = read_image(directory / name)
            known[name] = teacher.label_image(name, pixels, np.array([x, y]), side)
    write_labels(labels_directory / f"{source}.npz", [known[image.name] for image in images])


def read_source_labels(labels_directory: Path, source: str) -> list[MeshLabel]:
    return read_labels(labels_directory / f"{source}.npz")

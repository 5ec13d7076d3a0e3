"""A pool of equally sized samples with attribute targets, in memory-mapped files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from realtime.aam.attributes import ATTRIBUTE_COUNT, POINT_COUNT
from realtime.training.datasets.sample import Sample

SIDE_PIXELS = 224
LABEL_DTYPE = np.dtype(
    [
        ("shape", np.float32, (POINT_COUNT, 2)),
        ("attributes", np.float32, ATTRIBUTE_COUNT),
        ("label_weight", np.float32),
        ("blendshape_weight", np.float32),
    ]
)


class AttributedSample(NamedTuple):
    image: np.ndarray
    shape: np.ndarray
    attributes: np.ndarray
    """In the image's frame, with probabilities where a stage emits logits."""
    label_weight: float = 1.0
    blendshape_weight: float = 1.0


class SamplePool(Sequence[Sample]):
    def __init__(self, images: np.ndarray, labels: np.ndarray) -> None:
        self.images, self.labels = images, labels

    @classmethod
    def create(cls, directory: Path, count: int) -> None:
        """Allocate the files, which several processes may then fill."""
        directory.mkdir(parents=True, exist_ok=True)
        allocate = np.lib.format.open_memmap
        allocate(directory / "images.npy", "w+", np.uint8, (count, SIDE_PIXELS, SIDE_PIXELS))
        allocate(directory / "labels.npy", "w+", LABEL_DTYPE, (count,))

    @classmethod
    def open(cls, directory: Path, writable: bool = False) -> Self:
        paths = directory / "images.npy", directory / "labels.npy"
        return cls(*(np.asarray(np.load(path, "r+" if writable else "r")) for path in paths))

    def store(self, index: int, sample: AttributedSample) -> None:
        self.images[index], self.labels[index] = sample.image, sample[1:]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return SamplePool(self.images[index], self.labels[index])
        label = self.labels[index]
        return Sample(self.images[index], label["shape"], float(label["label_weight"]))

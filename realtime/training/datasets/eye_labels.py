"""Model-labelled eye states of FairFace's images, from `eye_labels.toml`."""

import tomllib
from enum import StrEnum
from pathlib import Path

from realtime.training.datasets.fairface import Split

MAX_VALIDATION_IMAGE_NUMBER = 5000
"""Validation images with a higher number are test images: no threshold is set on them."""


class EyeClass(StrEnum):
    """Each applies to both eyes. Most images have no class, and nearly all of those are open."""

    SUNGLASSES = "sunglasses"
    OCCLUDED = "occluded"
    """By anything but sunglasses: hands, hair or a hat."""
    UNCERTAIN_VISIBILITY = "uncertain_visibility"
    """Lightly tinted lenses, deep shadow or heavy blur."""
    CLOSED = "closed"
    DOWNCAST = "downcast"
    """Open and looking down."""
    NARROW = "narrow"
    """Open, with a small lid gap: a squint, a laugh or the eyes' own shape."""
    OPEN = "open"
    UNCERTAIN_CLOSURE = "uncertain_closure"


def read_eye_labels(split: Split) -> dict[str, EyeClass]:
    """The class of each labelled image, keyed like `MeshLabel.image`."""
    with Path(__file__).with_suffix(".toml").open("rb") as file:
        numbers_by_class = tomllib.load(file)[split]
    return {
        f"{split}/{number}.jpg": EyeClass(name)
        for name, numbers in numbers_by_class.items()
        for number in numbers
    }


def is_test_image(name: str) -> bool:
    path = Path(name)
    return path.parent.name == "val" and int(path.stem) > MAX_VALIDATION_IMAGE_NUMBER

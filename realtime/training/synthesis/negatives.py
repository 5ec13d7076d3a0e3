"""Negative images: everything from which a model learns what is not a human face."""

import string
from collections.abc import Sequence

import cv2
import numpy as np

from realtime.geometry.shape_model import compute_radius
from realtime.training.datasets.sample import Sample, crop_sample
from realtime.training.synthesis.animals import IMAGE_SIDE_PIXELS, draw_animal_face
from realtime.training.synthesis.panoramas import sample_view

_IMAGE_SIZE = (IMAGE_SIDE_PIXELS, IMAGE_SIDE_PIXELS)
_CHARACTERS = list(string.ascii_letters + string.digits)


def _replace_face(sample: Sample, replacement: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    center, radius = sample.shape.mean(axis=0), float(compute_radius(sample.shape))
    mask = np.zeros_like(sample.image)
    cv2.circle(mask, center.astype(int).tolist(), int(radius * rng.uniform(1.2, 1.6)), (255,), -1)
    weight = cv2.blur(mask, (9, 9)) / 255
    return (replacement * weight + sample.image * (1 - weight)).astype(np.uint8)


def erase_face(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Replace the face with the stretched bottom quarter of the image. Hair and collar remain."""
    bottom = sample.image[-len(sample.image) // 4 :, :: rng.choice([-1, 1])]
    return _replace_face(sample, cv2.resize(bottom, sample.image.shape[::-1]), rng)


def scramble_face(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Shuffle and rotate square tiles of the image, each too small to hold two facial features."""
    tile_count = (
        int(max(sample.image.shape) / compute_radius(sample.shape) * rng.uniform(1.2, 2)) + 1
    )
    side = IMAGE_SIDE_PIXELS // tile_count + 1
    image = cv2.resize(sample.image, (side * tile_count,) * 2)
    tiles = image.reshape(tile_count, side, tile_count, side).swapaxes(1, 2).reshape(-1, side, side)
    tiles = np.array([np.rot90(tile, int(rng.integers(4))) for tile in rng.permutation(tiles)])
    mosaic = tiles.reshape(tile_count, tile_count, side, side).swapaxes(1, 2).reshape(image.shape)
    return _replace_face(
        sample, cv2.resize(cv2.blur(mosaic, (3, 3)), sample.image.shape[::-1]), rng
    )


def draw_clutter(background: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw random text, rectangles, ellipses and lines on `background` or on a gradient."""
    image = cv2.resize(background, _IMAGE_SIZE)
    if rng.random() < 0.5:
        image = cv2.resize(rng.integers(256, size=(2, 2), dtype=np.uint8), _IMAGE_SIZE)
    for _ in range(rng.integers(3, 25)):
        gray = (int(rng.integers(256)),)
        start, end = rng.integers(-20, IMAGE_SIDE_PIXELS + 20, (2, 2)).tolist()
        kind, thickness = rng.random(), int(rng.integers(1, 6))
        if kind < 0.5:
            text = "".join(rng.choice(_CHARACTERS, rng.integers(1, 9)))
            origin, font, scale = (
                (start[0] - 60, start[1]),
                int(rng.integers(8)),
                rng.uniform(0.4, 3),
            )
            cv2.putText(image, text, origin, font, scale, gray, thickness, cv2.LINE_AA)
        elif kind < 0.7:
            cv2.rectangle(image, start, end, gray, int(rng.choice([-1, thickness])))
        elif kind < 0.85:
            axes, angle = rng.integers(2, 40, 2).tolist(), rng.uniform(0, 180)
            cv2.ellipse(image, start, axes, angle, 0, 360, gray, int(rng.choice([-1, thickness])))
        else:
            cv2.line(image, start, end, gray, thickness, cv2.LINE_AA)
    return image


def _draw_negative_image(
    panorama: np.ndarray, sample: Sample, rng: np.random.Generator
) -> np.ndarray:
    kind = rng.random()
    if kind < 0.3:
        remove_face = erase_face if kind < 0.2 else scramble_face
        # A tight crop leaves out most bystanders, whose faces have no landmarks to erase.
        return cv2.resize(remove_face(crop_sample(sample, 2.6), rng), _IMAGE_SIZE)
    view = sample_view(panorama, rng, IMAGE_SIDE_PIXELS)
    if kind < 0.55:
        return draw_animal_face(rng, view)[0]
    return draw_clutter(view, rng) if kind < 0.67 else view


def build_negative_images(
    panoramas: Sequence[np.ndarray], samples: Sequence[Sample], count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return `count` gray 256 x 256 images with no human face, before any camera effects.

    They are views of `panoramas` (from `load_panorama`), drawn animals and clutter, and `samples`
    with the face erased or scrambled. Neither sequence may be empty.
    """
    return [
        _draw_negative_image(
            panoramas[int(rng.integers(len(panoramas)))],
            samples[int(rng.integers(len(samples)))],
            rng,
        )
        for _ in range(count)
    ]

"""Procedural cat and dog faces: negatives that have two eyes, a nose and a mouth."""

from typing import NamedTuple

import cv2
import numpy as np

from realtime.training.synthesis.layer import Layer, sample_curve, sample_ellipse
from realtime.training.synthesis.textures import quantize_image, sample_noise, sample_smooth_field

IMAGE_SIDE_PIXELS = 256
_SIDES = (-1, 1)


class _Anatomy(NamedTuple):
    """Proportions in units of half the head's width, with the origin between the eyes."""

    is_cat: bool
    eye_offset: float
    eye_radius: float
    nose: np.ndarray
    nose_radius: float
    muzzle_radius: float


def _sample_anatomy(rng: np.random.Generator) -> _Anatomy:
    if rng.random() < 0.45:
        nose = np.array([rng.normal(0, 0.07), rng.uniform(0.25, 0.48)])
        eye_offset, eye_radius, nose_radius, muzzle = rng.uniform(
            (0.36, 0.11, 0.07, 0.27), (0.48, 0.2, 0.12, 0.36)
        ).tolist()
        return _Anatomy(True, eye_offset, eye_radius, nose, nose_radius, muzzle)
    nose = np.array([rng.normal(0, 0.16), rng.uniform(0.15, 0.85)])
    eye_offset, eye_radius, nose_radius, muzzle = rng.uniform(
        (0.34, 0.075, 0.14, 0.36), (0.56, 0.15, 0.26, 0.58)
    ).tolist()
    return _Anatomy(False, eye_offset, eye_radius, nose, nose_radius, muzzle)


def _mirror_points(points: np.ndarray | list) -> list[np.ndarray]:
    return [np.asarray(points) * [side, 1] for side in _SIDES]


def _sample_fur(layer: Layer, nose: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return unit-variance streaks that radiate from `nose`, at a fine and a coarse scale."""
    x, y = np.broadcast_arrays(layer.x - float(nose[0]), layer.y - float(nose[1]))
    radius, angle = cv2.cartToPolar(x.copy(), y.copy())
    angle += rng.uniform(0.01, 0.08) * sample_smooth_field(rng, layer.size, 12)
    noise = np.ascontiguousarray(sample_noise(rng, (256, 256), 1.0))
    fine, coarse = (
        cv2.remap(noise, angle * a, radius * r, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        for a, r in rng.uniform([[40, 8], [10, 4]], [[90, 30], [25, 12]]).tolist()
    )
    return 0.75 * fine + 0.65 * coarse


def _paint_coat(layer: Layer, anatomy: _Anatomy, fur: np.ndarray, rng: np.random.Generator) -> None:
    """Paint the body, ears, head, markings and muzzle."""
    level, shagginess = rng.uniform(25, 225), rng.uniform(0.03, 0.2)
    texture = (1 + rng.uniform(0.03, 0.17) * fur) * (
        1 + 0.12 * sample_smooth_field(rng, layer.size)
    )

    def paint_fur(polygons: list, gray: float, softness: float = 0.12, edge: float = 0.35) -> None:
        mask = layer.blur(layer.fill_polygons(*polygons), softness)
        opacity = np.clip((mask - 0.5 + shagginess * fur * (mask > 0.02)) * 2.2 + 0.5, 0, 1)
        layer.paint(opacity, gray * texture * (1 - edge + edge * mask))

    paint_fur(
        [sample_ellipse((rng.normal(0, 0.5), 1.9), (1.3, 1.7))], level * rng.uniform(0.6, 1.1)
    )
    has_upright_ears = anatomy.is_cat or rng.random() < 0.4
    if has_upright_ears:
        ear = np.array(
            [[0.2, -0.7], [rng.uniform(0.7, 1.15), -rng.uniform(1.2, 1.7)], [0.98, -0.2]]
        )
        paint_fur(_mirror_points(ear), level * 0.9)
        paint_fur(_mirror_points(0.55 * ear + 0.45 * ear.mean(axis=0)), rng.uniform(30, 170))
    head = sample_ellipse((0, 0.05), (1, rng.uniform(0.85, 1.1)), rng.uniform(1.8, 2.6))
    paint_fur([head], level, 0.2, 0.5)
    if not has_upright_ears:
        ear = sample_ellipse((1, rng.uniform(-0.3, 0.2)), rng.uniform((0.2, 0.4), (0.36, 0.85)))
        paint_fur(_mirror_points(ear), level * rng.uniform(0.35, 1))
    if anatomy.is_cat and rng.random() < 0.6:  # tabby stripes
        stripes = [
            sample_curve((x, -0.2), (1.6 * x, -0.5), (1.5 * x, -0.85)) for x in (0.07, 0.2, 0.33)
        ]
        stripes += [sample_curve((0.58, y), (0.8, y + 0.12), (1, y + 0.08)) for y in (0, 0.24)]
        mask = layer.stroke_lines([line for s in stripes for line in _mirror_points(s)], 0.06)
        layer.color *= 1 - 0.6 * np.clip(layer.blur(mask, 0.06) * (1 + 0.6 * fur), 0, 1)
    patch = sample_ellipse((anatomy.eye_offset, 0), rng.uniform(0.17, 0.36, 2))
    paint_fur(_mirror_points(patch), min(240, level * rng.uniform(0.35, 1.25)), 0.2, 0)
    muzzle_level = level * rng.uniform(0.9, 1.2) if rng.random() < 0.45 else rng.uniform(20, 240)
    if rng.random() < 0.5:  # a blaze up the forehead
        blaze = [
            (0, -rng.uniform(0.1, 1)),
            anatomy.nose + np.array([0.25, 0]),
            anatomy.nose - [0.25, 0],
        ]
        paint_fur([blaze], muzzle_level, 0.12, 0)
    radius = anatomy.muzzle_radius
    muzzle = sample_ellipse(anatomy.nose + np.array([0, 0.45 * radius]), (radius, 0.9 * radius))
    paint_fur([muzzle], muzzle_level, 0.2, rng.uniform(0.1, 0.7))


def _paint_eyes(layer: Layer, anatomy: _Anatomy, rng: np.random.Generator) -> None:
    radius, center = anatomy.eye_radius, np.array([anatomy.eye_offset, 0])
    outline = sample_ellipse((0, 0), (radius, radius * rng.uniform(0.55, 1)), rng.uniform(1.6, 2))
    outline[:, 1] -= outline[:, 0] * rng.uniform(-0.2, 0.25) + 0.15 * outline[:, 0] * anatomy.is_cat
    layer.paint(
        layer.blur(layer.fill_polygons(*_mirror_points(1.3 * outline + center)), 0.05), 15.0
    )
    opening = layer.fill_polygons(*_mirror_points(outline + center))
    iris_level = rng.uniform(60, 190) if anatomy.is_cat else rng.uniform(10, 70)
    layer.paint(opening, iris_level * (1 + 0.5 * layer.y / radius))
    pupil_width = rng.uniform(0.12 if anatomy.is_cat else 0.5, 0.75)
    pupil = sample_ellipse(center, (radius * pupil_width, 0.72 * radius))
    layer.paint(layer.fill_polygons(*_mirror_points(pupil)) * opening, 8.0)
    offset, size = rng.uniform(-0.45, (0.45, 0)) * radius, rng.uniform(0.08, 0.25, 2) * radius
    glints = [sample_ellipse(center * side + offset, size) for side in _SIDES]
    layer.paint(layer.fill_polygons(*glints) * opening * rng.random(), 250.0)


def _paint_snout(layer: Layer, anatomy: _Anatomy, rng: np.random.Generator) -> None:
    nose, radius, width = anatomy.nose, anatomy.nose_radius, anatomy.muzzle_radius
    lip_y = radius + rng.uniform(0.04, 0.16)
    if not anatomy.is_cat and rng.random() < 0.45:  # an open mouth with the tongue out
        center, depth = nose + np.array([0, lip_y + 0.14]), rng.uniform(0.1, 0.28)
        mouth = layer.fill_polygons(sample_ellipse(center, (0.85 * width, depth), 1.5))
        layer.paint(layer.blur(mouth, 0.05), rng.uniform(8, 45))
        tongue = sample_ellipse(center + np.array([0, depth * 0.8]), (0.4 * width, depth))
        layer.paint(layer.blur(layer.fill_polygons(tongue), 0.04), rng.uniform(90, 190))
    lip = sample_curve(
        (0, lip_y), (0.5 * width, lip_y + 0.14), (width, lip_y + rng.normal(0.02, 0.08))
    )
    lines = [line + nose for line in (*_mirror_points(lip), np.array([[0, 0], [0, lip_y]]))]
    lips = layer.blur(layer.stroke_lines(lines, rng.uniform(0.02, 0.06)), 0.04)
    layer.color *= 1 - rng.uniform(0.3, 0.95) * lips
    outline = sample_ellipse((0, 0), (radius, 0.75 * radius), 2.4)
    outline[:, 0] *= 1 - (0.7 if anatomy.is_cat else 0.3) * outline[:, 1] / radius
    level = rng.uniform(20, 160) if anatomy.is_cat else rng.uniform(12, 70)
    gloss = 1 - 0.7 * (layer.y - float(nose[1])) / radius
    layer.paint(layer.blur(layer.fill_polygons(outline + nose), 0.035), level * gloss)
    nostrils = _mirror_points(sample_ellipse((0.45 * radius, 0.05 * radius), (0.22 * radius,) * 2))
    layer.paint(0.8 * layer.fill_polygons(*(nostril + nose for nostril in nostrils)), 4.0)
    if anatomy.is_cat:
        whiskers = [
            nose
            + sample_curve((0.18, lip_y - 0.04), (0.6, y / 2), (rng.uniform(0.8, 1.3), y))
            * [side, 1]
            for side in _SIDES
            for y in rng.uniform(0, 0.7, 6)
        ]
        layer.paint(layer.stroke_lines(whiskers, 0.01) * rng.uniform(0.2, 0.9), 235.0)


def _deform_layer(layer: Layer, rng: np.random.Generator) -> None:
    """Break the symmetry and the smooth outlines with random displacements and mottled shading."""
    amplitude = rng.uniform(0.2, 0.9)
    maps = [
        (axis - float(low) + 0.07 * sample_smooth_field(rng, layer.size, 6)) * layer.scale
        + amplitude * sample_noise(rng, layer.size, 2.0)
        for axis, low in zip((layer.x, layer.y), layer.low, strict=True)
    ]
    layer.color *= 1 + rng.uniform(0, 0.15) * sample_noise(rng, layer.size, 4.0)
    layer.color, layer.alpha = (
        cv2.remap(plane, maps[0], maps[1], cv2.INTER_LINEAR) for plane in (layer.color, layer.alpha)
    )


def draw_animal_face(
    rng: np.random.Generator, background: np.ndarray | None = None
) -> tuple[np.ndarray, tuple[float, float, float]]:
    """Draw a cat or a dog on `background` (gray, 256 x 256), or on a random smooth field.

    Return the image and the (x, y, size) box (center and side) of a human with those eyes.
    """
    if background is None:
        field = sample_smooth_field(rng, (IMAGE_SIDE_PIXELS,) * 2, int(rng.integers(2, 14)))
        background = quantize_image(rng.uniform(40, 210) + rng.uniform(10, 50) * field)
    anatomy, layer = _sample_anatomy(rng), Layer((-2, -1.9), (2, 2.9), 52)
    _paint_coat(layer, anatomy, _sample_fur(layer, anatomy.nose, rng), rng)
    _paint_eyes(layer, anatomy, rng)
    _paint_snout(layer, anatomy, rng)
    _deform_layer(layer, rng)
    scale, roll = rng.uniform(52, 85), rng.normal(0, 0.22)
    linear = scale * np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    matrix = np.column_stack([linear * [rng.uniform(0.85, 1.05), 1], rng.normal((128, 115), 5)])
    # A human's 68-point box is 2.3 pupil distances wide, centered 0.7 of one below the eyes.
    x, y = (matrix @ [0, 1.4 * anatomy.eye_offset, 1]).tolist()
    return layer.composite(background, matrix, layer.alpha)[0], (
        x,
        y,
        4.6 * anatomy.eye_offset * scale,
    )

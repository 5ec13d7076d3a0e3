"""Hands in the face's own skin tone, warped from a cache of rendered sprites."""

from functools import cache
from typing import Literal, get_args

import numpy as np

from realtime.training.synthesis.layer import (
    Layer,
    compute_face_frame,
    measure_skin_level,
    sample_curve,
    sample_ellipse,
)
from realtime.training.synthesis.textures import sample_noise, sample_smooth_field

HandTarget = Literal["mouth", "eye", "eyes", "cheek", "chin"]

_SPRITE_COUNT = 96
_TARGET_PROBABILITIES = (0.4, 0.17, 0.11, 0.17, 0.15)
_FINGER_LENGTHS_UNITS = (0.68, 0.76, 0.7, 0.55)


def _paint_rounded(layer: Layer, mask: np.ndarray, radius: float, light: np.ndarray) -> None:
    """Paint `mask` as a solid with edges of `radius` units, lit from the direction `light`."""
    height = layer.blur(mask, radius)
    slope_y, slope_x = np.gradient(height * (radius * layer.scale))
    shading = 0.5 + 0.55 * height + float(light[0]) * slope_x + float(light[1]) * slope_y
    layer.color *= 1 - 0.3 * height * (1 - mask)
    layer.paint(mask, shading)


@cache
def _render_sprite(index: int) -> tuple[Layer, np.ndarray]:
    """Render a hand of skin level 1 and its coverage: knuckles at the origin, fingers toward -y."""
    rng = np.random.default_rng(index)
    layer = Layer((-0.95, -1.05), (0.85, 1.9), 56)
    light, is_fist = rng.normal(0, 0.16, 2), rng.random() < 0.2
    spread, width = 0.22 * rng.random() ** 3 - 0.03, rng.uniform(0.145, 0.175)
    curl = rng.normal(0, 0.07)
    thumb_tip = np.array([-rng.uniform(0.42, 0.75), rng.uniform(-0.15, 0.2)])
    thumb = sample_curve((-0.15, 0.62), (-0.48, 0.42), thumb_tip)
    _paint_rounded(layer, layer.stroke_lines([thumb], 1.2 * width), 0.1, light)
    creases, nails, knuckles = [], [], []
    for finger in (3, 0, 2, 1):
        base = np.array([(finger - 1.5) * width, 0.03 * abs(finger - 1.2) ** 2])
        length = _FINGER_LENGTHS_UNITS[finger] * rng.uniform(0.88, 1.08)
        if is_fist and (finger or rng.random() < 0.6):
            length *= 0.45
        direction = np.array([(finger - 1.5) * spread + rng.normal(0, 0.025), -1]) * length
        path = sample_curve(
            base + np.array([0, 0.1]), base + direction / 2, base + direction + [curl, 0]
        )
        mask = np.maximum(
            layer.stroke_lines([path], 0.8 * width), layer.stroke_lines([path[:6]], width)
        )
        _paint_rounded(layer, mask, 0.09, light)
        creases += [path[joint] + [[-0.04, y], [0.04, y]] for joint in (4, 6) for y in (0, 0.035)]
        nails.append(sample_ellipse(path[8] + [0, 0.015], (0.036, 0.05), 3))
        knuckles.append([base + np.array([0, 0.06]), base * 0.6 + [0, rng.uniform(0.1, 0.5)]])
    wrist = np.array([rng.normal(0, 0.12), 1.8])
    half = 2 * width
    palm = [(-half, 0.03), (0, -0.03), (half, 0.1), (half + 0.02, 0.5), (0.23, 0.85)]
    palm += [wrist + np.array([0.28, 0]), wrist - [0.28, 0], (-0.23, 0.85), (-half - 0.04, 0.5)]
    fingers_color, palm_mask = layer.color.copy(), layer.fill_polygons(palm)
    _paint_rounded(layer, palm_mask, 0.2, light)
    # The fingers merge gradually into the back of the hand.
    blend = np.clip((0.22 - layer.y) / 0.16, 0, 1) * (fingers_color > 0.3)
    layer.color += blend * (fingers_color - layer.color)
    detail = rng.uniform(0.02, 0.16) * layer.blur(layer.stroke_lines(knuckles, 0.06), 0.07)
    detail -= rng.uniform(0.03, 0.2) * layer.stroke_lines(creases, 0.015)
    detail += rng.choice([0, 0.15, 0.25, -0.4], p=[0.3, 0.35, 0.25, 0.1]) * layer.fill_polygons(
        *nails
    )
    detail += 0.07 * sample_smooth_field(rng, layer.size, 6) + 0.02 * sample_noise(
        rng, layer.size, 1.0
    )
    layer.color *= 1 + detail
    if rng.random() < 0.5:  # a sleeve
        layer.paint(layer.alpha * (layer.y > rng.uniform(0.9, 1.3)), 1.6 * rng.random() ** 2)
    coverage = layer.alpha.copy()
    layer.cast_shadow(rng.uniform(0.2, 0.65), 0.1)
    return layer, coverage


def _sample_placements(
    points: np.ndarray, target: HandTarget, side: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, float, int]]:
    """Return, for each hand, the position of its knuckles, its rotation in radians and its side."""
    eyes = {-1: points[36:42].mean(axis=0), 1: points[42:48].mean(axis=0)}
    if target == "mouth":
        return [
            (points[48:].mean(axis=0) + np.array([0.08 * side, 0.05]), rng.uniform(0.5, 1.7), side)
        ]
    if target == "eye":
        return [(eyes[side] + [0.13 * side, 0.05], rng.uniform(-0.1, 0.5), side)]
    if target == "eyes" and rng.random() < 0.5:
        return [((eyes[-1] + eyes[1]) / 2 - [0.1 * side, 0], rng.uniform(1.35, 1.7), side)]
    if target == "eyes":
        return [(eyes[s] + [0.06 * s, -0.03], rng.uniform(0, 0.4), s) for s in (-1, 1)]
    if target == "cheek":
        return [(points[8 + 4 * side] + [0.08 * side, 0], rng.uniform(-0.6, 0.1), side)]
    return [(points[8] + [0, 0.2], rng.choice([-1, 1]) * rng.uniform(0.9, 1.7), side)]


def draw_hand(
    image: np.ndarray, shape: np.ndarray, rng: np.random.Generator, target: HandTarget | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a hand, or two, over `target`, which is chosen at random if None."""
    frame = compute_face_frame(shape)
    target = target or get_args(HandTarget)[rng.choice(5, p=_TARGET_PROBABILITIES)]
    gain, scale = measure_skin_level(image, shape) * rng.uniform(0.85, 1.25), rng.uniform(0.8, 1.05)
    side = -1 if rng.normal(0, 0.25) < frame.yaw_sine else 1  # favor the side facing the camera
    coverage = np.zeros_like(image)
    for position, angle, hand_side in _sample_placements(frame.points, target, side, rng):
        cosine, sine = scale * np.cos(angle), scale * np.sin(angle)
        thumb_side = rng.choice([-1, 1])
        x, y = position + rng.normal(0, 0.04, 2)
        placement = [
            [hand_side * thumb_side * cosine, hand_side * sine, x],
            [-thumb_side * sine, cosine, y],
            [0, 0, 1],
        ]
        sprite, sprite_coverage = _render_sprite(int(rng.integers(_SPRITE_COUNT)))
        image, hidden = sprite.composite(image, frame.matrix @ placement, sprite_coverage, gain)
        coverage = np.maximum(coverage, hidden)
    return image, coverage

"""Cups, phones, microphones, hair, hats and textured blobs in front of a face."""

import numpy as np

from realtime.training.synthesis.layer import (
    FaceFrame,
    Layer,
    compute_face_frame,
    sample_curve,
    sample_ellipse,
)
from realtime.training.synthesis.textures import sample_noise, sample_pattern, sample_smooth_field


def _rotate_points(points: np.ndarray | list, angle: float) -> np.ndarray:
    return np.asarray(points) @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]


def _sample_surface(layer: Layer, rng: np.random.Generator) -> np.ndarray:
    """Return the gray levels of a plain or patterned surface under uneven light."""
    level = rng.uniform(10, 235)
    surface = level * (1 + rng.uniform(0.03, 0.2) * sample_smooth_field(rng, layer.size, 4))
    if rng.random() < 0.4:
        surface += rng.uniform(-level, 255 - level) * sample_pattern(rng, layer.size)
    return surface + rng.uniform(0, 6) * sample_noise(rng, layer.size, 1.0)


def _paint_solid(outline: np.ndarray, frame: FaceFrame, rng: np.random.Generator) -> Layer:
    layer = Layer.enclose(outline, frame)
    mask = layer.fill_polygons(outline)
    layer.paint(mask, _sample_surface(layer, rng) * (0.5 + 0.5 * layer.blur(mask, 0.15)))
    return layer


def _paint_cup(frame: FaceFrame, rng: np.random.Generator) -> Layer:
    radius, height = rng.uniform(0.16, 0.38), rng.uniform(0.55, 1.1)
    rim = sample_ellipse((0, 0), (radius, radius * rng.uniform(0.15, 0.6)))
    base = sample_ellipse((0, height), (radius * rng.uniform(0.7, 1), 0.3 * radius))
    angle = rng.normal(-1.1 * frame.yaw_sine, 0.3)
    origin = frame.points[66] + rng.normal(0, 0.07, 2)
    layer = _paint_solid(
        _rotate_points(np.vstack([rim[12:], base[:13]]), angle) + origin, frame, rng
    )
    opening = _rotate_points(rim, angle) + origin
    layer.paint(layer.fill_polygons(opening), rng.uniform(20, 220))
    layer.paint(layer.stroke_lines([opening], 0.025), rng.uniform(120, 250))
    return layer


def _paint_phone(frame: FaceFrame, rng: np.random.Generator) -> Layer:
    center = frame.points[rng.choice([2, 3, 4, 8, 12, 13, 14])] + rng.normal(0, 0.1, 2)
    angle, radii = rng.normal(0.7 * center[0], 0.3), np.array([rng.uniform(0.12, 0.32), 0.62])
    outline = _rotate_points(sample_ellipse((0, 0), radii, 12), angle) + center
    layer = _paint_solid(outline, frame, rng)
    camera = _rotate_points(sample_ellipse(radii * [0.45, -0.78], (0.06, 0.06)), angle) + center
    layer.paint(layer.fill_polygons(camera), rng.uniform(5, 60))
    return layer


def _paint_microphone(frame: FaceFrame, rng: np.random.Generator) -> Layer:
    center, radius = frame.points[57] + rng.normal(0, 0.16, 2), rng.uniform(0.12, 0.27)
    handle = _rotate_points([[0, 0], [0, 1.1]], rng.normal(0, 0.6)) + center
    head = sample_ellipse(center, (radius, radius * rng.uniform(1, 1.2)))
    layer = Layer.enclose(np.vstack([head, handle]), frame, 0.25)
    layer.paint(layer.stroke_lines([handle], radius * rng.uniform(0.5, 1.2)), rng.uniform(8, 70))
    mask, level = layer.fill_polygons(head), 15 + 170 * rng.random() ** 2
    grille = 1 + rng.uniform(0, 0.25) * sample_noise(rng, layer.size)
    layer.paint(mask, level * grille * (0.2 + layer.blur(mask, radius)))
    return layer


def _paint_hair(frame: FaceFrame, rng: np.random.Generator) -> Layer:
    is_fringe, side = rng.random() < 0.5, rng.choice([-1, 1])
    root = np.array([rng.normal(-0.25 * frame.yaw_sine, 0.15), -0.7])
    if is_fringe:
        tip, scatter = np.array([rng.normal(0, 0.15), rng.uniform(-0.2, 0)]), (0.28, 0.05)
    else:
        tip, scatter = (
            np.array([frame.points[8 + 7 * side, 0] * rng.uniform(0.4, 0.9), rng.uniform(0.2, 1)]),
            (0.09, 0.15),
        )
    offsets = rng.normal(0, scatter, (int(rng.integers(15, 70)), 1, 2))
    path = sample_curve(root, (tip[0] + side * rng.uniform(0, 0.2), -0.45), tip)
    strands = path + offsets * np.linspace(0.4, 1, 9)[:, None]
    layer, level = Layer.enclose(strands.reshape(-1, 2), frame), 10 + 150 * rng.random() ** 3
    mask = layer.stroke_lines(strands, 0.02)
    layer.paint(np.minimum(1.4 * layer.blur(mask, 0.04), 1), level)
    layer.paint(0.6 * layer.stroke_lines(strands[::3], 0.01), 1.4 * level + 15)
    return layer


def _paint_hat(frame: FaceFrame, rng: np.random.Generator) -> Layer:
    center_x = (frame.points[0, 0] + frame.points[16, 0]) / 2
    edge_y, thickness = rng.uniform(-0.28, 0.04), rng.uniform(0.08, 0.25)
    center = np.array([center_x + 0.3 * frame.yaw_sine, edge_y - thickness])
    brim = _rotate_points(
        sample_ellipse((0, 0), (rng.uniform(0.65, 1.1), thickness)), rng.normal(0, 0.1)
    )
    crown = sample_ellipse((center_x, center[1]), (0.72, rng.uniform(0.6, 0.85)), 2.5)
    crown[:, 1] = np.minimum(crown[:, 1], center[1])
    layer = Layer.enclose(np.vstack([brim + center, crown]), frame, 0.2)
    surface = _sample_surface(layer, rng)
    layer.paint(layer.fill_polygons(crown), surface)
    layer.paint(layer.fill_polygons(brim + center), surface * rng.uniform(0.5, 1.1))
    return layer


def _paint_blob(frame: FaceFrame, rng: np.random.Generator) -> Layer:
    radii = rng.uniform((0.06, 0.25), (0.35, 0.8))
    outline = sample_ellipse((0, 0), radii, rng.uniform(1.5, 8))
    outline *= 1 + rng.uniform(0, 0.2) * sample_noise(rng, (24, 1), 1.0)
    center = frame.points[rng.integers(68)] + rng.normal(0, 0.2, 2)
    return _paint_solid(_rotate_points(outline, rng.uniform(0, np.pi)) + center, frame, rng)


_PAINTERS = (_paint_cup, _paint_phone, _paint_microphone, _paint_hair, _paint_hat, _paint_blob)


def draw_object(
    image: np.ndarray, shape: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw one randomly chosen object where it usually occludes a face."""
    frame = compute_face_frame(shape)
    layer = _PAINTERS[rng.integers(len(_PAINTERS))](frame, rng)
    coverage = layer.alpha.copy()
    layer.cast_shadow(rng.uniform(0.1, 0.6), 0.1)
    return layer.composite(image, frame.matrix, coverage)

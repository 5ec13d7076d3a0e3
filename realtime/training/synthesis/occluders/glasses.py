"""Sunglasses and clear glasses."""

import numpy as np

from realtime.training.synthesis.layer import (
    FaceFrame,
    Layer,
    compute_face_frame,
    measure_skin_level,
    sample_curve,
    sample_ellipse,
)
from realtime.training.synthesis.textures import sample_noise, sample_smooth_field


def _build_outlines(
    frame: FaceFrame, half_height: float, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]:
    """Return the two closed lens outlines, the bridge bars and the visible temples."""
    eyes = frame.points[36:48].reshape(2, 6, 2).mean(axis=1)
    half_width = rng.uniform(0.2, 0.27)
    outward, down = sample_ellipse((0, 0), (1, 1), rng.uniform(2, 4.5)).T
    lower = np.maximum(down, 0)
    # Aviators droop at the outer side, wayfarers taper downward, and cat-eye frames rise outward.
    down = down + rng.uniform(-0.1, 0.35) * lower * outward - rng.uniform(-0.05, 0.15) * outward
    outward = outward * (1 - rng.uniform(0, 0.2) * lower)
    depth = rng.uniform(0.08, 0.15) - rng.uniform(0.02, 0.2) * ((outward + 1) / 2) ** 2
    slope = (eyes[1, 1] - eyes[0, 1]) / max(eyes[1, 0] - eyes[0, 0], 0.3)
    drop = half_height * rng.uniform(0.05, 0.4)
    lenses, temples = [], []
    for side, eye, ear in zip((-1, 1), eyes, frame.points[[0, 16]], strict=True):
        x = side * (outward * half_width + half_width - 0.205) * max(frame.yaw_cosine, 0.35)
        y = down * half_height + drop + slope * x
        lens = eye + np.column_stack([x + depth * frame.yaw_sine, y])
        lenses.append(np.vstack([lens, lens[:1]]))
        if side * frame.yaw_sine < 0.2:
            temples.append(np.array([lens[23], ear + np.array([side * 0.02, -0.06])]))
    start, end = lenses[0][13], lenses[1][13]
    bridge = [sample_curve(start, (start + end) / 2 - [0, rng.uniform(0, 0.06)], end)]
    if rng.random() < 0.25:
        bridge.append(np.array([lenses[0][16], lenses[1][16]]))
    return lenses, bridge, temples


def _paint_reflections(
    layer: Layer, lenses: list[np.ndarray], mask: np.ndarray, rng: np.random.Generator
) -> None:
    """Paint the same specular highlight on both lenses."""
    offset, radii = rng.uniform(-0.12, 0.12, 2), rng.uniform(0.008, 0.05, 2)
    glints = [sample_ellipse(lens.mean(axis=0) + offset, radii, 3) for lens in lenses]
    glint_mask = layer.blur(layer.fill_polygons(*glints), rng.uniform(0, 0.05))
    layer.paint(glint_mask * mask * rng.uniform(0.2, 0.9), 250.0)


def _sample_frame_level(layer: Layer, skin_level: float, rng: np.random.Generator) -> np.ndarray:
    level = rng.uniform(5, 45) if rng.random() < 0.65 else skin_level * rng.uniform(0.4, 1.6)
    return level + rng.uniform(2, 22) * sample_noise(rng, layer.size, 2.0)


def draw_sunglasses(
    image: np.ndarray, shape: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw dark, gradient or mirrored sunglasses. The lenses count as full coverage."""
    frame, skin_level = compute_face_frame(shape), measure_skin_level(image, shape)
    lenses, bridge, temples = _build_outlines(frame, rng.uniform(0.13, 0.225), rng)
    layer = Layer.enclose(np.vstack(lenses + temples), frame)
    lens_mask = layer.fill_polygons(*lenses)
    tint = np.full(layer.size, rng.uniform(2, 38), np.float32)
    kind = rng.random()
    if kind < 0.15:  # mirrored
        tint += rng.uniform(40, 150) + rng.uniform(10, 45) * sample_noise(rng, layer.size, 4.0)
    elif kind < 0.6:  # a faint reflection of the scene, with a horizon
        scene = sample_noise(rng, layer.size, 4.0) - np.tanh(25 * (layer.y - rng.normal(0, 0.08)))
        tint += rng.uniform(3, 28) * np.clip(scene, 0, 2)
    tint += rng.uniform(0, 8) * sample_smooth_field(rng, layer.size)
    transmittance = np.full_like(layer.y, 0.2 * rng.random() ** 2)
    if rng.random() < 0.35:  # a gradient tint, lighter below the eyes
        transmittance += np.clip(layer.y - 0.04, 0, 0.25) * rng.uniform(0.5, 2)
    layer.paint(lens_mask * (1 - transmittance), np.maximum(tint, 0))
    if rng.random() < 0.55:
        _paint_reflections(layer, lenses, lens_mask, rng)
    width = 0.01 + 0.055 * rng.random() ** 1.5
    rims = np.maximum(
        layer.stroke_lines(lenses + bridge, width),
        layer.stroke_lines(temples, width * rng.uniform(1, 2)),
    )
    layer.paint(rims, _sample_frame_level(layer, skin_level, rng))
    layer.cast_shadow(rng.uniform(0.05, 0.5), 0.08)
    return layer.composite(image, frame.matrix, np.maximum(lens_mask, rims))


def draw_clear_glasses(
    image: np.ndarray, shape: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw glasses through which the eyes stay visible. Only the frame counts as coverage."""
    frame, skin_level = compute_face_frame(shape), measure_skin_level(image, shape)
    lenses, bridge, temples = _build_outlines(frame, rng.uniform(0.115, 0.2), rng)
    layer = Layer.enclose(np.vstack(lenses + temples), frame)
    lens_mask = layer.fill_polygons(*lenses)
    haze = rng.uniform(0, 0.12) + rng.uniform(0, 0.1) * sample_noise(rng, layer.size, 4.0)
    layer.paint(lens_mask * np.clip(haze, 0, 0.3), rng.uniform(40, 255))
    if rng.random() < 0.35:
        _paint_reflections(layer, lenses, 0.7 * lens_mask, rng)
    width = 0.008 + 0.04 * rng.random() ** 1.5
    rim_lines = [lens[12:] for lens in lenses] if rng.random() < 0.25 else lenses
    rims = layer.stroke_lines(rim_lines + bridge + temples, width)
    layer.paint(rims, _sample_frame_level(layer, skin_level, rng))
    layer.cast_shadow(rng.uniform(0, 0.5), 0.05)
    return layer.composite(image, frame.matrix, rims * (1 - lens_mask))

"""Surgical, cloth and N95 face masks."""

import cv2
import numpy as np

from realtime.training.synthesis.layer import (
    FaceFrame,
    Layer,
    compute_face_frame,
    measure_skin_level,
    sample_curve,
    sample_ellipse,
)
from realtime.training.synthesis.textures import sample_noise, sample_pattern, sample_smooth_field


def _build_panels(
    frame: FaceFrame, is_respirator: bool, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray]:
    """Return the mask's convex panels, its straps, and the top, apex and bottom of its midline."""
    points, forward = frame.points, np.array([frame.yaw_sine, 0])
    position = rng.uniform(0.4, 2.1) if rng.random() < 0.88 else rng.uniform(2.5, 4)
    nose = points[[27, 28, 29, 30, 33]]
    top = np.array([np.interp(position, range(5), nose[:, axis]) for axis in (0, 1)])
    bulge = rng.uniform(0.1, 0.22) if is_respirator else rng.uniform(0.02, 0.12)
    apex = np.array([points[30, 0], max(points[30, 1], top[1]) + bulge]) + bulge * forward
    bottom = points[8] + [0, rng.uniform(0.01, 0.14)] + 0.04 * forward
    midline = np.array([top + 0.03 * forward, apex, points[57] + (bulge + 0.04) * forward, bottom])
    half_width = np.array([rng.uniform(0.04, 0.1) * frame.yaw_cosine + 0.01, 0])
    extent = rng.uniform(0.72, 0.95) if is_respirator else rng.uniform(0.8, 1.06)
    sag, side_position = rng.uniform(0.03, 0.11), rng.uniform(0, 0.9)
    panels, straps = [], []
    for side, jaw in ((-1, points[:9]), (1, points[16:7:-1])):
        toward_camera = max(0, -side * frame.yaw_sine)
        side_extent = extent - 0.2 * toward_camera + 0.3 * min(max(0, side * frame.yaw_sine), 0.3)
        weights = np.linspace(side_extent, rng.uniform(1.02, 1.25), 6)[:, None]
        edge = points[66] + (jaw[3:] - points[66]) * weights
        corner = top + (jaw[1] + side_position * (jaw[2] - jaw[1]) - top) * side_extent
        corner[1] = max(corner[1], top[1] + 0.03)
        cheek = 0.6 * top + 0.4 * corner + [0, sag * 0.6]
        panels.append(np.vstack([midline[1:], cheek, corner, edge, bottom + 2 * side * half_width]))
        panels.append(np.vstack([midline, top + side * half_width, cheek, edge[3]]))
        if side * frame.yaw_sine < 0.25:
            ear = np.array([side * 0.03, 0])
            straps += [[corner, jaw[0] + ear], [edge[2], jaw[2] + ear]]
    hulls = [cv2.convexHull(panel.astype(np.float32))[:, 0] for panel in panels]
    return hulls, [np.array(strap) for strap in straps], midline[[0, 1, 3]]


def _compute_pleats(layer: Layer, apex: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the relative shading of horizontal pleats that converge toward the ears."""
    x, y = layer.x - float(apex[0]), layer.y - float(apex[1] + 0.12)
    phase = y * (1 + rng.uniform(0.3, 2) * x**2) + rng.uniform(-0.2, 0.4) * x**2
    phase = phase * rng.uniform(5, 9) + 0.13 * sample_smooth_field(rng, layer.size, 5)
    return (0.5 - phase + np.floor(phase)) * -rng.uniform(0.06, 0.32)


def draw_mask(
    image: np.ndarray, shape: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a face mask over the mouth and chin, and usually over the nose."""
    frame, kind = compute_face_frame(shape), rng.random()
    is_surgical, is_respirator = kind < 0.45, kind > 0.8
    panels, straps, (top, apex, bottom) = _build_panels(frame, is_respirator, rng)
    layer = Layer.enclose(np.vstack(panels + straps), frame)
    silhouette = np.clip((layer.blur(layer.fill_polygons(*panels), 0.06) - 0.5) * 3.5 + 0.6, 0, 1)
    white = min(
        250.0, measure_skin_level(image, shape) * rng.uniform(1.1, 1.6) + rng.uniform(10, 100)
    )
    is_light = rng.random() < (0.78 if is_surgical or is_respirator else 0.25)
    level = white * (rng.uniform(0.7, 1) if is_light else 0.06 + 0.65 * rng.random() ** 2)

    x, y = layer.x - float(apex[0]), layer.y - float(apex[1])
    shading = 1 + rng.uniform(0.02, 0.08) * sample_smooth_field(rng, layer.size, 4)
    shading += rng.normal(0, 0.18) * x + rng.normal(0, 0.07) * np.tanh(x * rng.uniform(5, 30))
    shading -= rng.uniform(0.05, 0.4) * y + rng.uniform(0, 0.08) * np.tanh(8 * y)
    shading -= rng.uniform(0.1, 0.5) * (1 - layer.blur(silhouette, 0.2))
    wrinkles = cv2.resize(sample_noise(rng, (40, 12), 1.0), layer.size[::-1])
    shading += rng.uniform(0.005, 0.05) * wrinkles
    if is_surgical:
        shading += _compute_pleats(layer, apex, rng)
        shading += rng.uniform(-0.1, 0.4) * (layer.blur(silhouette, 0.06) < 0.93).astype(np.float32)
    elif rng.random() < 0.6:
        seam = sample_curve(top, 2 * apex - (top + bottom) / 2, bottom)
        shading -= rng.uniform(0.05, 0.3) * layer.stroke_lines([seam], 0.015)
    albedo: float | np.ndarray = level
    if not is_surgical and not is_respirator and rng.random() < 0.5:
        albedo = level + (white * rng.random() - level) * sample_pattern(rng, layer.size)

    strap_level = white if rng.random() < 0.6 else level
    layer.paint(layer.stroke_lines(straps, rng.uniform(0.006, 0.03)), 0.9 * strap_level)
    layer.paint(silhouette, albedo * shading + rng.uniform(0, 2.5) * sample_noise(rng, layer.size))
    if not is_surgical and rng.random() < 0.3:  # an exhalation valve or a logo
        center = apex + np.array([rng.uniform(-0.35, 0.35), rng.uniform(0.05, 0.25)])
        valve = sample_ellipse(center, rng.uniform(0.05, 0.12, 2), rng.uniform(2, 5))
        layer.paint(layer.fill_polygons(valve) * silhouette, white * rng.random() * shading)
    layer.cast_shadow(rng.uniform(0.1, 0.55), 0.06)
    return layer.composite(image, frame.matrix, silhouette)

"""Perspective views of equirectangular HDR panoramas."""

from pathlib import Path

import cv2
import numpy as np

from realtime.training.synthesis.textures import quantize_image


def load_panorama(path: Path | str) -> np.ndarray:
    """Read a Radiance HDR panorama and tone-map it to gray uint8 with Reinhard's operator."""
    radiance = cv2.imread(str(path), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    if radiance is None:
        raise ValueError(f"cannot read the panorama {path}")
    luminance = cv2.cvtColor(radiance.astype(np.float32), cv2.COLOR_BGR2GRAY)
    exposed = luminance * (0.22 / max(float(np.median(luminance[::8, ::8])), 1e-6))
    return quantize_image(255 * (exposed / (1 + exposed)) ** (1 / 2.2))


def render_view(
    panorama: np.ndarray, angles: tuple[float, float, float], field_of_view: float, side: int
) -> np.ndarray:
    """Render a square pinhole view. `angles` (yaw, pitch, roll) and the field are in radians.

    All zeros looks at the panorama's center; positive yaw turns right and positive pitch up.
    """
    yaw, pitch, roll = angles
    rotation = (
        cv2.Rodrigues(np.array([pitch, 0, 0.0]))[0] @ cv2.Rodrigues(np.array([0.0, 0, roll]))[0]
    )
    u = np.linspace(-1, 1, side, dtype=np.float32) * float(np.tan(field_of_view / 2))
    x, y, z = (a * u + (b * u + c)[:, None] for a, b, c in rotation.tolist())
    height, width = panorama.shape
    columns = ((np.arctan2(x, z) + yaw) / (2 * np.pi) + 0.5) * width - 0.5
    rows = np.clip((np.arctan2(y, np.sqrt(x * x + z * z)) / np.pi + 0.5) * height, 1, height) - 1
    return cv2.remap(panorama, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def sample_view(panorama: np.ndarray, rng: np.random.Generator, side: int = 256) -> np.ndarray:
    """Render a random view near the horizon, where most of a panorama's detail is."""
    angles = rng.uniform(-np.pi, np.pi), rng.normal(0, 0.3), rng.normal(0, 0.25)
    return render_view(panorama, angles, 0.25 * 5 ** rng.random(), side)

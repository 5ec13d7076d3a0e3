"""Lighting, optics, sensor noise and compression of a simulated camera."""

import cv2
import numpy as np

from realtime.training.synthesis.textures import quantize_image, sample_noise, sample_smooth_field

NEAR_CLEAN_PROBABILITY = 0.5
MIN_GAIN = 0.04
MAX_LOW_LIGHT_NOISE_LEVELS = 4.0
_MIN_EFFECTIVE_RADIUS_PIXELS = 9
_MIN_CONTRAST_LEVELS = 0.8
_MAX_NOISE_TO_CONTRAST = 3.0
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


def _compute_radial_weight(size: tuple[int, ...], radius: float) -> np.ndarray:
    """Return a Gaussian of standard deviation `radius` pixels, 1 at the center of the image."""
    rows, columns = (np.arange(side, dtype=np.float32) - side / 2 for side in size)
    return np.outer(*(np.exp(-0.5 * (axis / float(radius)) ** 2) for axis in (rows, columns)))


def _crop_center(image: np.ndarray, radius: float) -> np.ndarray:
    half, (row, column) = int(0.8 * radius) + 1, (side // 2 for side in image.shape)
    return image[max(row - half, 0) : row + half, max(column - half, 0) : column + half]


def _apply_infrared_tone(
    image: np.ndarray, face_radius: float, rng: np.random.Generator
) -> np.ndarray:
    """Brighten and flatten the skin, lift the dark features, and darken the periphery."""
    black_level = rng.uniform(0, 0.25)
    skin_level = np.clip(_crop_center(image, face_radius).mean() / 255, 0.1, 0.8)
    # The curve maps the skin to a bright level whatever its tone, and compresses above it.
    exponent = float(np.log(rng.uniform(0.2, 0.5)) / np.log(1 - skin_level))
    curve = (1 - (1 - _LEVELS) ** exponent) ** rng.uniform(0.7, 1.3)
    values = cv2.LUT(image, black_level + (1 - black_level) * curve)
    return values * _compute_radial_weight(image.shape, face_radius * rng.uniform(1.3, 4))


def _apply_lighting(image: np.ndarray, face_radius: float, rng: np.random.Generator) -> np.ndarray:
    """Return intensities near 0 to 1 under infrared light, backlight or uneven light."""
    kind = rng.random()
    if kind < 0.16:
        return _apply_infrared_tone(image, face_radius, rng)
    values: np.ndarray = cv2.LUT(image, _LEVELS ** rng.lognormal(0, 0.3))
    if kind < 0.28:  # backlight: a dark face, veiling glare and a saturated periphery
        weight = _compute_radial_weight(image.shape, face_radius * rng.uniform(1.5, 2.2))
        glare = rng.uniform(0.5, 3) * (1 - weight) ** 3 + rng.uniform(0.02, 0.25)
        return values * rng.uniform(0.25, 0.6) + glare
    if kind < 0.75:
        light = sample_smooth_field(rng, image.shape, int(rng.integers(2, 7)))
        if rng.random() < 0.3:  # a hard-edged shadow
            light = np.clip(light * 8, -1.2, 0.5)
        values *= cv2.exp(light * rng.uniform(0.1, 0.5))
    return values


def apply_motion_blur(values: np.ndarray, length: float, angle: float) -> np.ndarray:
    """Blur along a centered line of `length` pixels at `angle` radians from the x axis."""
    half = int(length / 2) + 1
    kernel = np.zeros((2 * half + 1,) * 2, np.float32)
    for step in np.linspace(-length / 2, length / 2, min(2 * half + 1, 15)):
        kernel[half + round(step * np.sin(angle)), half + round(step * np.cos(angle))] += 1
    return cv2.filter2D(values, -1, kernel / kernel.sum(), borderType=cv2.BORDER_REPLICATE)


def _apply_blur(values: np.ndarray, face_radius: float, rng: np.random.Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.33:
        return cv2.GaussianBlur(values, (0, 0), rng.uniform(0.015, 0.065) * face_radius)
    if kind < 0.66:
        return apply_motion_blur(
            values, rng.uniform(0.05, 0.28) * face_radius, rng.uniform(0, np.pi)
        )
    scale = min(0.8, _MIN_EFFECTIVE_RADIUS_PIXELS * rng.uniform(1, 2.5) / face_radius)
    small_size = [max(1, round(side * scale)) for side in values.shape[::-1]]
    small = cv2.resize(values, small_size, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, values.shape[::-1])


def apply_camera_effects(
    image: np.ndarray, face_radius: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the gray uint8 `image` as another camera would record it. No landmark moves.

    `face_radius` is in pixels, and the face is assumed to be near the center of the image.
    """
    if rng.random() < NEAR_CLEAN_PROBABILITY:
        values = cv2.LUT(image, _LEVELS ** rng.lognormal(0, 0.18) * rng.uniform(190, 280))
        return quantize_image(values + 2.5 * rng.random() ** 2 * sample_noise(rng, image.shape))
    values = _apply_lighting(image, face_radius, rng)
    is_low_light = rng.random() < 0.33
    if rng.random() < (0.2 if is_low_light else 0.6):
        values = _apply_blur(values, face_radius, rng)
    if is_low_light:
        gain = MIN_GAIN * 8 ** (rng.random() ** 1.3)
        noise_levels = rng.uniform(0.3, MAX_LOW_LIGHT_NOISE_LEVELS)
    else:
        gain, noise_levels = rng.uniform(0.55, 1.25), 9 * rng.random() ** 2
    # A source that is already dark or flat must not vanish in quantization or noise.
    contrast_levels = max(255 * float(_crop_center(values, face_radius).std()), 1)
    gain = max(gain, _MIN_CONTRAST_LEVELS / contrast_levels)
    noise_levels = min(noise_levels, _MAX_NOISE_TO_CONTRAST * gain * contrast_levels)
    # Correlated noise survives downsampling, so it hides as much at a lower amplitude.
    sigma, amplitude = ((0, 1), (0, 1), (0.6, 0.8), (1.0, 0.55))[rng.integers(4)]
    noise = noise_levels * amplitude * sample_noise(rng, image.shape, sigma)
    result = quantize_image(values * (255 * gain) + noise)
    if rng.random() < 0.3:
        quality = int(rng.integers(60, 95) if is_low_light else rng.integers(12, 60))
        encoded = cv2.imencode(".jpg", result, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        result = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return result

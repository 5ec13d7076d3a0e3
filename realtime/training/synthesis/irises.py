"""Synthetic changes to the irises of open eyes in a gray image.

`landmarks` holds the 68 iBUG points, then the subject's right and left iris center.
"""

import cv2
import numpy as np

from realtime.training.synthesis.eyelids import EYE_CONTOURS

IRIS_INDICES = np.array([69, 68])
"""The subject's left iris, then the right one, like EYE_CONTOURS."""
IRIS_RADIUS_EYE_WIDTHS = 0.22


def _locate_eye(
    image: np.ndarray, contour: np.ndarray
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
    """The region around an eye, its pixel coordinates, and the soft mask of the eye's opening."""
    size = np.array(image.shape[::-1])
    low = np.clip(contour.min(axis=0) - 3, 0, size - 1).astype(int)
    high = np.clip(contour.max(axis=0) + 4, low + 1, size).astype(int)
    pixels = np.dstack(np.meshgrid(*map(np.arange, low, high))).astype(np.float32)
    mask = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.rint(16 * (contour - low)).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    opening = cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), 0.7)
    return np.s_[low[1] : high[1], low[0] : high[0]], pixels, opening


def shift_irises(
    image: np.ndarray, landmarks: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return copies in which both irises have moved along the eyes by `offset` (x, y) pixels."""
    result, landmarks = image.copy(), landmarks.copy()
    distance = float(np.linalg.norm(offset)) + 1e-6
    direction = offset / distance
    for contour, iris in zip(landmarks[EYE_CONTOURS], IRIS_INDICES, strict=True):
        region, pixels, opening = _locate_eye(image, contour)
        ends = np.sort((contour[[0, 3]] - landmarks[iris]) @ direction)
        radius = IRIS_RADIUS_EYE_WIDTHS * float(np.ptp(ends))
        # The iris moves rigidly, and the sclera on each side of it stretches.
        knots = [min(ends[0], -radius), distance - radius, distance + radius]
        knots.append(max(ends[1], distance + radius + 1))
        shifts = np.interp((pixels - landmarks[iris]) @ direction, knots, [0, 1, 1, 0])
        sources = (pixels - shifts[..., None] * offset).astype(np.float32)
        shifted = cv2.remap(image, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        result[region] = opening * shifted + (1 - opening) * image[region] + 0.5
        landmarks[iris] += offset
    return result, landmarks


def draw_infrared_irises(
    image: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return a copy with the light irises, dark pupils and glints of near-infrared light."""
    result = image.copy()
    opacity, pupil_radius = rng.uniform(0.3, 0.9), rng.uniform(0.3, 0.6)
    glint_offset, glint_opacity = rng.normal(0, 0.25, 2), rng.random()
    for contour, iris in zip(landmarks[EYE_CONTOURS], IRIS_INDICES, strict=True):
        region, pixels, opening = _locate_eye(image, contour)
        radius = IRIS_RADIUS_EYE_WIDTHS * np.linalg.norm(contour[3] - contour[0]) + 1e-6
        offsets, values = (pixels - landmarks[iris]) / radius, image[region].astype(np.float32)
        outside_pupil = np.clip(4 * (np.linalg.norm(offsets, axis=2) - pupil_radius) + 0.5, 0, 1)
        lift = np.maximum(0.85 * np.percentile(values, 70) - values, 0)
        values += opacity * opening**2 * outside_pupil * lift
        glint = np.exp(-np.square(offsets - glint_offset).sum(axis=2) / 0.04)
        result[region] = values + glint_opacity * glint * opening * (255 - values)
    return result

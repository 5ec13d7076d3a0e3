"""Synthetic lid closure on an image of an open eye.

Lengths are in eye widths, in the eye's own frame: u runs from corner to corner, and v downward.
"""

import cv2
import numpy as np

EYE_CONTOURS = np.array([np.arange(42, 48), np.arange(36, 42)])
"""The iBUG points of the subject's left eye, then of the right one: the corner at the image's left,
two points of the upper lid, the other corner, and two of the lower lid."""
CORNER_MARGIN = 0.08
"""The drawn lids extend this far beyond each corner, to cover the error of the landmarks."""
LID_MARGIN = 0.035
"""The same beyond the lower lid."""
LASH_HEIGHT = 0.07
STRETCHED_SKIN_HEIGHT = 0.3
REGION_RADIUS = 0.85
MIN_EYE_WIDTH_PIXELS = 3.0


def compute_lid_gaps(landmarks: np.ndarray) -> np.ndarray:
    """The distance between the lids over the eye's width, for the left eye and the right one."""
    contours = landmarks[EYE_CONTOURS]
    gaps = np.linalg.norm(contours[:, [1, 2]] - contours[:, [5, 4]], axis=2).mean(axis=1)
    return gaps / np.linalg.norm(contours[:, 0] - contours[:, 3], axis=1)


def _compute_arch(u: np.ndarray) -> np.ndarray:
    """A parabola that is 1 at the eye's center, and 0 from CORNER_MARGIN beyond its corners."""
    return np.maximum(1 - np.square((u - 0.5) / (0.5 + CORNER_MARGIN)), 0)


def _interpolate_lid(points: np.ndarray, u: np.ndarray) -> np.ndarray:
    """The v of the lid through two (u, v) `points`."""
    points = points[points[:, 0].argsort()]
    heights = points[:, 1] / np.maximum(_compute_arch(points[:, 0]), 0.5)
    return _compute_arch(u) * np.interp(u, points[:, 0], heights).astype(np.float32)


def _blend(image: np.ndarray, color: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    return image + (color - image) * opacity[..., None]


def _draw_closed_lid(
    region: np.ndarray,
    u: np.ndarray,
    height: np.ndarray,
    lid_height: np.ndarray,
    dark_color: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Replace the stretched crease by smooth skin, and draw the lashes.

    `height` is each pixel's distance above the line where the lids meet.
    """
    arch = _compute_arch(u)
    is_skin = (arch > 0.4) & (np.abs(np.abs(height) - 0.3) < 0.2)
    if not is_skin.any():
        return region
    skin = np.sort(region[is_skin], axis=0)
    skin_color = skin[int(rng.uniform(0.45, 0.9) * len(skin))]
    lid = np.clip(height / 0.06, 0, 1) * np.clip((lid_height - height) / 0.2, 0, 1)
    region = _blend(region, skin_color, lid * np.sqrt(arch) * rng.uniform(0.3, 0.95))
    thickness = rng.uniform(0.03, 0.1) * (0.5 + 0.5 * arch)
    strands = 1 + rng.uniform(0, 0.3) * np.sin(u * rng.uniform(40, 70) + height * (u - 0.5) * 60)
    lashes = np.exp(-np.square(height / np.where(height > 0, 0.6, strands) / thickness))
    return _blend(region, dark_color, lashes * np.minimum(3 * arch, 1) * rng.uniform(0.2, 0.9))


def close_eyelid(
    image: np.ndarray,
    landmarks: np.ndarray,
    eye: int,
    closure: float,
    rng: np.random.Generator,
    lower_lid_fraction: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return copies of a gray or color `image` and its iBUG `landmarks` with one eye's lids moved.

    `eye` is 0 for the subject's left eye. `closure` is the fraction of the lid gap to remove, and 1
    closes the eye. `lower_lid_fraction` is the part of that motion which the lower lid makes; by
    default a small random one. Only x and y of the eye's own landmarks change.
    """
    image, landmarks = image.copy(), landmarks.copy()
    contour = landmarks[EYE_CONTOURS[eye], :2].astype(np.float32)
    origin, axis = contour[0], contour[3] - contour[0]
    width = float(np.linalg.norm(axis))
    center, size = origin + axis / 2, image.shape[1::-1]
    left, top = np.clip(center - REGION_RADIUS * width, 0, size).astype(int)
    right, bottom = np.clip(center + REGION_RADIUS * width + 1, 0, size).astype(int)
    if width < MIN_EYE_WIDTH_PIXELS or left == right or top == bottom:
        return image, landmarks
    axes = np.array([axis, [-axis[1], axis[0]]])
    pixels = np.dstack(np.meshgrid(np.arange(left, right), np.arange(top, bottom))).astype("f4")
    u, v = np.moveaxis((pixels - origin) @ axes.T / width**2, 2, 0)
    points = (contour - origin) @ axes.T / width**2

    is_closed = closure >= 1
    if lower_lid_fraction is None:
        lower_lid_fraction = rng.uniform(-0.15, 0.35) if is_closed else rng.uniform(0, 0.3)
    upper, lower = _interpolate_lid(points[1:3], u), _interpolate_lid(points[4:], u)
    travel = closure * np.maximum(lower - upper, 0)
    drop, rise = (1 - lower_lid_fraction) * travel, lower_lid_fraction * travel
    margin = is_closed * LID_MARGIN * _compute_arch(u)
    # The lashes move rigidly, and the skin above them and below the eye stretches.
    above = (v - upper + LASH_HEIGHT + STRETCHED_SKIN_HEIGHT) / (STRETCHED_SKIN_HEIGHT + drop)
    below = (lower + STRETCHED_SKIN_HEIGHT - v) / (STRETCHED_SKIN_HEIGHT + rise)
    upper_coverage = np.clip((upper + drop - v) * width + 0.5, 0, 1)
    lower_coverage = np.clip((v - lower + rise) * width + 0.5, 0, 1)

    def sample_region(offsets: np.ndarray) -> np.ndarray:
        sources = (pixels + offsets[..., None] * axes[1]).astype(np.float32)
        region = cv2.remap(image, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        return np.atleast_3d(region).astype(np.float32)

    original = np.atleast_3d(image[top:bottom, left:right]).astype(np.float32)
    lower_lid = sample_region((rise + margin) * np.clip(below, 0, 1))
    region = lower_lid if is_closed else _blend(original, lower_lid, lower_coverage)
    region = _blend(region, sample_region(-(drop + margin) * np.clip(above, 0, 1)), upper_coverage)
    if is_closed:
        dark_color = np.percentile(original, 2, axis=(0, 1))
        lid_height = drop + rng.uniform(0.15, 0.35)
        region = _draw_closed_lid(region, u, upper + drop - v, lid_height, dark_color, rng)
    np.atleast_3d(image)[top:bottom, left:right] = np.clip(region + 0.5, 0, 255)

    gaps = closure * (contour[[5, 4]] - contour[[1, 2]])
    landmarks[EYE_CONTOURS[eye, [1, 2]], :2] += (1 - lower_lid_fraction) * gaps
    landmarks[EYE_CONTOURS[eye, [5, 4]], :2] -= lower_lid_fraction * gaps
    return image, landmarks


def shade_eyelids(image: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a copy of a gray `image` with thick lashes, makeup or shadow around both eyes."""
    mask = np.zeros_like(image)
    width = (
        float(
            np.linalg.norm(landmarks[45] - landmarks[42])
            + np.linalg.norm(landmarks[39] - landmarks[36])
        )
        / 2
    )
    height = width * np.exp(rng.uniform(np.log(0.08), np.log(0.6)))
    upper_lids = landmarks[EYE_CONTOURS[:, :4]] + [0, rng.uniform(-0.3, 0.3) * height]
    cv2.polylines(mask, list(np.rint(upper_lids).astype(np.int32)), False, (255,), int(height) + 1)
    shadow = cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.2, 0.6) * height + 0.3)
    return (image * (1 - np.float32(rng.uniform(0.1, 0.75) / 255) * shadow)).astype(np.uint8)

"""The input of the eye network: two patches around one eye, and the head's angles.

The patches of the right eye are mirrored, so that one network serves both eyes. Patch axes are
x outward from the nose and y downward. Stored weights depend on every constant here: a change
needs a new key in the model format.
"""

import math
from typing import NamedTuple

import numpy as np

from realtime.aam.workspace import Workspace
from realtime.estimators.patch_averaging import average_patch, create_averaging_states
from realtime.kernels.jit import internal_kernel, leaf_kernel
from realtime.kernels.orientation_histograms import (
    FEATURES_PER_POINT,
    integrate_orientations,
    pool_cells,
)
from realtime.kernels.sampling import fill_grid, sample_bilinear
from realtime.kernels.simd import LANES, load, reduce_sum, to_floats
from realtime.kernels.warp import compute_tap_spacing

EYE_CORNERS = np.array([[42, 45], [39, 36]])
"""The inner and the outer corner of the subject's left eye, then of the right one."""
SCALE_ANCHORS = np.array([36, 39, 42, 45, 27, 28, 29, 30, 31, 32, 33, 34, 35])
"""Points that neither a blink nor the jaw moves. Their RMS radius is about one eye width."""

FINE_WIDTH, FINE_HEIGHT, FINE_STEP = 32, 24, 0.05
"""The patch of the eye itself: its size in pixels, and one pixel in anchor radii."""
COARSE_SIDE, COARSE_STEP = 16, 0.17
"""The same for the patch that reaches the brow, the cheek and the rim of a lens."""
SMALL_CELL, LARGE_CELL, COARSE_CELL = 3, 7, 4
SMALL_CORNERS = np.array([[2, 2], [11, 2], [20, 2], [2, 11], [11, 11], [20, 11], [6, 6], [15, 6]])
LARGE_CORNERS, COARSE_CORNERS = np.array([[4, 0]]), np.array([[1, 1]])
MIN_COSINE, CONTRAST_FLOOR = 0.6, 0.15
PIXEL_CORNERS = np.array([[4, 6], [10, 6], [16, 6], [22, 6]])
PIXEL_BLOCK_WIDTH, PIXEL_BLOCK_HEIGHT = 6, 12
"""Each block of raw pixels fills one group of FEATURES_PER_POINT inputs."""
PIXEL_WEIGHT, CONTEXT_WEIGHT = 0.06, 0.2
"""These bring the other inputs to the spread of the orientation histograms."""
ANGLE_UNIT_DEGREES = 20.0
MIN_CONTRAST_LEVELS = 0.5

_LARGE_START = len(SMALL_CORNERS) * FEATURES_PER_POINT
_PIXELS_START = _LARGE_START + FEATURES_PER_POINT
_COARSE_START = _PIXELS_START + len(PIXEL_CORNERS) * FEATURES_PER_POINT
_COARSE_PIXELS_START = _COARSE_START + FEATURES_PER_POINT
_CONTEXT_START = _COARSE_PIXELS_START + FEATURES_PER_POINT
EYE_FEATURE_COUNT = _CONTEXT_START + FEATURES_PER_POINT


class EyeFrame(NamedTuple):
    """The position of one eye's patches in the image."""

    x: float
    y: float
    axis_x: float
    axis_y: float
    """From the subject's right eye toward the left one, with the length of the anchor radius."""
    side: float
    """1 for the subject's left eye, and -1 for the right one."""


def create_eye_patch_states() -> np.ndarray:
    """Return the `average_patch` states of each eye's two patches."""
    return create_averaging_states((2, 2), FINE_WIDTH * FINE_HEIGHT)


@leaf_kernel
def compute_eye_frame(shape: np.ndarray, eye: int) -> EyeFrame:
    """`eye` is 0 for the subject's left eye. The frame's origin is midway between its corners."""
    variance = 0.0
    for axis in range(2):
        total = squares = 0.0
        for index in SCALE_ANCHORS:
            offset = shape[index, axis] - shape[SCALE_ANCHORS[0], axis]
            total, squares = total + offset, squares + offset * offset
        variance += (squares - total * total / len(SCALE_ANCHORS)) / len(SCALE_ANCHORS)
    across = down = 0.0
    for corner in range(2):
        across += shape[EYE_CORNERS[0, corner], 0] - shape[EYE_CORNERS[1, corner], 0]
        down += shape[EYE_CORNERS[0, corner], 1] - shape[EYE_CORNERS[1, corner], 1]
    scale = math.sqrt(variance / (across * across + down * down + 1e-9))
    inner, outer = EYE_CORNERS[eye, 0], EYE_CORNERS[eye, 1]
    x, y = 0.5 * (shape[inner, 0] + shape[outer, 0]), 0.5 * (shape[inner, 1] + shape[outer, 1])
    return EyeFrame(x, y, scale * across, scale * down, 1.0 - 2.0 * eye)


@internal_kernel
def convert_to_image_point(frame: EyeFrame, outward: float, down: float) -> tuple[float, float]:
    """Convert a point in patch axes and anchor radii to pixels."""
    return (
        frame.x + frame.side * outward * frame.axis_x - down * frame.axis_y,
        frame.y + frame.side * outward * frame.axis_y + down * frame.axis_x,
    )


@leaf_kernel
def compute_patch_roll(frame: EyeFrame, head_roll: float) -> float:
    """The patches' roll in degrees, less the quarter turns that yaw and pitch leave out."""
    return math.degrees(math.atan2(-frame.axis_y, frame.axis_x)) - 90 * np.rint(head_roll / 90)


@leaf_kernel
def roll_direction(yaw: float, pitch: float, roll: float) -> tuple[float, float]:
    """The yaw and pitch of a direction after the image turns anticlockwise by `roll` degrees."""
    yaw, pitch, roll = math.radians(yaw), math.radians(pitch), math.radians(roll)
    left, up = math.sin(yaw) * math.cos(pitch), math.sin(pitch)
    toward = math.cos(yaw) * math.cos(pitch)
    cosine, sine = math.cos(roll), math.sin(roll)
    left, up = cosine * left + sine * up, cosine * up - sine * left
    return math.degrees(math.atan2(left, toward)), math.degrees(math.asin(min(max(up, -1.0), 1.0)))


@internal_kernel
def _sample_patch(
    image: np.ndarray,
    frame: EyeFrame,
    width: int,
    height: int,
    step: float,
    state: np.ndarray,
    workspace: Workspace,
) -> tuple[float, float]:
    """Fill `workspace.texture` with the running average. Return its mean and standard deviation."""
    size = width * height
    xs, ys = workspace.rows[:size], workspace.rows[size : 2 * size]
    # The palpebral fissure's center lies about one fine pixel above the corners.
    origin = convert_to_image_point(
        frame, -step * (width - 1) / 2, -step * (height - 1) / 2 - FINE_STEP
    )
    x, y = step * frame.axis_x, step * frame.axis_y
    fill_grid(origin, (frame.side * x, frame.side * y), (-y, x), width, height, xs, ys)
    spacing = compute_tap_spacing(step * math.hypot(frame.axis_x, frame.axis_y))
    patch = workspace.texture[:size]
    sample_bilinear(image, xs, ys, spacing, patch)
    average_patch(state, patch, _measure_patch(patch)[1] ** 2)
    return _measure_patch(patch)


@internal_kernel
def _measure_patch(patch: np.ndarray) -> tuple[float, float]:
    """Return the mean and the standard deviation."""
    total = squares = to_floats(0)
    for index in range(0, len(patch), LANES):
        values = load(patch, index)
        total, squares = total + values, squares + values * values
    mean = reduce_sum(total) / len(patch)
    variance = max(reduce_sum(squares) / len(patch) - mean * mean, 0.0)
    return mean, math.sqrt(variance) + MIN_CONTRAST_LEVELS


@leaf_kernel
def extract_eye_features(
    image: np.ndarray,
    frame: EyeFrame,
    yaw: float,
    pitch: float,
    patch_states: np.ndarray,
    workspace: Workspace,
) -> None:
    """Fill `workspace.features[:EYE_FEATURE_COUNT]`. `yaw` and `pitch` are in patch axes."""
    texture, integral, features = workspace.texture, workspace.integral, workspace.features
    width, height = FINE_WIDTH, FINE_HEIGHT
    mean, contrast = _sample_patch(
        image, frame, width, height, FINE_STEP, patch_states[0], workspace
    )
    integrate_orientations(texture, width, height, MIN_COSINE, workspace.rows, integral)
    pool_cells(integral, width, height, SMALL_CORNERS, SMALL_CELL, CONTRAST_FLOOR, features)
    pool_cells(
        integral, width, height, LARGE_CORNERS, LARGE_CELL, CONTRAST_FLOOR, features[_LARGE_START:]
    )
    index, gain = _PIXELS_START, PIXEL_WEIGHT / contrast
    for block in range(len(PIXEL_CORNERS)):
        for row in range(PIXEL_BLOCK_HEIGHT):
            start = (PIXEL_CORNERS[block, 1] + row) * width + PIXEL_CORNERS[block, 0]
            for column in range(PIXEL_BLOCK_WIDTH):
                features[index] = (texture[start + column] - mean) * gain
                index += 1

    side = COARSE_SIDE
    coarse_mean, coarse_contrast = _sample_patch(
        image, frame, side, side, COARSE_STEP, patch_states[1], workspace
    )
    integrate_orientations(texture, side, side, MIN_COSINE, workspace.rows, integral)
    pool_cells(
        integral, side, side, COARSE_CORNERS, COARSE_CELL, CONTRAST_FLOOR, features[_COARSE_START:]
    )
    features[_COARSE_PIXELS_START:EYE_FEATURE_COUNT] = 0
    index, gain = _COARSE_PIXELS_START, PIXEL_WEIGHT / coarse_contrast
    for row in range(0, side, 2):
        for start in range(row * side, (row + 1) * side, 2):
            total = texture[start] + texture[start + 1]
            total += texture[start + side] + texture[start + side + 1]
            features[index] = (0.25 * total - coarse_mean) * gain
            index += 1

    context = (
        yaw / ANGLE_UNIT_DEGREES,
        pitch / ANGLE_UNIT_DEGREES,
        math.log((mean + 1) / (coarse_mean + 1)) * 3,
        math.log(contrast / coarse_contrast) * 2,
        math.log(coarse_contrast / (coarse_mean + 1)),
        math.log(coarse_contrast) / 2,
    )
    for index in range(len(context)):
        features[_CONTEXT_START + index] = CONTEXT_WEIGHT * context[index]

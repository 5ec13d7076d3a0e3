"""Head angles as rotations, in camera axes: x right, y down, z away from the camera.

Yaw, pitch and roll turn about the head's own axes, in that order. Whole quarter turns of the roll
are the camera's instead, so yaw and pitch stay the subject's own in a sideways or inverted image.
"""

import math

import numpy as np

MAX_UPRIGHT_ROLL_DEGREES = 44.99
MAX_UPRIGHT_PITCH_DEGREES = 70.0
"""A steeper pitch is more likely the yaw of a face in a sideways image."""


def _build_roll_matrix(degrees: float) -> np.ndarray:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


def angles_to_matrix(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """Return the rotation from head axes to camera axes. At zero, the nose points along -z."""
    cy, cp = math.cos(math.radians(yaw)), math.cos(math.radians(pitch))
    sy, sp = math.sin(math.radians(yaw)), math.sin(math.radians(pitch))
    yaw_and_pitch = np.array([[cy, -sy * sp, sy * cp], [0, cp, sp], [-sy, -cy * sp, cy * cp]])
    head_roll = math.remainder(roll, 90)
    return _build_roll_matrix(roll - head_roll) @ yaw_and_pitch @ _build_roll_matrix(head_roll)


def axes_to_angles(x_axis: np.ndarray, y_axis: np.ndarray) -> tuple[float, float, float]:
    """Return yaw, pitch and roll in degrees, from the rotation's first two columns.

    The columns need not be exactly orthonormal. Numba can compile this function.
    """
    xx, xy, xz = float(x_axis[0]), float(x_axis[1]), float(x_axis[2])
    yx, yy, yz = float(y_axis[0]), float(y_axis[1]), float(y_axis[2])
    ratio = math.sqrt((xx * xx + xy * xy + xz * xz) / (yx * yx + yy * yy + yz * yz))
    best, best_cost = (0.0, 0.0, 0.0), math.inf
    for camera_roll in (0.0, 90.0, 180.0, -90.0):
        zx, zy, zz = xy * yz - xz * yy, xz * yx - xx * yz, xx * yy - xy * yx
        yaw = math.degrees(math.atan2(zx, zz))
        pitch = math.degrees(math.atan2(zy, math.sqrt(zx * zx + zz * zz)))
        roll = math.degrees(math.atan2(-xy, ratio * yy))
        if camera_roll == 0 and abs(roll) <= 45 and abs(pitch) <= MAX_UPRIGHT_PITCH_DEGREES:
            return yaw, pitch, roll
        cost = abs(pitch) + abs(roll) + 10 * max(abs(roll) - 45, 0.0)
        if cost < best_cost:
            roll = camera_roll + min(max(roll, -MAX_UPRIGHT_ROLL_DEGREES), MAX_UPRIGHT_ROLL_DEGREES)
            best, best_cost = (yaw, pitch, roll - 360 if roll > 180 else roll), cost
        xx, xy, yx, yy = -xy, xx, -yy, yx
    return best


def matrix_to_angles(matrix: np.ndarray) -> tuple[float, float, float]:
    """Return yaw, pitch and roll in degrees: the inverse of `angles_to_matrix`."""
    return axes_to_angles(matrix[:, 0], matrix[:, 1])

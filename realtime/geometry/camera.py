"""Converts angles relative to the line of sight into a rotation relative to the optical axis."""

import math

import numpy as np

from realtime.geometry.rotation import angles_to_matrix
from realtime.results import Face


def compute_camera_rotation(face: Face) -> np.ndarray | None:
    """Return the 3×3 rotation from head axes to camera axes, or None for a face without angles."""
    if face.yaw is None or face.pitch is None or face.roll is None or face.position is None:
        return None
    distance = math.hypot(*face.position)
    x, y, z = (component / distance for component in face.position)
    k = 1 / (1 + z)
    # The minimal rotation from the optical axis to the line of sight (Rodrigues' formula).
    to_line_of_sight = np.array(
        [[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]]
    )
    return to_line_of_sight @ angles_to_matrix(face.yaw, face.pitch, face.roll)

"""The mouth openness of a 68-point shape."""

import numpy as np

from realtime.estimators.output_layout import OutputSpec
from realtime.kernels.jit import leaf_kernel

YAWN_LIP_DISTANCE = 0.55
"""Face radii between the inner lips in a full yawn."""

MOUTH_OUTPUT = OutputSpec(size=1)


@leaf_kernel
def compute_mouth_openness(shape: np.ndarray, face_radius: float) -> float:
    distance = 0.0
    for upper, lower in ((61, 67), (62, 66), (63, 65)):
        x, y = shape[upper, 0] - shape[lower, 0], shape[upper, 1] - shape[lower, 1]
        distance += np.hypot(x, y) / 3
    return min(distance / face_radius / YAWN_LIP_DISTANCE, 1.0)

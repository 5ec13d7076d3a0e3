"""The attribute vector: what a cascade stage regresses besides its point corrections.

A stage emits the geometric entries in the frame of the shape that it warped.
`transform_attributes` moves them into the image's frame, in which vectors can be averaged.
"""

import math

import numpy as np

from realtime.geometry.rotation import axes_to_angles
from realtime.geometry.similarity import Similarity
from realtime.kernels.jit import leaf_kernel

# fmt: off
BLENDSHAPE_NAMES = (
    "browDownLeft", "browDownRight", "browInnerUp", "browOuterUpLeft", "browOuterUpRight",
    "eyeBlinkLeft", "eyeBlinkRight", "eyeLookDownLeft", "eyeLookDownRight", "eyeLookInLeft",
    "eyeLookInRight", "eyeLookOutLeft", "eyeLookOutRight", "eyeLookUpLeft", "eyeLookUpRight",
    "eyeSquintLeft", "eyeSquintRight", "eyeWideLeft", "eyeWideRight", "jawLeft", "jawOpen",
    "jawRight", "mouthClose", "mouthDimpleLeft", "mouthDimpleRight", "mouthFrownLeft",
    "mouthFrownRight", "mouthFunnel", "mouthLeft", "mouthLowerDownLeft", "mouthLowerDownRight",
    "mouthPressLeft", "mouthPressRight", "mouthPucker", "mouthRight", "mouthRollLower",
    "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper", "mouthSmileLeft", "mouthSmileRight",
    "mouthStretchLeft", "mouthStretchRight", "mouthUpperUpLeft", "mouthUpperUpRight",
)
# fmt: on
"""ARKit's names, less those that the teacher never activates. Sides are the subject's own."""
BLENDSHAPE_COUNT = len(BLENDSHAPE_NAMES)
BLENDSHAPE_MIRROR = np.array(
    [
        BLENDSHAPE_NAMES.index(
            name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")
        )
        for name in BLENDSHAPE_NAMES
    ]
)
JAW_OPEN_INDEX = BLENDSHAPE_NAMES.index("jawOpen")
POINT_COUNT = 68

VALIDITY = 0
"""The logit that the stage's result is a face, and fitted well."""
LOG_ERROR = 1
"""The logarithm of the result's expected mean point error, in face radii."""
HEAD_X_AXIS, HEAD_Y_AXIS = 2, 5
"""The first two columns of the rotation from head axes to camera axes: three values each."""
ANCHOR = 8
"""x and y of the middle of the face, which does not move with the jaw."""
LOG_SCALE = 10
"""The logarithm of the length of 1 cm on the head."""
MOUTH_VISIBILITY = 11
VISIBILITY = 12
"""A logit for each landmark."""
BLENDSHAPES = VISIBILITY + POINT_COUNT
"""A logit for each of BLENDSHAPE_NAMES."""
ATTRIBUTE_COUNT = BLENDSHAPES + BLENDSHAPE_COUNT


_axes_to_angles = leaf_kernel(axes_to_angles)


@leaf_kernel
def compute_head_angles(attributes: np.ndarray) -> tuple[float, float, float]:
    """Return yaw, pitch and roll in degrees."""
    return _axes_to_angles(attributes[HEAD_X_AXIS:], attributes[HEAD_Y_AXIS:])


@leaf_kernel
def transform_attributes(similarity: Similarity, attributes: np.ndarray) -> None:
    """Apply `similarity` to the geometric entries of `attributes`, in place, if it has any."""
    if not len(attributes):
        return
    a, b, x, y = similarity
    scale = math.sqrt(a * a + b * b)
    for axis in (HEAD_X_AXIS, HEAD_Y_AXIS):
        u, v = attributes[axis] / scale, attributes[axis + 1] / scale
        attributes[axis], attributes[axis + 1] = a * u - b * v, b * u + a * v
    u, v = attributes[ANCHOR], attributes[ANCHOR + 1]
    attributes[ANCHOR], attributes[ANCHOR + 1] = a * u - b * v + x, b * u + a * v + y
    attributes[LOG_SCALE] += math.log(scale)


def mirror_attributes(attributes: np.ndarray, mirror: np.ndarray, width: int) -> np.ndarray:
    """The attributes of the same face in the mirror image of an image `width` pixels wide."""
    mirrored = attributes.copy()
    if not len(attributes):
        return mirrored
    mirrored[[HEAD_X_AXIS + 1, HEAD_X_AXIS + 2, HEAD_Y_AXIS]] *= -1
    mirrored[ANCHOR] = width - 1 - attributes[ANCHOR]
    mirrored[VISIBILITY:BLENDSHAPES] = attributes[VISIBILITY + mirror]
    mirrored[BLENDSHAPES:] = attributes[BLENDSHAPES + BLENDSHAPE_MIRROR]
    return mirrored

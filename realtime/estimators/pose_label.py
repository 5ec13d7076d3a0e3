"""Left, front or right, by k nearest neighbors on the jaw (Wu et al., section IV)."""

from typing import NamedTuple

import numpy as np

from realtime.aam.workspace import Workspace
from realtime.estimators.output_layout import OutputSpec
from realtime.kernels.jit import internal_kernel, leaf_kernel

LABELS = ("left", "front", "right")
LEFT, FRONT, RIGHT = range(3)
NO_LABEL = -1

LABEL_OUTPUT = OutputSpec(size=1, negated=(0,))
"""The label minus FRONT."""

JAW_POINT_COUNT = 13
NEIGHBOR_COUNT = 5
FEATURE_COUNT = 12
"""Wu's best k and F: the differences in x alone."""
HYSTERESIS_NEIGHBOR_COUNT = 11
"""The previous label is kept while any of this many neighbors has it."""

MAX_FRONT_YAW_DEGREES = 20.0
BOUNDARY_MARGIN_DEGREES = 8.0
"""Further than this from that boundary, the yaw overrides the neighbors' vote."""


class Exemplars(NamedTuple):
    features: np.ndarray
    """(FEATURE_COUNT, exemplar_count) float32."""
    labels: np.ndarray
    """int8 indices into LABELS."""


@leaf_kernel
def compute_jaw_features(
    shape: np.ndarray, jaw: np.ndarray, eye_line: tuple[float, float], out: np.ndarray
) -> None:
    """Write 12 differences in x, then 12 in y, without scale and roll (Wu's equations 19 to 24).

    `eye_line` is parallel to the face's own x axis, and its length is the unit.
    """
    a, b = eye_line
    last_x = last_y = 0.0
    for point in range(JAW_POINT_COUNT):
        position = point * (len(jaw) - 1) / (JAW_POINT_COUNT - 1)
        segment = min(int(position), len(jaw) - 2)
        p, q, fraction = jaw[segment], jaw[segment + 1], position - segment
        x = shape[p, 0] + fraction * (shape[q, 0] - shape[p, 0])
        y = shape[p, 1] + fraction * (shape[q, 1] - shape[p, 1])
        if point > 0:
            # From the cheeks in to the chin, alternating sides: 1-2, 13-12, 2-3, 12-11 ...
            is_first_half = point <= JAW_POINT_COUNT // 2
            index = 2 * (point - 1) if is_first_half else 2 * (JAW_POINT_COUNT - 1 - point) + 1
            sign = (-1 if is_first_half else 1) / (a * a + b * b)
            out[index] = sign * (a * (x - last_x) + b * (y - last_y))
            out[JAW_POINT_COUNT - 1 + index] = sign * (a * (y - last_y) - b * (x - last_x))
        last_x, last_y = x, y


@leaf_kernel
def classify_neighbors(
    exemplars: Exemplars, features: np.ndarray, previous_label: int, distances: np.ndarray
) -> int:
    """Return the majority label; the nearest exemplar breaks ties. `distances` is a buffer."""
    count = len(exemplars.labels)
    for i in range(count):
        distances[i] = 0
    for feature in range(len(exemplars.features)):
        value, row = features[feature], exemplars.features[feature]
        for i in range(count):
            distances[i] += (row[i] - value) ** 2
    left = front = right = 0.0
    for rank in range(
        min(count, NEIGHBOR_COUNT if previous_label == NO_LABEL else HYSTERESIS_NEIGHBOR_COUNT)
    ):
        nearest, min_distance = 0, distances[0]
        for i in range(count):
            if distances[i] < min_distance:
                nearest, min_distance = i, distances[i]
        distances[nearest] = np.inf
        label = exemplars.labels[nearest]
        if label == previous_label:
            return previous_label
        vote = 1 + 0.5 ** (rank + 1) if rank < NEIGHBOR_COUNT else 0.0
        left += vote * (label == LEFT)
        front += vote * (label == FRONT)
        right += vote * (label == RIGHT)
    return FRONT if front >= max(left, right) else LEFT if left > right else RIGHT


@leaf_kernel
def classify_yaw(yaw: float) -> int:
    return FRONT if abs(yaw) <= MAX_FRONT_YAW_DEGREES else RIGHT if yaw > 0 else LEFT


@leaf_kernel
def is_near_boundary(yaw: float) -> bool:
    return abs(abs(yaw) - MAX_FRONT_YAW_DEGREES) <= BOUNDARY_MARGIN_DEGREES


@leaf_kernel
def reconcile_label(label: int, yaw: float) -> int:
    """Return `label` near the boundary on its own side, and the label of `yaw` elsewhere."""
    is_opposite_side = label == (LEFT if yaw > 0 else RIGHT)
    return classify_yaw(yaw) if is_opposite_side or not is_near_boundary(yaw) else label


@internal_kernel
def estimate_label(
    exemplars: Exemplars | None,
    shape: np.ndarray,
    jaw: np.ndarray,
    eye_line: tuple[float, float],
    yaw: float,
    previous_label: int,
    workspace: Workspace,
) -> int:
    """Return the label from the neighbors and from `yaw`, which is NaN if it is unknown."""
    label = NO_LABEL
    if exemplars is not None and (np.isnan(yaw) or is_near_boundary(yaw)):
        features = workspace.parameters
        compute_jaw_features(shape, jaw, eye_line, features)
        label = classify_neighbors(exemplars, features, previous_label, workspace.texture)
    if np.isnan(yaw):
        return label
    return classify_yaw(yaw) if label == NO_LABEL else reconcile_label(label, yaw)

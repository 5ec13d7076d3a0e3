"""A scheme's shapes relative to the detector's box, which bounds the 68-point scheme."""

from collections.abc import Sequence

import numpy as np

from realtime.detection.builtin import BuiltinDetector
from realtime.geometry.box import compute_bounding_box, compute_bounding_boxes
from realtime.geometry.oriented_boxes import normalize_to_boxes
from realtime.training.datasets.sample import Sample

MAX_SEARCHED_IMAGES = 400
"""More would not change the mean."""
MIN_DETECTION_RATE = 0.3
"""If the detector finds a smaller fraction of the faces, its boxes count as false positives."""
MAX_CLUSTER_COUNT = 5


def normalize_to_bounding_boxes(samples: Sequence[Sample]) -> np.ndarray:
    """Return each shape relative to its bounding square, which has side 1 and center (0, 0)."""
    shapes = np.array([sample.shape for sample in samples])
    centers, sides = compute_bounding_boxes(shapes)
    return (shapes - centers[:, None]) / sides[:, None, None]


def normalize_to_detected_boxes(samples: Sequence[Sample]) -> np.ndarray | None:
    """Return each shape relative to its detected box. None if too few faces are detected."""
    detector, box_shapes = BuiltinDetector(), []
    for image, shape, _ in samples[:MAX_SEARCHED_IMAGES]:
        true_box = compute_bounding_box(shape)
        boxes = (box for box in detector.find_in_image(image) if box.overlaps(true_box))
        if box := next((box for box in boxes if box.size > true_box.size / 2), None):
            box_shapes.append(
                normalize_to_boxes(shape, np.array([box.x, box.y, box.size, box.roll]))
            )
    has_enough = len(box_shapes) >= MIN_DETECTION_RATE * len(samples[:MAX_SEARCHED_IMAGES])
    return np.array(box_shapes, np.float32) if has_enough else None


def cluster_shapes(box_shapes: np.ndarray) -> np.ndarray:
    """Return up to MAX_CLUSTER_COUNT cluster centers: a frontal face and rotated ones."""
    from sklearn.cluster import KMeans

    rows = np.unique(box_shapes.reshape(len(box_shapes), -1), axis=0)
    centers = (
        KMeans(min(MAX_CLUSTER_COUNT, len(rows)), n_init=3, random_state=0)
        .fit(rows)
        .cluster_centers_
    )
    return centers.reshape(-1, *box_shapes.shape[1:]).astype(np.float32)

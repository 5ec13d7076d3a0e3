"""Occlusion and lid closure of attributed samples, with the labels that follow from them."""

import cv2
import numpy as np

from realtime.aam import attributes as layout
from realtime.geometry.shape_model import compute_radius
from realtime.training.datasets.sample_pool import AttributedSample
from realtime.training.synthesis import occluders
from realtime.training.synthesis.eyelids import close_eyelid

OCCLUDER_PROBABILITIES = (
    (occluders.draw_clear_glasses, 0.06),
    (occluders.draw_sunglasses, 0.055),
    (occluders.draw_mask, 0.085),
    (occluders.draw_hand, 0.085),
    (occluders.draw_object, 0.07),
)
"""In drawing order. Each is drawn independently of the others."""
OCCLUDED_WEIGHT = 0.75
INNER_LIPS, EYE_POINTS = slice(60, 68), slice(36, 48)
MAX_HIDDEN_LIP_FRACTION = 0.4
CLOSED_BLINK = 0.85
"""The teacher's `eyeBlink` for a closed eye."""
_MOUTH_BLENDSHAPES = layout.BLENDSHAPES + np.flatnonzero(
    [name.startswith(("jaw", "mouth")) for name in layout.BLENDSHAPE_NAMES]
)
_EYE_BLENDSHAPES = layout.BLENDSHAPES + np.flatnonzero(
    [name.startswith("eye") for name in layout.BLENDSHAPE_NAMES]
)
_LEFT_BLINK = layout.BLENDSHAPES + layout.BLENDSHAPE_NAMES.index("eyeBlinkLeft")


def hide_points(sample: AttributedSample, is_hidden: np.ndarray) -> AttributedSample:
    """Update the labels for occluded landmarks. A hidden part has no expression."""
    attributes = sample.attributes.copy()
    attributes[layout.VISIBILITY : layout.BLENDSHAPES] *= ~is_hidden
    if is_hidden[INNER_LIPS].mean() > MAX_HIDDEN_LIP_FRACTION:
        attributes[layout.MOUTH_VISIBILITY] = 0
        attributes[_MOUTH_BLENDSHAPES] = 0
    if is_hidden[EYE_POINTS].all():
        attributes[_EYE_BLENDSHAPES] = 0
    return sample._replace(attributes=attributes)


def close_eyes(sample: AttributedSample, rng: np.random.Generator) -> AttributedSample:
    """Close both eyes or one, fully or in part."""
    image, shape, attributes = sample.image, sample.shape, sample.attributes.copy()
    closure = min(1.0, rng.uniform(0.4, 2))
    for eye in (0, 1) if rng.random() < 0.7 else (int(rng.integers(2)),):
        image, shape = close_eyelid(image, shape, eye, closure, rng)
        attributes[_LEFT_BLINK + eye] += closure * (CLOSED_BLINK - attributes[_LEFT_BLINK + eye])
    return sample._replace(image=image, shape=shape, attributes=attributes)


def add_occluders(sample: AttributedSample, rng: np.random.Generator) -> AttributedSample:
    columns, rows = np.clip(np.rint(sample.shape), 0, len(sample.image) - 1).astype(int).T
    for draw_occluder, probability in OCCLUDER_PROBABILITIES:
        if rng.random() < probability:
            image, coverage = draw_occluder(sample.image, sample.shape, rng)
            sample = hide_points(sample, cv2.blur(coverage, (3, 3))[rows, columns] > 127)
            sample = sample._replace(
                image=image, label_weight=OCCLUDED_WEIGHT * sample.label_weight
            )
    return sample


def cut_at_frame_edge(sample: AttributedSample, rng: np.random.Generator) -> AttributedSample:
    """Replicate the image beyond a line near the face, as sampling does beyond a frame's edge."""
    axis, sign = int(rng.integers(2)), rng.choice([-1, 1])
    distance = rng.uniform(0.15, 1.6) * compute_radius(sample.shape)
    edge = int(sample.shape[:, axis].mean() + sign * distance)
    limit = np.minimum if sign > 0 else np.maximum
    image = sample.image.take(limit(np.arange(len(sample.image)), edge), axis=1 - axis)
    sample = hide_points(sample, sign * (sample.shape[:, axis] - edge) > 0)
    return sample._replace(image=image, label_weight=OCCLUDED_WEIGHT * sample.label_weight)

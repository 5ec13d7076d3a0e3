"""From a detector's boxes to validated fits, for both the tracker and single images."""

import math
from collections.abc import Callable, Iterable, Iterator

from realtime.aam.fitter import MIN_CONFIDENCE, Fit, get_confidence
from realtime.geometry.box import Box, compute_bounding_box
from realtime.geometry.box_index import BoxIndex
from realtime.geometry.rotation import MAX_UPRIGHT_ROLL_DEGREES

MAX_FALSE_POSITIVE_PROBABILITY = 0.001
"""For a new face: the product of the detector's and the fit's probabilities that it is none.

Validation panoramas and drawn animals give no face at 0.003, and the first at 0.01.
"""
ROLLED_PRIOR = 0.25
"""It scales that limit for a box that is not upright: faces usually are, and clutter is not."""
MIN_RETRY_SCORE = 0.9
"""Above this score, a failed fit is more likely due to a poor box than to a false positive."""
MIN_UNRIVALED_CONFIDENCE = 0.98
"""A fit below it competes with those from the retry boxes: it may have taken an ear for a nose."""
MAX_RETRY_BOX_SCORE = 0.7
"""With it, the fit from a retry box needs a confidence above 0.9967."""
EYE_HEIGHT_FRACTION = 0.3
"""From a box's center up to the line between the eyes and the brows, in box sizes."""
RETRY_TRANSFORMS = [(-0.3, 0.05, 0.8), (0.3, 0.05, 0.8), (0.0, -0.1, 1.35)]
"""The x offset and y offset in box sizes, and the scale, of each retry box. The box of a profile
tends to be too large, and to lie toward the ear."""


def transform_box(box: Box, right: float, down: float, scale: float) -> Box:
    """`right` and `down` are in box sizes, along the axes of `box`."""
    cosine, sine, _, _ = box.to_similarity()
    moved = box.translate(cosine * right - sine * down, sine * right + cosine * down)
    return moved._replace(size=scale * box.size)


def generate_retry_boxes(boxes: Iterable[Box]) -> Iterator[Box]:
    """Their score is capped, so the fit must be more confident to make up for the extra tries."""
    for box in boxes:
        capped = box._replace(score=min(box.score, MAX_RETRY_BOX_SCORE))
        yield from (transform_box(capped, *transform) for transform in RETRY_TRANSFORMS)


def add_retry_boxes(boxes: Iterable[Box]) -> Iterator[Box]:
    """Yield `boxes`, then displaced copies of those with a high score."""
    retried_boxes = []
    for box in boxes:
        yield box
        if box.score > MIN_RETRY_SCORE:
            retried_boxes.append(box)
    yield from generate_retry_boxes(retried_boxes)


def _invert_about_eyes(box: Box) -> Box:
    """Eyes, brows and a forehead resemble an inverted face. Return the box of the real one."""
    moved = transform_box(box, 0, -2 * EYE_HEIGHT_FRACTION, 1)
    return moved._replace(roll=math.remainder(box.roll + 180, 360))


def is_valid_detection(detected: Box, fitted: Box, confidence: float) -> bool:
    """Return whether the detector and the first fit agree, and are jointly confident."""
    prior = ROLLED_PRIOR if abs(detected.roll) > MAX_UPRIGHT_ROLL_DEGREES else 1
    return (
        confidence >= MIN_CONFIDENCE
        and (1 - detected.score) * (1 - confidence) < prior * MAX_FALSE_POSITIVE_PROBABILITY
        and detected.overlaps(fitted)
    )


def acquire_faces(
    boxes: Iterable[Box],
    fit_box: Callable[[Box], Fit],
    known_boxes: Iterable[Box] = (),
    max_failures: float = math.inf,
) -> Iterator[tuple[Box, Fit]]:
    """Fit `boxes` lazily and in order. Yield each new face's bounding box and fit.

    A face that overlaps `known_boxes` or an earlier face is not new, nor is its inverted forehead.
    """
    occupied, failure_count = BoxIndex(known_boxes), 0
    for box in add_retry_boxes(boxes):
        if failure_count > max_failures:
            return
        inverted_box = _invert_about_eyes(box) if abs(box.roll) > MAX_UPRIGHT_ROLL_DEGREES else None
        if occupied.find_overlaps(box) or (inverted_box and occupied.find_overlaps(inverted_box)):
            continue
        fit = fit_box(box)
        if inverted_box and fit.confidence >= MIN_CONFIDENCE:
            inverted_fit = fit_box(inverted_box)
            if inverted_fit.confidence >= fit.confidence:
                box, fit = inverted_box, inverted_fit
        fitted = compute_bounding_box(fit.shape)
        is_valid = is_valid_detection(box, fitted, fit.confidence)
        if is_valid and fit.confidence < MIN_UNRIVALED_CONFIDENCE:
            fit = max(fit, *map(fit_box, generate_retry_boxes([box])), key=get_confidence)
            fitted = compute_bounding_box(fit.shape)
        if is_valid and not occupied.find_overlaps(fitted):
            occupied.add(fitted)
            yield fitted, fit
        else:
            failure_count += 1

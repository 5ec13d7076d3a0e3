"""The accuracy of a model, detection included, on images with known landmarks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from realtime.errors import InputError
from realtime.estimators.pose_label import LABELS, NO_LABEL
from realtime.face_model import FaceModel
from realtime.geometry.box import compute_bounding_box
from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.shape_model import compute_mean_distance
from realtime.results import Face
from realtime.tracking.single_image import fit
from realtime.training.datasets.annotation import Annotation


class ErrorMeasure(NamedTuple):
    unit: str
    """The length that an error is a percentage of."""
    failure_percent: float
    """A fit with a larger error has failed."""


EYE_SPAN = ErrorMeasure("the eye span", 8.0)
FACE_SIZE = ErrorMeasure("the face's size", 5.0)
"""For a scheme whose eye corners are unknown. Its limit is about as strict."""


class FitOutcome(NamedTuple):
    annotation: Annotation
    ground_truth: np.ndarray
    face: Face | None
    """None if no face was found at the ground truth. The errors are then infinite."""
    error_pixels: float
    """The mean distance between the fitted and the true points."""
    error_percent: float
    """The same in the scheme's `ErrorMeasure`."""


def get_error_measure(scheme: LandmarkScheme) -> ErrorMeasure:
    return EYE_SPAN if len(scheme.eye_corners) else FACE_SIZE


def compute_percent_error(
    shape: np.ndarray, ground_truth: np.ndarray, scheme: LandmarkScheme
) -> float:
    corners = ground_truth[scheme.eye_corners]
    eye_span = compute_mean_distance(*corners) if len(corners) else 0
    length = eye_span or compute_bounding_box(ground_truth).size
    return 100 * compute_mean_distance(shape, ground_truth) / length


def match_faces(faces: Sequence[Face], ground_truth: np.ndarray) -> list[Face]:
    """Return the `faces` whose box overlaps that of `ground_truth`, by increasing point error."""
    box = compute_bounding_box(ground_truth)
    matches = [face for face in faces if compute_bounding_box(face.landmarks).overlaps(box)]
    return sorted(matches, key=lambda face: compute_mean_distance(face.landmarks, ground_truth))


def evaluate_annotation(model: FaceModel, annotation: Annotation) -> FitOutcome:
    landmarks = annotation.landmarks
    if len(landmarks.points) != model.scheme.point_count:
        raise InputError(
            f"the model has {model.scheme.point_count} points, "
            f"but {landmarks.location} has {len(landmarks.points)}"
        )
    image, ground_truth, _ = annotation.load_sample()
    face = next(iter(match_faces(fit(image, model), ground_truth)), None)
    if face is None:
        return FitOutcome(annotation, ground_truth, None, np.inf, np.inf)
    error_pixels = compute_mean_distance(face.landmarks, ground_truth)
    error_percent = compute_percent_error(face.landmarks, ground_truth, model.scheme)
    return FitOutcome(annotation, ground_truth, face, error_pixels, error_percent)


def summarize_outcomes(outcomes: Sequence[FitOutcome], model: FaceModel) -> list[str]:
    unit, failure_percent = get_error_measure(model.scheme)
    found = [outcome for outcome in outcomes if outcome.face]
    lines = [f"Faces found: {len(found)} of {len(outcomes)}"]
    if found:
        percents = [outcome.error_percent for outcome in found]
        distances = [outcome.error_pixels for outcome in found]
        lines.append(
            f"Error of those: mean {np.mean(percents):.2f}% of {unit} "
            f"({np.mean(distances):.1f} px), median {np.median(percents):.2f}% "
            f"({np.median(distances):.1f} px)"
        )
    failure_rate = np.mean([outcome.error_percent > failure_percent for outcome in outcomes])
    lines.append(f"Failure rate: {failure_rate:.1%} (over {failure_percent:g}%, or not found)")
    are_correct = [
        outcome.face is not None and outcome.face.label == LABELS[outcome.annotation.label]
        for outcome in outcomes
        if model.has_label and outcome.annotation.label != NO_LABEL
    ]
    if are_correct:
        lines.append(f"Labels correct: {sum(are_correct)} of {len(are_correct)}")
    return lines

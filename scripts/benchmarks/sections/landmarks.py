"""Landmark error on 300w/common and 300w/indoor, and confidence against error."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.stats import spearmanr

from benchmarks import ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.frames import Source
from benchmarks.ground_truth import Detections
from benchmarks.point_map import apply_point_map, fit_point_map
from benchmarks.tables import Table, format_mean, format_percentage
from realtime.results import Face
from realtime.training.evaluation.metrics import EYE_SPAN, match_faces

TEST_SETS = ("common", "indoor")
MEASURES = ("error", "found", "failed or not found", "reported twice")
MAX_ERROR_PERCENT = EYE_SPAN.failure_percent
CONFIDENCE_PERCENTILES = (0, 5, 25, 50, 75, 100)


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    point_map = fit_own_point_map(context)
    rows: list[tuple[str, ...]] = []
    confidences, errors = [], []
    for name in TEST_SETS:
        source, shapes = load_300w(context, name)
        ours, face_mesh = context.fit_images(source)
        mapped = map_detections(point_map, ours)
        columns = (ours, mapped, face_mesh, context.run_dlib(source))
        labels = [f"{name} ({len(shapes)}): {measure}" for measure in MEASURES]
        rows += zip(labels, *(format_scores(each, shapes) for each in columns), strict=True)
        mapped_errors = ground_truth.compute_errors(mapped, shapes)
        errors += mapped_errors[~np.isnan(mapped_errors)].tolist()
        confidences += [f.confidence for f in ground_truth.match_detections(mapped, shapes) if f]
    yield Table(
        "Landmarks",
        "The mean point distance in percent of the outer eye span, over the faces that each "
        f"library finds with its own detector. A fit fails above {MAX_ERROR_PERCENT:g}. The point "
        "map removes differences of convention: it is a ridge regression, fitted on 300w/train, "
        "from a library's centered points (the 478 of refined Face Mesh, or our 68) to the "
        "labels. It exists only in the benchmark. dlib's model was probably trained on "
        "300w/common.",
        ["300w", "ours", "ours, mapped", "Face Mesh, mapped", "dlib"],
        rows,
    )
    yield _build_confidence_table(np.array(confidences), np.array(errors))


def format_scores(detections: Detections | None, shapes: list[np.ndarray]) -> list[str]:
    """Return one cell for each of `MEASURES`."""
    if detections is None:
        return [""] * len(MEASURES)
    errors = ground_truth.compute_errors(detections, shapes)
    return [
        format_mean(errors),
        format_percentage(~np.isnan(errors)),
        format_percentage(~(errors <= MAX_ERROR_PERCENT)),
        str(sum(len(match_faces(*pair)) > 1 for pair in zip(detections, shapes, strict=True))),
    ]


def load_300w(
    context: BenchmarkContext, name: str, max_count: int | None = None
) -> tuple[Source, list[np.ndarray]]:
    """Return the images and the ground-truth shapes of the subset `name`."""
    paths = context.sample_evenly(
        ground_truth.list_images(context.data_directory / "300w" / name), max_count
    )
    return ground_truth.create_image_source(paths), ground_truth.read_300w_shapes(paths)


def map_detections(point_map: np.ndarray, detections: Detections) -> Detections:
    return [
        [Face(f.id, f.label, f.confidence, apply_point_map(point_map, f.landmarks)) for f in faces]
        for faces in detections
    ]


def fit_own_point_map(context: BenchmarkContext) -> np.ndarray:
    source, shapes = load_300w(context, "train")
    detections = context.run_ours(source, is_static=True)
    pairs = zip(ground_truth.match_detections(detections, shapes), shapes, strict=True)
    return fit_point_map((face.landmarks, shape) for face, shape in pairs if face)


def _build_confidence_table(confidences: np.ndarray, errors: np.ndarray) -> Table:
    order, rows = np.argsort(confidences), []
    for low, high in pairwise(CONFIDENCE_PERCENTILES):
        indices = order[low * len(order) // 100 : high * len(order) // 100]
        rows.append(
            [
                f"{low} to {high}",
                format_mean(confidences[indices], 3),
                format_mean(errors[indices]),
                format_percentage(errors[indices] > MAX_ERROR_PERCENT),
            ]
        )
    return Table(
        "Confidence",
        f"The {len(errors)} faces found in both sets, by percentile of `confidence`, with the "
        "error after the point map. Spearman's correlation of confidence and error is "
        f"{spearmanr(confidences, errors).statistic:.2f}.",
        ["percentile", "mean confidence", "mean error", "failed"],
        rows,
    )

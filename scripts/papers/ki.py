"""Ki et al.: the standard AAM against the two-stage one, from the same initial shapes."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from benchmarks.tables import Table, format_mean, format_percentage
from matplotlib.figure import Figure
from scipy.stats import bootstrap

from papers.studies import SMILING_VIEW, Studies, Study, get_view_number
from realtime.aam.workspace import create_workspace
from realtime.drawing.figures import save_figure
from realtime.geometry.box import Box, compute_bounding_box
from realtime.geometry.similarity import transform_shape
from realtime.kernels.sampling import as_kernel_image
from realtime.training.aam.initial_shapes import compute_mean_box_shape
from realtime.training.evaluation.metrics import EYE_SPAN, compute_percent_error
from realtime.training.evaluation.plots import draw_cumulative_errors

METHODS = ("standard", "two-stage", "fast recipe")
MAX_SUCCESS_ERROR_PIXELS = 3
DEFAULT_SHIFT = 0.05
SHIFTS = (0, 0.025, DEFAULT_SHIFT, 0.1, 0.15, 0.2)
"""In fractions of the face's size."""
DIRECTION_COUNT = 4

Method = Callable[[np.ndarray, Box], np.ndarray]


class Trials(NamedTuple):
    """One method's fits. The same index is the same image and initial shape for every method."""

    people: np.ndarray
    mean_errors: np.ndarray
    """In pixels, as are `max_errors`."""
    max_errors: np.ndarray
    percent_errors: np.ndarray
    milliseconds: np.ndarray


def _create_methods(study: Study) -> list[Method]:
    stages, cascade = study.two_stage_aam, study.cascade
    initial_shape = compute_mean_box_shape(np.array([sample.shape for sample in study.samples]))

    workspace = create_workspace()

    def wrap_search(search: Callable) -> Method:
        return lambda image, box: stages.whole.compute_shape(
            search(image, transform_shape(box.to_similarity(), initial_shape), workspace)
        )

    def fit_cascade(image: np.ndarray, box: Box) -> np.ndarray:
        shape = cascade.fit_box(image, box, workspace)
        for stage in cascade.fine:
            shape = stage.update_shape(image, shape, workspace)
        return shape

    return [wrap_search(stages.search_standard), wrap_search(stages.search_two_stage), fit_cascade]


def run_trials(studies: Sequence[Study], shift: float, direction_count: int) -> list[Trials]:
    """Run each method from the mean shape in the true box, displaced by `shift`."""
    rng = np.random.default_rng(0)
    rows: list[list[tuple]] = [[] for _ in METHODS]
    for study in studies:
        methods = _create_methods(study)
        for annotation in study.test_set:
            if annotation.person and get_view_number(annotation) == SMILING_VIEW:
                continue
            gray, ground_truth, _ = annotation.load_sample()
            image, box = as_kernel_image(gray), compute_bounding_box(ground_truth)
            angles_in_turns = rng.random() + np.arange(direction_count) / direction_count
            for offset in shift * box.size * np.exp(2j * np.pi * angles_in_turns):
                for method, results in zip(methods, rows, strict=True):
                    start_time = time.thread_time()
                    shape = method(image, box.translate(offset.real, offset.imag))
                    milliseconds = 1000 * (time.thread_time() - start_time)
                    distances = np.linalg.norm(shape - ground_truth, axis=1)
                    percent = compute_percent_error(shape, ground_truth, study.scheme)
                    person = annotation.person or annotation.image_path.name
                    results.append(
                        (person, distances.mean(), distances.max(), percent, milliseconds)
                    )
    return [Trials(*map(np.array, zip(*results, strict=True))) for results in rows]


def format_gain_by_person(people: np.ndarray, gains: np.ndarray) -> str:
    """Format the mean and its 95% interval. People are resampled, as their images correlate."""
    means = np.array([gains[people == person].mean() for person in np.unique(people)])
    low, high = bootstrap([means], np.mean, rng=np.random.default_rng(0)).confidence_interval
    return f"{means.mean():+.2f} ({low:+.2f} to {high:+.2f})"


def _format_time_cells(trials: Trials, standard: Trials) -> list[str]:
    median, standard_median = np.median(trials.milliseconds), np.median(standard.milliseconds)
    return [f"{median:.2f}", f"{median / standard_median:.2f}×"]


def _tabulate_as_published(study: Study) -> Table:
    results = run_trials([study], DEFAULT_SHIFT, 1)
    is_seen = np.isin(results[0].people, [annotation.person for annotation in study.training_set])
    whole, workspace, are_reachable = study.two_stage_aam.whole, create_workspace(), []
    for annotation in study.test_set:
        gray, ground_truth, _ = annotation.load_sample()
        parameters = whole.estimate_parameters(as_kernel_image(gray), ground_truth, workspace)
        closest = whole.compute_shape(parameters)
        are_reachable.append(
            np.linalg.norm(closest - ground_truth, axis=1).max() <= MAX_SUCCESS_ERROR_PIXELS
        )
    return Table(
        "Ki's table I, as written",
        f"Trained on {len(study.training_set)} images and tested on {len(study.test_set)}, "
        f"those among them. Success is every point within {MAX_SUCCESS_ERROR_PIXELS} px. "
        "Given the true points, the model itself comes that close on "
        f"{format_percentage(are_reachable)} of the images.",
        ["method", "success", "published", "px, seen", "px, unseen", "ms", "cost", "published"],
        [
            [
                name,
                format_percentage(trials.max_errors <= MAX_SUCCESS_ERROR_PIXELS),
                success,
                format_mean(trials.mean_errors[is_seen]),
                format_mean(trials.mean_errors[~is_seen]),
                *_format_time_cells(trials, results[0]),
                cost,
            ]
            for name, trials, success, cost in zip(
                METHODS, results, ("92.0%", "95.5%", ""), ("1×", "1.46×", ""), strict=True
            )
        ],
    )


def _tabulate_unseen_people(results: Sequence[Trials]) -> Table:
    standard, limits = results[0], (5, 7.5, 10, 15)
    return Table(
        "Unseen people of imm",
        f"Each person is tested by a model that was trained without them: {len(standard.people)} "
        "fits a method. Errors are in pixels, and the gain is in the standard AAM's mean error.",
        ["method", "mean", "median", *(f"≤ {px:g}" for px in limits), "gain (95%)", "ms", "cost"],
        [
            [
                name,
                format_mean(trials.mean_errors),
                f"{np.median(trials.mean_errors):.2f}",
                *(format_percentage(trials.mean_errors <= limit) for limit in limits),
                ""
                if trials is standard
                else format_gain_by_person(
                    trials.people, standard.mean_errors - trials.mean_errors
                ),
                *_format_time_cells(trials, standard),
            ]
            for name, trials in zip(METHODS, results, strict=True)
        ],
    )


def _tabulate_by_shift(title: str, results: dict[float, list[Trials]]) -> Table:
    def score_successes(trials: Trials) -> np.ndarray:
        return 100.0 * (trials.percent_errors <= EYE_SPAN.failure_percent)

    return Table(
        title,
        f"The fits within {EYE_SPAN.failure_percent:g}% of the eye span and, in brackets, "
        "the mean error. The gain is in percentage points.",
        ["displacement", *METHODS, "gain of two stages (95%)", "their cost"],
        [
            [
                f"{shift:.1%}",
                *(
                    f"{format_percentage(score_successes(trials))} "
                    f"({format_mean(trials.percent_errors, 1)})"
                    for trials in by_method
                ),
                format_gain_by_person(
                    by_method[0].people,
                    score_successes(by_method[1]) - score_successes(by_method[0]),
                ),
                _format_time_cells(by_method[1], by_method[0])[1],
            ]
            for shift, by_method in results.items()
        ],
    )


def _plot_success(results: Sequence[Trials], path: Path) -> None:
    figure = Figure((6, 3.8), layout="constrained")
    axes = figure.subplots()
    errors = {
        name: trials.mean_errors.tolist() for name, trials in zip(METHODS, results, strict=True)
    }
    draw_cumulative_errors(axes, errors, 15)
    axes.set(xlabel="mean point error, px", title="Unseen people of imm")
    axes.legend(loc="lower right")
    save_figure(figure, path, overwrite=True)


def run_experiments(studies: Studies, figure_directory: Path) -> Iterator[Table]:
    yield _tabulate_as_published(studies.as_published)
    imm_results = {shift: run_trials(studies.folds, shift, DIRECTION_COUNT) for shift in SHIFTS}
    yield _tabulate_unseen_people(imm_results[DEFAULT_SHIFT])
    _plot_success(imm_results[DEFAULT_SHIFT], figure_directory / "success.png")
    yield _tabulate_by_shift("By the initial displacement, on imm", imm_results)
    cluttered = {shift: run_trials([studies.cluttered], shift, 2) for shift in SHIFTS}
    yield _tabulate_by_shift("By the initial displacement, on 300w/common", cluttered)

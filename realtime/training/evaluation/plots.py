"""Plots of a model's errors."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from realtime.geometry.box import compute_bounding_box
from realtime.training.datasets.sample import crop_sample
from realtime.training.evaluation.metrics import ErrorMeasure, FitOutcome

SHEET_ROW_COUNT, SHEET_COLUMN_COUNT = 3, 4
GROUND_TRUTH_COLOR, FITTED_COLOR = "#30e070", "#ff4050"


def draw_cumulative_errors(
    axes: Axes, errors: Mapping[str, Sequence[float]], max_error: float
) -> None:
    """Draw, for each name, the percentage of its errors below each limit up to `max_error`."""
    limits = np.linspace(0, max_error, 400)
    for name, values in errors.items():
        fractions = np.searchsorted(np.sort(values), limits, side="right") / len(values)
        axes.plot(limits, 100 * fractions, label=name)
    axes.set(xlim=(0, max_error), ylim=(0, 100.5), ylabel="faces within it, %")
    axes.grid(alpha=0.3)


def plot_cumulative_errors(outcomes: Sequence[FitOutcome], measure: ErrorMeasure) -> Figure:
    figure = Figure((6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    errors = [outcome.error_percent for outcome in outcomes]
    draw_cumulative_errors(axes, {"fits": errors}, 2 * measure.failure_percent)
    axes.axvline(measure.failure_percent, color="gray", linestyle="--", label="failure limit")
    axes.set(xlabel=f"mean point error, % of {measure.unit}", title=f"{len(outcomes)} faces")
    axes.legend(loc="lower right")
    return figure


def plot_worst_fits(outcomes: Sequence[FitOutcome]) -> Figure:
    """Faces that were not found come first, but leave half of the sheet to those that were."""
    capacity = SHEET_ROW_COUNT * SHEET_COLUMN_COUNT
    found = [outcome for outcome in outcomes if outcome.face]
    found.sort(key=lambda outcome: -outcome.error_percent)
    undetected = [outcome for outcome in outcomes if not outcome.face]
    undetected = undetected[: max(capacity // 2, capacity - len(found))]
    figure = Figure((2.6 * SHEET_COLUMN_COUNT, 2.9 * SHEET_ROW_COUNT), layout="constrained")
    figure.suptitle("The worst fits. Green: the ground truth. Red: the fitted points.")
    for index, outcome in enumerate([*undetected, *found][:capacity], start=1):
        axes = figure.add_subplot(SHEET_ROW_COUNT, SHEET_COLUMN_COUNT, index)
        axes.set_axis_off()
        _draw_fit(axes, outcome)
    return figure


def _draw_fit(axes: Axes, outcome: FitOutcome) -> None:
    sample = outcome.annotation.load_sample()
    image, ground_truth, _ = crop_sample(sample, extent=2.4, max_radius=100)
    axes.imshow(image, cmap="gray", vmin=0, vmax=255)
    axes.autoscale(False)
    axes.scatter(ground_truth[:, 0], ground_truth[:, 1], s=5, color=GROUND_TRUTH_COLOR)
    if outcome.face:
        scale = compute_bounding_box(ground_truth).size / compute_bounding_box(sample.shape).size
        fitted = ground_truth + (outcome.face.landmarks - sample.shape) * scale
        axes.scatter(fitted[:, 0], fitted[:, 1], s=5, color=FITTED_COLOR)
    name = outcome.annotation.image_path.name[-30:].encode(errors="replace").decode()
    error_text = f"{outcome.error_percent:.1f}%" if outcome.face else "not found"
    axes.set_title(f"{name}\n{error_text}", fontsize=9, parse_math=False)

"""The evaluation plots show the errors that they are given."""

import numpy as np
import pytest

from realtime.io.images import write_image
from realtime.results import Face
from realtime.training.datasets.annotation import Annotation, Landmarks
from realtime.training.evaluation.metrics import EYE_SPAN, FitOutcome
from realtime.training.evaluation.plots import plot_cumulative_errors, plot_worst_fits

SHAPE = np.array([[40, 40], [60, 40], [50, 60]], np.float32)


@pytest.fixture
def outcomes(tmp_path):
    path = tmp_path / "a.png"
    write_image(path, np.zeros((100, 100), np.uint8), overwrite=False)
    annotation = Annotation(path, Landmarks(path, "", SHAPE))
    found = [
        FitOutcome(
            annotation, SHAPE, Face(0, None, 1.0, SHAPE + np.array([error, 0])), error, error
        )
        for error in (2, 10, 6)
    ]
    return [*found, FitOutcome(annotation, SHAPE, None, np.inf, np.inf)]


def test_cumulative_curve_counts_an_undetected_face_as_never_within_the_limit(outcomes):
    curve, failure_limit = plot_cumulative_errors(outcomes, EYE_SPAN).axes[0].lines
    assert np.interp([1, 4, 8, 16], *curve.get_data()).tolist() == [0, 25, 50, 75]
    assert failure_limit.get_xdata()[0] == 8


def test_sheet_orders_fits_from_the_worst_and_draws_their_residuals(outcomes):
    panels = plot_worst_fits(outcomes).axes
    titles = [axes.get_title().removeprefix("a.png\n") for axes in panels]
    assert titles == ["not found", "10.0%", "6.0%", "2.0%"]
    ground_truth, fitted = (points.get_offsets() for points in panels[1].collections)
    np.testing.assert_allclose(fitted - ground_truth, [[10, 0]] * 3, atol=1e-4)

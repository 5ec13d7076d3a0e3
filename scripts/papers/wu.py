"""Wu et al.: left, front or right from the jaw of fitted shapes, by kNN and by AdaBoost."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from benchmarks.tables import Table, format_mean, format_percentage
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier

from papers.studies import NEUTRAL_VIEW, SIDE_LIGHT_VIEW, Studies, Study, get_view_number
from realtime.drawing.figures import save_figure
from realtime.estimators.pose_label import FEATURE_COUNT, LABELS, NEIGHBOR_COUNT, NO_LABEL
from realtime.face_model import FaceModel
from realtime.serialization.loader import load_model
from realtime.training.datasets.annotation import Annotation
from realtime.training.estimators.pose_label import compute_wu_features
from realtime.training.evaluation.metrics import EYE_SPAN, FitOutcome, evaluate_annotation

NEIGHBOR_COUNTS = (1, 3, 5, 7, 9)
FEATURE_COUNTS = (2, 8, 12, 24)
STUMP_COUNTS = (5, 10, 20, 30, 50, 100)
PUBLISHED_STUMP_COUNT = 30
# Model-labelled: the indices, in sorted order, of the images of 300w/common that show them.
GLASSES_INDICES = """4 37 38 52 56 58 68 69 70 73 79 91 107 118 132 134 147 170 176 180 197 206 212
236 252 256 267 313 326 335 364 383 398 399 410 421 430 432 440 457 481 484 491 493 503 505 508 521
535 536 544"""
HAT_INDICES = """5 20 27 29 36 61 65 67 69 78 80 98 103 110 151 197 211 213 244 249 284 294 322 324
328 372 383 396 399 456 484 490 493 521"""


class FittedFaces(NamedTuple):
    """Labelled images, as `aam fit` fits them."""

    features: np.ndarray
    labels: np.ndarray
    errors: np.ndarray
    """Infinite where no face was found."""
    views: np.ndarray

    @property
    def is_good_fit(self) -> np.ndarray:
        return self.errors <= EYE_SPAN.failure_percent


class Predictions(NamedTuple):
    fitted: FittedFaces
    predicted_labels: np.ndarray

    def compute_accuracy(self, selection: np.ndarray | slice = slice(None)) -> float:
        return 100 * float((self.predicted_labels == self.fitted.labels)[selection].mean())

    def format_cells(self) -> list[str]:
        """Return recall and precision for each label, and the total, on the good fits."""
        is_good = self.fitted.is_good_fit
        precisions, recalls, _, _ = precision_recall_fscore_support(
            self.fitted.labels[is_good], self.predicted_labels[is_good], zero_division=0
        )
        pairs = (f"{100 * r:.1f} / {100 * p:.1f}" for r, p in zip(recalls, precisions, strict=True))
        return [*pairs, f"{self.compute_accuracy(is_good):.1f}"]


Fold = tuple[FittedFaces, FittedFaces]
"""The training people, and the test people."""


def _fit_annotations(study: Study, annotations: Sequence[Annotation]) -> FittedFaces:
    labelled = [annotation for annotation in annotations if annotation.label != NO_LABEL]
    outcomes = [evaluate_annotation(study.classic_model, annotation) for annotation in labelled]
    mean_shape = study.classic_model.fitter.shape_model.mean
    shapes = [outcome.face.landmarks if outcome.face else mean_shape for outcome in outcomes]
    return FittedFaces(
        compute_wu_features(shapes, study.scheme, mean_shape),
        np.array([annotation.label for annotation in labelled]),
        np.array([outcome.error_percent for outcome in outcomes]),
        np.array([get_view_number(annotation) for annotation in labelled]),
    )


def classify_folds(
    folds: Sequence[Fold], classifier: Any, feature_count: int, on_test_set: bool = True
) -> Predictions:
    """Train on the good fits' first `feature_count` features. An undetected face gets no label."""
    evaluated, predicted_labels = [fold[on_test_set] for fold in folds], []
    for (training, _), fitted in zip(folds, evaluated, strict=True):
        is_good = training.is_good_fit
        fitted_classifier = clone(classifier).fit(
            training.features[is_good, :feature_count], training.labels[is_good]
        )
        predicted = fitted_classifier.predict(fitted.features[:, :feature_count])
        predicted_labels.append(np.where(np.isfinite(fitted.errors), predicted, NO_LABEL))
    return Predictions(
        FittedFaces(*map(np.concatenate, zip(*evaluated, strict=True))),
        np.concatenate(predicted_labels),
    )


def _plot_accuracies(
    panels: dict[str, tuple[str, dict[tuple[int, int], Predictions]]], path: Path
) -> None:
    figure = Figure((10, 3.4), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True)
    for axes, (title, (name, predictions)) in zip(all_axes, panels.items(), strict=True):
        for feature_count in FEATURE_COUNTS:
            line = {
                x: v.compute_accuracy(v.fitted.is_good_fit)
                for (x, f), v in predictions.items()
                if f == feature_count
            }
            axes.plot(list(line), list(line.values()), marker="o", label=f"F = {feature_count}")
        axes.set(title=title, xlabel=name)
        axes.grid(alpha=0.3)
    all_axes[0].set(ylabel="labels correct, %")
    all_axes[0].legend()
    save_figure(figure, path, overwrite=True)


def _matches_ground_truth_label(model: FaceModel, outcome: FitOutcome) -> bool:
    """Return whether the label equals the one that the same kNN gives the ground truth."""
    assert model.exemplars is not None
    classifier = KNeighborsClassifier(NEIGHBOR_COUNT)
    classifier.fit(model.exemplars.features.T, model.exemplars.labels)
    features = compute_wu_features(
        [outcome.ground_truth], model.scheme, model.fitter.shape_model.mean
    )[:, :FEATURE_COUNT]
    return (
        outcome.face is not None and outcome.face.label == LABELS[classifier.predict(features)[0]]
    )


def _tabulate_conditions(published_knn: Predictions, annotations: Sequence[Annotation]) -> Table:
    def format_row(name: str, errors: np.ndarray, is_correct: np.ndarray) -> list[str]:
        is_found = np.isfinite(errors)
        good_percentage = format_percentage(errors <= EYE_SPAN.failure_percent)
        return [
            name,
            str(len(errors)),
            format_percentage(is_found),
            format_mean(errors[is_found]),
            good_percentage,
            format_percentage(is_correct),
        ]

    rows, is_correct = [], published_knn.predicted_labels == published_knn.fitted.labels
    for name, view in (("imm, even light", NEUTRAL_VIEW), ("imm, side light", SIDE_LIGHT_VIEW)):
        selection = published_knn.fitted.views == view
        rows.append(format_row(name, published_knn.fitted.errors[selection], is_correct[selection]))
    model = load_model("classic")
    outcomes = [evaluate_annotation(model, annotation) for annotation in annotations]
    errors = np.array([outcome.error_percent for outcome in outcomes])
    is_correct = np.array([_matches_ground_truth_label(model, outcome) for outcome in outcomes])
    glasses, hats = (np.array(indices.split(), int) for indices in (GLASSES_INDICES, HAT_INDICES))
    neither = np.setdiff1d(np.arange(len(annotations)), [*glasses, *hats])
    for name, selection in (("neither", neither), ("glasses", glasses), ("hats", hats)):
        rows.append(format_row(f"300-W, {name}", errors[selection], is_correct[selection]))
    return Table(
        "Side light, glasses and hats",
        "Frontal views of imm; then 300w/common with the bundled classic model, where a label "
        "counts as correct if the true points get the same one.",
        ["images", "count", "found", "error", "fitted well", "label correct"],
        rows,
    )


def run_experiments(studies: Studies, figure_directory: Path) -> Iterator[Table]:
    folds = [
        (_fit_annotations(study, study.training_set), _fit_annotations(study, study.test_set))
        for study in studies.folds
    ]
    training_results, test_results = (
        {
            (k, f): classify_folds(folds, KNeighborsClassifier(k), f, on_test_set)
            for f, k in product(FEATURE_COUNTS, NEIGHBOR_COUNTS)
        }
        for on_test_set in (False, True)
    )
    adaboost_results = {
        (w, f): classify_folds(folds, AdaBoostClassifier(n_estimators=w, random_state=0), f)
        for f, w in product(FEATURE_COUNTS, STUMP_COUNTS)
    }
    published_knn, columns = test_results[NEIGHBOR_COUNT, FEATURE_COUNT], [*LABELS, "total"]
    is_good = published_knn.fitted.is_good_fit
    yield Table(
        "kNN on the training people (Wu's table 3)",
        f"Recall / precision in percent, on the good fits, with F = {FEATURE_COUNTS[-1]}.",
        ["k", *columns],
        [
            [str(k), *training_results[k, FEATURE_COUNTS[-1]].format_cells()]
            for k in NEIGHBOR_COUNTS
        ],
    )
    yield Table(
        "kNN on unseen people (Wu's table 4)",
        f"Recall / precision on the {is_good.sum()} of {len(is_good)} images that fitted within "
        f"{EYE_SPAN.failure_percent:g}% of the eye span; then the total over all of them.",
        ["F", "k", *columns, "all images"],
        [
            [str(f), str(k), *v.format_cells(), f"{v.compute_accuracy():.1f}"]
            for (k, f), v in test_results.items()
        ],
    )
    classifiers = {"kNN, k = 5": published_knn} | {
        f"AdaBoost, W = {w}": adaboost_results[w, FEATURE_COUNT] for w in STUMP_COUNTS
    }
    published = {"kNN, k = 5": "90.3", f"AdaBoost, W = {PUBLISHED_STUMP_COUNT}": "83.9"}
    yield Table(
        "kNN against AdaBoost (Wu's table 5)",
        f"Unseen people, with F = {FEATURE_COUNT}. The weak classifiers are stumps.",
        ["classifier", *columns, "all images", "published"],
        [
            [
                name,
                *predictions.format_cells(),
                f"{predictions.compute_accuracy():.1f}",
                published.get(name, ""),
            ]
            for name, predictions in classifiers.items()
        ],
    )
    panels = {
        "kNN, training people": ("k", training_results),
        "kNN, unseen people": ("k", test_results),
        "AdaBoost, unseen people": ("weak classifiers", adaboost_results),
    }
    _plot_accuracies(panels, figure_directory / "classifiers.png")
    yield _tabulate_conditions(published_knn, studies.cluttered.test_set)

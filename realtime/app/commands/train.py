"""`aam train` and `aam evaluate` on a user's data set, with progress on the terminal."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from realtime.app.console import enable_compile_notice, print_message
from realtime.app.progress import ProgressBars
from realtime.drawing.text_format import format_count
from realtime.errors import InputError
from realtime.face_model import FaceModel
from realtime.io.files import check_outputs, make_directory
from realtime.serialization.loader import load_model, save_model
from realtime.training.datasets.annotation import Annotation
from realtime.training.datasets.directory import read_dataset, split_hold_out
from realtime.training.datasets.schemes import resolve_scheme
from realtime.training.evaluation.metrics import (
    FitOutcome,
    evaluate_annotation,
    get_error_measure,
    summarize_outcomes,
)
from realtime.training.recipes.custom import (
    TrainingSettings,
    check_sample_count,
    compact_sample,
    train_model,
)

T = TypeVar("T")
_print_note = partial(print_message, to_stderr=True)


def _map_with_progress(
    title: str, function: Callable[[Annotation], T], annotations: Sequence[Annotation]
) -> list[T]:
    _print_note(f"{title} {format_count(len(annotations), 'image')}")
    results = []
    with ProgressBars(enabled=True) as bars, bars.add_bar(title, len(annotations)) as set_progress:
        for annotation in annotations:
            results.append(function(annotation))
            set_progress(len(results))
    return results


def _evaluate_and_print(model: FaceModel, annotations: Sequence[Annotation]) -> list[FitOutcome]:
    outcomes = _map_with_progress(
        "Fitting", lambda annotation: evaluate_annotation(model, annotation), annotations
    )
    print_message("\n".join(summarize_outcomes(outcomes, model)))
    return outcomes


def _list_input_paths(annotations: Sequence[Annotation]) -> list[Path]:
    return [
        path
        for annotation in annotations
        for path in (annotation.image_path, annotation.landmarks.path)
    ]


def train_on_dataset(
    dataset_path: Path,
    output_path: Path,
    overwrite: bool,
    settings: TrainingSettings,
    test_fraction: float,
    inner: str | None,
    jaw: str | None,
    initial_model_name: str | None = None,
) -> None:
    initial_model = load_model(initial_model_name) if initial_model_name else None
    if initial_model and not initial_model.has_attributes:
        raise InputError(
            f"--init takes fast, or a model fine-tuned from it, got {initial_model_name}"
        )
    annotations = read_dataset(
        dataset_path, initial_model.scheme.point_count if initial_model else None
    )
    check_sample_count(len(annotations), dataset_path)
    scheme = resolve_scheme(len(annotations[0].landmarks.points), inner, jaw)
    if initial_model and scheme.point_count != initial_model.scheme.point_count:
        raise InputError(
            f"--init needs {initial_model.scheme.point_count} points a face, "
            f"but {dataset_path} has {scheme.point_count}"
        )
    check_outputs(
        [output_path],
        [
            *_list_input_paths(annotations),
            dataset_path / "labels.csv",
            *map(Path, filter(None, [initial_model_name])),
        ],
        overwrite,
    )
    training_set, test_set = split_hold_out(
        annotations, test_fraction, np.random.default_rng(settings.seed)
    )
    check_sample_count(len(training_set), f"{dataset_path}, without the --hold-out images,")
    if not len(scheme.jaw) and inner is None:
        _print_note(
            f"No scheme of {scheme.point_count} points is known: --inner and --jaw name its parts."
        )

    # The held-out images are read too, so that a damaged one is reported before training.
    samples = _map_with_progress(
        "Reading",
        lambda annotation: compact_sample(annotation.load_sample()),
        training_set + test_set,
    )
    enable_compile_notice()
    samples = samples[: len(training_set)]
    if initial_model:
        from realtime.training.recipes.fine_tuning import fine_tune_model  # It imports PyTorch.

        model = fine_tune_model(initial_model, samples, settings.batch_count, settings.seed)
    else:
        labels = [annotation.label for annotation in training_set]
        model = train_model(samples, labels, scheme, settings)
    save_model(output_path, model, overwrite)
    print_message(
        f"Wrote {output_path}: {scheme.point_count} points, "
        f"trained on {format_count(len(training_set), 'image')}."
    )
    if test_set:
        are_unseen = (
            all(annotation.person for annotation in test_set)
            and test_set[0].person != training_set[0].person
        )
        subjects = "of people it has not seen" if are_unseen else "perhaps of the same people"
        print_message(f"Held out: {format_count(len(test_set), 'image')}, {subjects}.")
        _evaluate_and_print(model, test_set)


def evaluate_on_dataset(
    dataset_path: Path, model_name: str | None, output_directory: Path | None, overwrite: bool
) -> None:
    model = load_model(model_name)
    annotations = read_dataset(dataset_path, model.scheme.point_count)
    paths = (
        [output_directory / name for name in ("errors.png", "worst.png")]
        if output_directory
        else []
    )
    if output_directory:
        make_directory(output_directory)
        check_outputs(
            paths,
            [*_list_input_paths(annotations), *map(Path, filter(None, [model_name]))],
            overwrite,
        )
    enable_compile_notice()
    outcomes = _evaluate_and_print(model, annotations)
    if not paths:
        _print_note("--out DIR also draws the cumulative error and the worst fits.")
        return
    # Matplotlib is slow to import.
    from realtime.drawing.figures import save_figure
    from realtime.training.evaluation.plots import plot_cumulative_errors, plot_worst_fits

    save_figure(
        plot_cumulative_errors(outcomes, get_error_measure(model.scheme)), paths[0], overwrite
    )
    save_figure(plot_worst_fits(outcomes), paths[1], overwrite)
    print_message(f"Wrote {paths[0]} and {paths[1]}.")

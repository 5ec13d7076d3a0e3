"""`aam evaluate`."""

from pathlib import Path
from typing import Annotated

from realtime.cli.options import DatasetDirectory, ModelName, Overwrite, declare_output_option


def run_evaluate(
    dataset_path: DatasetDirectory,
    model: ModelName = None,
    output_directory: Annotated[
        Path | None,
        declare_output_option(
            "--out", metavar="DIR", help="Draw the cumulative error and the worst fits there."
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure a model on images with known landmarks."""
    from realtime.app.commands.train import evaluate_on_dataset

    evaluate_on_dataset(dataset_path, model, output_directory, overwrite)

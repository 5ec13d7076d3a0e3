"""`aam train`."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from realtime.cli.options import DatasetDirectory, Overwrite
from realtime.errors import InputError


class Recipe(StrEnum):
    CLASSIC = "classic"
    FAST = "fast"


def run_train(
    dataset_path: DatasetDirectory,
    output_path: Annotated[
        Path, Option("--out", metavar="MODEL.npz", help="Write the model there.")
    ],
    recipe: Annotated[
        Recipe, Option("--recipe", help="The papers' AAM, or that of the bundled model.")
    ] = Recipe.CLASSIC,
    initial_model: Annotated[
        str | None,
        Option(
            "--init",
            metavar="MODEL",
            help="Fine-tune the landmarks of this model, such as fast. Needs the train extra.",
        ),
    ] = None,
    inner: Annotated[
        str | None,
        Option(
            "--inner", metavar="POINTS", help="The inner face, such as 13-57. Points count from 0."
        ),
    ] = None,
    jaw: Annotated[
        str | None,
        Option("--jaw", metavar="POINTS", help="The jaw, from ear to ear, such as 0-12."),
    ] = None,
    single_stage: Annotated[
        bool, Option("--single-stage", help="Classic only: the standard AAM, with no inner face.")
    ] = False,
    batches: Annotated[
        int,
        Option(
            "--batches",
            metavar="N",
            min=0,
            max=1_000_000,
            help="Train networks, on N batches each, not ridge regressions. Needs the train extra.",
        ),
    ] = 0,
    hold_out: Annotated[
        float,
        Option("--hold-out", metavar="FRACTION", help="The fraction of the images to test on."),
    ] = 0.1,
    seed: Annotated[int, Option("--seed", metavar="N", min=0, help="The random seed.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on your own images and landmarks."""
    if not 0 <= hold_out < 1:
        raise InputError(f"--hold-out must be at least 0 and below 1, got {hold_out:g}")
    if single_stage and recipe != Recipe.CLASSIC:
        raise InputError("--single-stage requires --recipe classic")
    if 0 < batches < 100:
        raise InputError(f"--batches must be 0 or at least 100 (3000 is typical), got {batches}")
    if initial_model and (inner or jaw or single_stage):
        raise InputError(
            "--init keeps the model's structure: omit --inner, --jaw and --single-stage"
        )
    if (batches or initial_model) and not find_spec("torch"):
        option = "--init" if initial_model else "--batches"
        raise InputError(f"{option} needs PyTorch: install realtime-aam with its train extra")
    from realtime.app.commands.train import train_on_dataset
    from realtime.training.recipes.custom import TrainingSettings

    settings = TrainingSettings(recipe, seed, single_stage, batches)
    train_on_dataset(
        dataset_path, output_path, overwrite, settings, hold_out, inner, jaw, initial_model
    )

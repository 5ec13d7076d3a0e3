"""`aam modes`: write the figures of a model's mesh and modes."""

from pathlib import Path

from realtime.app.console import print_message
from realtime.drawing.figures import save_figure
from realtime.drawing.model_modes import plot_model_modes
from realtime.io.files import check_outputs, make_directory
from realtime.serialization.loader import load_model


def write_modes(model_name: str | None, output_directory: Path, overwrite: bool) -> None:
    figures = plot_model_modes(load_model(model_name))
    paths = [output_directory / f"{name}.png" for name in figures]
    make_directory(output_directory)
    check_outputs(paths, [Path(model_name)] if model_name else [], overwrite)
    for figure, path in zip(figures.values(), paths, strict=True):
        save_figure(figure, path, overwrite)
    print_message(f"Wrote {', '.join(path.name for path in paths)} in {output_directory}.")
    if "texture" not in figures:
        print_message(
            "This model has no texture or combined modes; `--model classic` has.", to_stderr=True
        )

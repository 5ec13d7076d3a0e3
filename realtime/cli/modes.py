"""`aam modes`."""

from pathlib import Path
from typing import Annotated

from realtime.cli.options import ModelName, Overwrite, declare_output_option


def run_modes(
    output_directory: Annotated[
        Path, declare_output_option("--out", metavar="DIR", help="Write the images there.")
    ],
    model: ModelName = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a model's mesh, and its first shape, texture and combined modes."""
    from realtime.app.commands.modes import write_modes

    write_modes(model, output_directory, overwrite)

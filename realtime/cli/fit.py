"""`aam fit`."""

from pathlib import Path
from typing import Annotated

import typer

from realtime.cli.options import FitOptions, declare_output_option, with_shared_options


@with_shared_options
def run_fit(
    options: FitOptions,
    images: Annotated[
        list[str],
        typer.Argument(
            metavar="IMAGE", help="Image files, directories or patterns; - is standard input."
        ),
    ],
    output_directory: Annotated[
        Path | None,
        declare_output_option("--out", metavar="DIR", help="Write annotated copies there."),
    ] = None,
) -> None:
    """Find and fit every face in images."""
    from realtime.app.commands.fit import fit_images

    status = fit_images(
        images,
        options.get_fit_keywords(),
        options.jsonl,
        output_directory,
        options.get_model_paths(),
        options.overwrite,
    )
    raise typer.Exit(status)

"""`aam score`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from realtime.errors import InputError


def run_score(
    alarms_path: Annotated[
        Path, Argument(metavar="ALARMS.csv", help="The table of `aam drive --alarms`.")
    ],
    annotations_path: Annotated[
        Path,
        Argument(metavar="ANNOTATIONS.csv", help="Your table of source, state, start and end."),
    ],
    summary_path: Annotated[
        Path | None,
        Option(
            "--summary",
            metavar="FILE.csv",
            help="Read the duration of each source from the table of `aam drive --summary`.",
        ),
    ] = None,
    tolerance_seconds: Annotated[
        float,
        Option(
            "--tolerance",
            metavar="SECONDS",
            help="The maximum distance between an alarm and the annotation that it matches.",
        ),
    ] = 1.0,
) -> None:
    """Compare the driver monitor's alarms with your own annotations."""
    if not 0 <= tolerance_seconds < math.inf:
        raise InputError(f"--tolerance must be 0 or more seconds, got {tolerance_seconds}")
    from realtime.app.commands.score import score_tables

    score_tables(alarms_path, annotations_path, summary_path, tolerance_seconds)

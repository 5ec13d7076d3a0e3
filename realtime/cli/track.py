"""`aam track`."""

from pathlib import Path
from typing import Annotated

from realtime.app.hook import Command
from realtime.cli.options import TrackOptions, declare_output_option, with_shared_options
from realtime.cli.run import run_command


@with_shared_options
def run_track(
    options: TrackOptions,
    gestures: Annotated[
        Path | None,
        declare_output_option(
            "--gestures",
            metavar="FILE.csv",
            help="Write one table of blinks, smiles, yawns, nods and head shakes.",
        ),
    ] = None,
) -> None:
    """Track faces in a camera, a network stream or video files."""
    command = Command()
    if gestures or options.summary:
        from realtime.app.commands import track
        from realtime.outputs.table import Table

        tables = {
            "gestures": Table(gestures, track.GESTURE_TABLE_COLUMNS),
            "summary": Table(options.summary, track.SUMMARY_TABLE_COLUMNS),
        }
        command = Command(track.TrackHook, tables=tables)
    run_command(options, command)

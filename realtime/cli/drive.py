"""`aam drive`."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from realtime.app.drive_config import load_thresholds, read_config
from realtime.app.hook import Command
from realtime.attention.thresholds import parse_region
from realtime.cli.options import TrackOptions, with_shared_options
from realtime.cli.run import run_command
from realtime.errors import InputError

DEFAULT_MAX_FACES = 3
"""With one face, the tracker could stay on a passenger after losing the driver."""
_PANEL = "Driver"


@dataclasses.dataclass(frozen=True, kw_only=True)
class DriveOptions(TrackOptions):
    max_faces: Annotated[
        int,
        Option(
            "--faces",
            metavar="N",
            min=1,
            help="The maximum number of faces to track, passengers included.",
            rich_help_panel=_PANEL,
        ),
    ] = DEFAULT_MAX_FACES
    events: Annotated[
        Path | None,
        Option(
            "--events",
            metavar="FILE",
            help="Write each change of state as JSON Lines; - is standard output.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    report: Annotated[
        Path | None,
        Option(
            "--report",
            metavar="FILE.png",
            help="Draw a timeline, with totals.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    alarms: Annotated[
        Path | None,
        Option(
            "--alarms",
            metavar="FILE.csv",
            help="Write one row for each alarm, in one table for all sources.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    clips_directory: Annotated[
        Path | None,
        Option(
            "--clips",
            metavar="DIR",
            help="Write a short annotated MP4 around each alarm.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    config: Annotated[
        Path | None,
        Option(
            "--config",
            metavar="FILE.toml",
            help="Change the thresholds. NAME.toml beside a recording overrides them for it.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    driver_region: Annotated[
        str | None,
        Option(
            "--driver-region",
            metavar="L,T,R,B",
            help="The left, top, right and bottom of the driver's region, as fractions of the "
            "frame: 0,0,0.5,1 is the left half.",
            rich_help_panel=_PANEL,
        ),
    ] = None


@with_shared_options
def run_drive(options: DriveOptions) -> None:
    """Watch a driver for distraction and sleep. An uncertified prototype."""
    config_values = read_config(options.config, {}) if options.config else {}
    option_values = {}
    if options.driver_region is not None:
        option_values["driver_region"] = parse_region(options.driver_region, "--driver-region")
    if options.report and not options.report.name.lower().endswith(".png"):
        raise InputError(f"--report writes PNG, so {options.report} must end in .png")
    from realtime.app.commands.drive import ALARM_COLUMNS, DRIVE_SUMMARY_COLUMNS, DriveHook
    from realtime.outputs.table import Table

    events = options.events or (Path("events.jsonl") if options.output_directory else None)
    clips_directory = options.clips_directory and options.clips_directory.absolute()
    command = Command(
        partial(DriveHook, clips_directory=clips_directory),
        output_paths={"events": events, "report": options.report},
        tables={
            "alarms": Table(options.alarms, ALARM_COLUMNS),
            "summary": Table(options.summary, DRIVE_SUMMARY_COLUMNS),
        },
        input_paths=[options.config] if options.config else [],
        output_directories=[clips_directory] if clips_directory else [],
        needs_images=clips_directory is not None,
        load_settings=partial(
            load_thresholds, config_values=config_values, option_values=option_values
        ),
    )
    run_command(options, command)

"""The `aam` command. Its modules import slow libraries only inside the command that needs them."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from realtime import __version__
from realtime.app.console import log_to_console, print_error, print_message
from realtime.cli.cameras import run_cameras
from realtime.cli.demo import run_demo
from realtime.cli.drive import run_drive
from realtime.cli.evaluate import run_evaluate
from realtime.cli.fit import run_fit
from realtime.cli.help import PlainFlagCommand, PlainFlagGroup
from realtime.cli.modes import run_modes
from realtime.cli.score import run_score
from realtime.cli.track import run_track
from realtime.cli.train import run_train
from realtime.errors import InputError

OPENCV_ENVIRONMENT = {
    "OPENCV_LOG_LEVEL": "SILENT",  # Its warnings would bury the one-line error.
    "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS": "0",  # On Windows, each open would take seconds.
}
"""Defaults, which must be set before OpenCV is imported."""

app = typer.Typer(
    cls=PlainFlagGroup,
    help="Face landmarks and head pose from a webcam, by an Active Appearance Model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("demo")(run_demo)
app.command("track")(run_track)
app.command("drive")(run_drive)
app.command("score")(run_score)
app.command("fit")(run_fit)
app.command("cameras")(run_cameras)
app.command("train")(run_train)
app.command("evaluate")(run_evaluate)
app.command("modes")(run_modes)
for command_info in app.registered_commands:
    command_info.cls = PlainFlagCommand


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print_message(f"aam {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(500_000)  # Imports allocate many objects, but no garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file name can contain any character.
        sys.stdout.reconfigure(errors="backslashreplace")
    for name, value in OPENCV_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    try:
        with log_to_console():
            # On Windows, Typer would expand `$` and `%` in a password.
            app(arguments, prog_name="aam", windows_expand_args=False)
    except InputError as error:
        print_error(error)
        raise SystemExit(1) from None
    except MemoryError:
        print_error("not enough memory")
        raise SystemExit(1) from None
    except ImportError as error:
        if ".so" not in str(error):
            raise
        print_error(f"{error}; on Debian or Ubuntu: apt install libgl1 libglib2.0-0")
        raise SystemExit(1) from None

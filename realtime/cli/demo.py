"""`aam demo`."""

from realtime.app.hook import Command
from realtime.cli.options import PlayOptions, TrackOptions, with_shared_options
from realtime.cli.run import run_command
from realtime.resources import MODELS_DIRECTORY


@with_shared_options
def run_demo(options: PlayOptions) -> None:
    """Track a short synthetic clip that comes with the package. It needs no camera."""
    sources = [str(MODELS_DIRECTORY / "demo.mp4")]
    run_command(TrackOptions(**vars(options), sources=sources), Command())

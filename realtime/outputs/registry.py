"""The per-frame outputs. A new one needs its sink, a row here and an option in cli/options.py."""

from collections.abc import Callable
from typing import Any, NamedTuple

from realtime.outputs.jsonl import JsonLinesSink
from realtime.outputs.openface_csv import OpenFaceCsvSink
from realtime.outputs.opentrack import OpentrackSink
from realtime.outputs.overlay_video import OverlayVideoSink
from realtime.outputs.sink import ResultSink, SinkContext
from realtime.outputs.vmc import VmcSink


class OutputKind(NamedTuple):
    open_sink: Callable[[Any, SinkContext], ResultSink]
    """Takes the option's value: a HOST:PORT string if `is_socket`, otherwise a Path."""
    is_socket: bool = False
    is_default: bool = False
    """Whether `--out` writes it without its option."""
    required_suffix: str = ""
    needs_images: bool = False


OUTPUT_KINDS = {
    "csv": OutputKind(OpenFaceCsvSink, is_default=True),
    "jsonl": OutputKind(JsonLinesSink, is_default=True),
    "video": OutputKind(OverlayVideoSink, required_suffix=".mp4", needs_images=True),
    "opentrack": OutputKind(OpentrackSink, is_socket=True),
    "vmc": OutputKind(VmcSink, is_socket=True),
}
"""Each key is the name of the output's option, and of its field in `PlayOptions`."""

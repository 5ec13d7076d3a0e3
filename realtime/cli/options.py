"""The options that several commands share, each declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def declare_output_option(name: str, **keywords: Any) -> Any:
    return Option(name, rich_help_panel="Outputs", show_default=False, **keywords)


def _declare_tracking_option(name: str, **keywords: Any) -> Any:
    return Option(name, rich_help_panel="Tracking", **keywords)


def _declare_batch_option(name: str, **keywords: Any) -> Any:
    return Option(name, rich_help_panel="Batches", **keywords)


def _declare_camera_option(name: str, **keywords: Any) -> Any:
    return Option(name, rich_help_panel="Camera", show_default=False, **keywords)


Overwrite = Annotated[
    bool, declare_output_option("--overwrite", help="Replace outputs that exist.")
]
ModelName = Annotated[
    str | None,
    _declare_tracking_option(
        "--model", metavar="FILE", help="A model file, or `classic`.", show_default="bundled"
    ),
]
DatasetDirectory = Annotated[
    Path,
    Argument(
        metavar="DATASET",
        help="A directory of images with .pts or .asf files, or a dlib XML or COCO keypoints file.",
    ),
]


@dataclasses.dataclass(frozen=True, kw_only=True)
class FitOptions:
    """Options of every command that fits faces."""

    jsonl: Annotated[
        Path | None,
        declare_output_option(
            "--jsonl", metavar="FILE", help="Write JSON Lines; - is standard output."
        ),
    ] = None
    overwrite: Overwrite = False
    model: ModelName = None
    detector: Annotated[
        str,
        _declare_tracking_option(
            "--detector", metavar="NAME", help="The face detector: builtin or mediapipe."
        ),
    ] = "builtin"
    detector_model: Annotated[
        Path | None,
        _declare_tracking_option(
            "--detector-model",
            metavar="FILE",
            help="MediaPipe's .tflite file.",
            show_default="downloaded",
        ),
    ] = None
    fov: Annotated[
        float | None,
        _declare_tracking_option(
            "--fov", metavar="DEGREES", help="The field of view along the frame's longer side."
        ),
    ] = None
    mirrored: Annotated[
        bool, _declare_tracking_option("--mirrored", help="The source is already flipped.")
    ] = False

    def get_fit_keywords(self) -> dict[str, Any]:
        """Return the keyword arguments that `Tracker` and `fit` share."""
        names = ("model", "detector", "detector_model", "fov", "mirrored")
        return {name: getattr(self, name) for name in names}

    def get_model_paths(self) -> list[Path]:
        return [Path(file) for file in (self.model, self.detector_model) if file]


@dataclasses.dataclass(frozen=True, kw_only=True)
class PlayOptions(FitOptions):
    """Options of every command that tracks. An output's field is named as in `OUTPUT_KINDS`."""

    no_window: Annotated[
        bool, Option("--no-window", help="Print the results, and read files at full speed.")
    ] = False
    max_faces: Annotated[
        int,
        _declare_tracking_option(
            "--faces", metavar="N", min=1, help="The maximum number of faces to track."
        ),
    ] = 1
    csv: Annotated[
        Path | None,
        declare_output_option("--csv", metavar="FILE", help="Write CSV with OpenFace's columns."),
    ] = None
    video: Annotated[
        Path | None,
        declare_output_option(
            "--video", metavar="FILE.mp4", help="Write the overlay as H.264 video."
        ),
    ] = None
    opentrack: Annotated[
        str | None,
        declare_output_option(
            "--opentrack", metavar="HOST:PORT", help="Send the pose to opentrack's UDP input."
        ),
    ] = None
    vmc: Annotated[
        str | None,
        declare_output_option(
            "--vmc", metavar="HOST:PORT", help="Drive an avatar over the VMC protocol."
        ),
    ] = None
    start: Annotated[
        float,
        Option("--start", metavar="SECONDS", help="Skip earlier frames.", show_default=False),
    ] = 0.0
    end: Annotated[
        float | None, Option("--end", metavar="SECONDS", help="Stop at this timestamp.")
    ] = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrackOptions(PlayOptions):
    """Options of every command that tracks the user's sources."""

    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SOURCE",
            help="A camera number, an HTTP or RTSP URL, video files, directories, an image "
            "sequence, - for standard input, or saved .jsonl results.",
            show_default="camera 0",
        ),
    ] = None
    output_directory: Annotated[
        Path | None,
        declare_output_option(
            "--out", metavar="DIR", help="Write DIR/NAME.csv and DIR/NAME.jsonl for each source."
        ),
    ] = None
    summary: Annotated[
        Path | None,
        declare_output_option(
            "--summary", metavar="FILE.csv", help="Write one table of totals for all sources."
        ),
    ] = None
    parallel_count: Annotated[
        int,
        _declare_batch_option(
            "--jobs", metavar="N", min=1, help="The number of files to read in parallel."
        ),
    ] = 1
    skip_existing: Annotated[
        bool,
        _declare_batch_option(
            "--skip-existing", help="Resume: skip the files that are finished in --out DIR."
        ),
    ] = False
    scheduler: Annotated[
        str | None,
        _declare_batch_option(
            "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster. Needs the dask extra."
        ),
    ] = None
    size: Annotated[
        str | None,
        _declare_camera_option("--size", metavar="WxH", help="The frame size to request."),
    ] = None
    fps: Annotated[
        float | None,
        _declare_camera_option(
            "--fps",
            metavar="RATE",
            min=0.001,
            max=1000,
            help="The frame rate to request, or that of a source without timestamps.",
        ),
    ] = None


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Expose each field of the command's `options` dataclass to Typer as a separate parameter."""
    own_parameters = dict(inspect.signature(command).parameters)
    options_class = own_parameters.pop("options").annotation
    shared_parameters = inspect.signature(options_class).parameters

    @functools.wraps(command)
    def call_command(**values: Any) -> None:
        options = options_class(**{name: values.pop(name) for name in shared_parameters})
        command(options=options, **values)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in (own_parameters | shared_parameters).values()
    ]
    call_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call_command.__annotations__ = {each.name: each.annotation for each in parameters}
    return call_command

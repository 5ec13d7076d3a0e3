"""The interface that every per-frame output implements."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from realtime.results import Result

DEFAULT_POINT_COUNT = 68

FrameValues = Mapping[str, str | int | None]


class ResultSink(Protocol):
    def add(self, result: Result) -> None:
        """Write or send one frame's result."""

    def close(self) -> None:
        """Finish the output and release its file or socket."""


class SinkContext(NamedTuple):
    """The properties of a run that a sink may need when it is opened."""

    point_count: int = DEFAULT_POINT_COUNT
    has_angles: bool = True
    fps: float = 0.0
    overwrite: bool = False
    frame_columns: tuple[str, ...] = ()
    """Names of the values that the command adds to each frame, such as `state`."""
    get_frame_values: Callable[[], FrameValues] = dict
    """Returns the values of `frame_columns` for the result that is being added."""
    render_overlay: Callable[[Result], np.ndarray] = lambda result: result.image
    """Returns the annotated BGR image of the result that is being added."""

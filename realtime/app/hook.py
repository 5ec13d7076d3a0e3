"""The interfaces through which a command extends the tracking loop."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

if TYPE_CHECKING:
    from realtime.attention.timeline import StateInterval
    from realtime.drawing.canvas import DrawCallback
    from realtime.face_model import FaceModel
    from realtime.outputs.sink import FrameValues
    from realtime.outputs.table import Row, Table
    from realtime.results import Result


class RunContext(NamedTuple):
    """One source's run. A hook receives it after the source is open and before any file is."""

    source_name: str
    """Safe to display: it contains no password."""
    is_live: bool
    has_window: bool
    model: "FaceModel | None"
    """None when saved results are replayed. Their images are placeholders."""
    output_paths: Mapping[str, Path]
    """The validated path of each requested per-source file, by kind."""
    output_stem: str = ""
    """A file name stem that is unique in the batch."""
    is_batch: bool = False
    overwrite: bool = False
    mirrored: bool = False
    fps: float = 0.0
    """The source's nominal frame rate. 0 in a replay."""
    table_kinds: frozenset[str] = frozenset()
    """The batch tables that were requested."""
    command_settings: Any = None
    """The value of `Command.load_settings` for this source."""


class CommandHook:
    """One instance is created for each source. The methods of this base class do nothing."""

    keys: ClassVar[Mapping[str, str]] = {}
    """The keys that `handle_key` accepts, each with a short description for the window."""
    prints_labels: ClassVar[bool] = True
    """Whether a run without a window prints the pose labels when they change."""
    has_alarms: ClassVar[bool] = False
    """Whether the window offers the keys that jump between the results of `get_alarms`."""
    frame_columns: ClassVar[tuple[str, ...]] = ()
    """Names of the values that the hook adds to each frame in JSON Lines and CSV."""

    def __init__(self, context: RunContext) -> None:
        self.context = context

    def process_result(self, result: "Result") -> None:
        """Receive each result, `stalled` ones included, before any output does."""

    def get_frame_values(self) -> "FrameValues":
        """Return the values of `frame_columns` for the latest result."""
        return {}

    def get_draw_callback(self) -> "DrawCallback | None":
        """Return the overlay for the latest result, bound to immutable, picklable state."""
        return None

    def get_alarms(self) -> "Sequence[StateInterval]":
        """Return the alarms so far, for the seek bar."""
        return ()

    def handle_key(self, key: str) -> None:
        """Receive a key that is listed in `keys`."""

    def handle_click(self, x: float, y: float) -> None:
        """Receive a click in the window, in pixels of the frame."""

    def close(self) -> None:
        """Finish the hook's own outputs. Called after errors and signals too."""

    def get_summary_lines(self) -> list[str]:
        """Return lines for the printed summary. Called after `close`."""
        return []

    def get_table_rows(self) -> "Mapping[str, Sequence[Row]]":
        """Return the rows of each batch table by kind, without `source`. Called after `close`."""
        return {}


@dataclass(frozen=True)
class Command:
    """What a command adds to tracking. It must be picklable, to be sent to a cluster."""

    create_hook: Callable[[RunContext], CommandHook] = CommandHook
    output_paths: Mapping[str, Path | None] = field(default_factory=dict)
    """The hook's own per-source files by kind. None if not requested."""
    tables: "Mapping[str, Table]" = field(default_factory=dict)
    input_paths: Sequence[Path] = ()
    """Additional inputs, which no output may replace."""
    output_directories: Sequence[Path] = ()
    """Directories that the hook writes to. They are not searched for sources."""
    needs_images: bool = False
    """Whether the hook reads the pixels of `Result.image`."""
    load_settings: Callable[[str], Any] | None = None
    """Takes a source and returns its settings, which must have a stable `repr`."""

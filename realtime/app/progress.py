"""Progress bars with the remaining time. They are displayed only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBars:
    """Within its `with` block, printed lines appear above the bars."""

    def __init__(self, enabled: bool) -> None:
        self._progress = _create_progress() if enabled and sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._progress is not None:
            self._progress.start()
        return self

    def __exit__(self, *_error: object) -> None:
        if self._progress is not None:
            self._progress.stop()

    @contextmanager
    def add_bar(self, name: str, total: float) -> Iterator[Callable[[float], None]]:
        """Yield a function that sets the completed amount. A `total` of 0 means unknown."""
        progress = self._progress
        if progress is None:
            yield lambda _completed: None
            return
        task = progress.add_task(Path(name).name, total=total or None)
        try:
            yield lambda completed: progress.update(task, completed=completed)
        finally:
            progress.remove_task(task)


def _create_progress() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )

"""The tables that all sources of a batch share."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from realtime.app.jobs import Job
from realtime.io.files import check_outputs, translate_os_error
from realtime.outputs.table import Row, TableWriter
from realtime.sources.urls import redact_url

TableRows = Mapping[str, Sequence[Row]]


class BatchTables:
    """Writes the jobs' rows in the order of the sources, whichever job finishes first.

    The files are opened for the first job that ran, so that a mistyped source replaces nothing.
    """

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = jobs
        self._settings = jobs[0].settings
        for kind, path in self._settings.table_paths.items():
            check_outputs([path], [], self._may_replace(kind, path))
        self.writers: dict[str, TableWriter] = {}
        self._stack = ExitStack()
        self._pending: dict[int, TableRows | None] = {}
        self._next_index = 0

    def add(self, job_index: int, rows: TableRows | None) -> None:
        """Add one job's rows by table kind. `rows` is None if its source did not open."""
        self._pending[job_index] = rows
        while self._next_index in self._pending:
            self._write_pending(self._next_index)
            self._next_index += 1

    def close(self) -> None:
        with self._stack:
            for job_index in sorted(self._pending):
                self._write_pending(job_index)

    def _get_columns(self, kind: str) -> list[str]:
        return ["source", *self._settings.command.tables[kind].columns]

    def _may_replace(self, kind: str, path: Path) -> bool:
        """A resumed batch rewrites its own tables, which it recognizes by their header."""
        if self._settings.overwrite or not (self._settings.skip_existing and path.is_file()):
            return self._settings.overwrite
        header = f"{','.join(self._get_columns(kind))}\n".encode()
        with translate_os_error("read", path), path.open("rb") as file:
            return header.startswith(file.read(len(header)))

    def _write_pending(self, job_index: int) -> None:
        rows = self._pending.pop(job_index)
        if rows is None:
            return
        source = redact_url(self._jobs[job_index].source)
        for kind, path in self._settings.table_paths.items():
            if kind not in self.writers:
                writer = TableWriter(path, self._get_columns(kind), self._may_replace(kind, path))
                self.writers[kind] = self._stack.enter_context(writer)
            self.writers[kind].write_rows({**row, "source": source} for row in rows.get(kind, ()))

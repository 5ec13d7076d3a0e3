"""The status file with which `--skip-existing` tells finished outputs from partial ones."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from realtime.app.jobs import Job
from realtime.errors import InputError
from realtime.io.files import check_outputs, translate_os_error

FINGERPRINT_BYTES = 1 << 16
"""An input is identified by its size and this many bytes from each end, so it may be moved."""


class JobStatus:
    """DIR/.NAME.status, which names a job's outputs and, once it has finished, their sizes.

    Only a job that has an output directory and reads a regular file has one.
    """

    def __init__(self, job: Job, command_settings: object) -> None:
        self._job = job
        self._path = None
        if job.output_directory and os.path.isfile(job.source):  # noqa: PTH113  # Never raises.
            self._path = job.output_directory / f".{job.output_stem}.status"
            self._digest = _compute_digest(job, command_settings)

    def prepare(self) -> tuple[bool, bool]:
        """Return whether the job is to be skipped, and whether it may replace its outputs.

        Raise InputError for an output that exists and must be kept.
        """
        settings, paths = self._job.settings, self._job.output_paths.values()
        status = self._read() if settings.skip_existing else {}
        sizes = status.get("sizes", {})
        is_finished = status.get("finished") is True
        if is_finished and status.get("digest") != self._digest:
            if not settings.overwrite and (path := next(filter(Path.exists, paths), None)):
                raise InputError(
                    f"{path} was made from another input or with other options: "
                    "add --overwrite to replace it"
                )
        elif is_finished and all(_has_size(path, sizes.get(path.name)) for path in paths):
            return True, False
        check_outputs([path for path in paths if path.name not in sizes], [], settings.overwrite)
        return False, settings.overwrite or bool(sizes)

    def mark_started(self) -> None:
        sizes = {path.name: None for path in self._job.output_paths.values()}
        self._write(finished=False, sizes=sizes)

    def mark_finished(self) -> None:
        with translate_os_error("read the outputs of", self._job.source):
            paths = self._job.output_paths.values() if self._path else ()
            sizes = {path.name: path.stat().st_size for path in paths}
        self._write(finished=True, sizes=sizes)

    def _read(self) -> dict[str, Any]:
        """Return the saved status. A missing or damaged one is empty."""
        try:
            status = json.loads(self._path.read_bytes()) if self._path else {}
            return status if isinstance(status["sizes"], dict) else {}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def _write(self, **status: object) -> None:
        if self._path:
            temporary_path = self._path.with_suffix(".partial")
            with translate_os_error("write", self._path):
                temporary_path.write_text(json.dumps({"digest": self._digest, **status}))
                temporary_path.replace(self._path)


def _has_size(path: Path, saved_size: object) -> bool:
    """A longer file is not cut off: its owner has added to it, and it is kept."""
    return isinstance(saved_size, int) and path.is_file() and path.stat().st_size >= saved_size


def _compute_digest(job: Job, command_settings: object) -> str:
    """Hash the source and every option that changes the results."""
    settings = job.settings
    options = {
        name: _compute_fingerprint(Path(value)) if name.endswith("model") and value else value
        for name, value in settings.tracker_options.items()
    }
    values = (
        _compute_fingerprint(Path(job.source)),
        options,
        (settings.start, settings.end, *settings.camera_mode),
        (settings.command.needs_images, command_settings),
    )
    return hashlib.sha256(repr(values).encode(errors="backslashreplace")).hexdigest()


def _compute_fingerprint(path: Path) -> str:
    if not path.is_file():  # The name of a bundled model.
        return str(path)
    with translate_os_error("read", path), path.open("rb") as file:
        digest = hashlib.sha256(file.read(FINGERPRINT_BYTES))
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - FINGERPRINT_BYTES))
        digest.update(file.read())
    return f"{size}:{digest.hexdigest()}"

"""Converts the shared options into jobs, and runs them."""

import re
from typing import Any

import typer

from realtime.app.hook import Command
from realtime.cli.options import TrackOptions
from realtime.errors import InputError


def run_command(options: TrackOptions, command: Command) -> None:
    """Track every source, and exit with the run's status."""
    from realtime.app.batch import run_jobs
    from realtime.app.jobs import JobSettings, plan_jobs
    from realtime.outputs.registry import OUTPUT_KINDS
    from realtime.sources.expansion import expand_sources
    from realtime.sources.source import CameraMode

    values = {name: getattr(options, name) for name in OUTPUT_KINDS} | dict(command.output_paths)
    targets: dict[str, Any] = {name: value for name, value in values.items() if value is not None}
    addresses = {
        name: targets.pop(name)
        for name, kind in OUTPUT_KINDS.items()
        if kind.is_socket and name in targets
    }
    settings = JobSettings(
        command=command,
        tracker_options={**options.get_fit_keywords(), "max_faces": options.max_faces},
        camera_mode=CameraMode(_parse_size(options.size), options.fps),
        addresses=addresses,
        overwrite=options.overwrite,
        skip_existing=options.skip_existing,
        start=options.start,
        end=options.end,
    )
    output_directories = list(filter(None, [options.output_directory, *command.output_directories]))
    jobs = plan_jobs(
        expand_sources(options.sources or ["0"], "video", output_directories),
        targets,
        options.output_directory,
        [*options.get_model_paths(), *command.input_paths],
        settings,
    )
    raise typer.Exit(
        run_jobs(jobs, not options.no_window, options.parallel_count, options.scheduler)
    )


def _parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX×*]\s*([1-9]\d{0,4})\s*", text)):
        raise InputError(f"--size must be a width and a height, like 1280x720, got {text!r}")
    return int(match[1]), int(match[2])

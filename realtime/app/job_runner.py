"""Runs one job: tracks its source, replays it, or skips it."""

import logging
from contextlib import ExitStack, closing
from pathlib import Path

from realtime.app.job_status import JobStatus
from realtime.app.jobs import Job
from realtime.app.replay import Replay
from realtime.app.tracking_loop import JobContext, JobOutcome, process_results
from realtime.errors import InputError
from realtime.pipeline import Pipeline
from realtime.sources.factory import open_source
from realtime.sources.source import FrameSource, format_mode
from realtime.sources.urls import is_url
from realtime.tracking.tracker import Tracker

logger = logging.getLogger(__name__)


def run_job(job: Job, context: JobContext) -> JobOutcome:
    """Return an InputError in the outcome. Every output then holds the results so far."""
    settings, outcome = job.settings, JobOutcome()
    try:
        load_settings = settings.command.load_settings
        command_settings = load_settings(job.source) if load_settings else None
        status = JobStatus(job, command_settings)
        is_skipped, overwrite = status.prepare()
        if is_skipped:
            return _skip_job(job, context, command_settings)
        job = job._replace(settings=settings._replace(overwrite=overwrite))
        with ExitStack() as stack:
            job_input = _open_replay(job) if job.is_replay else _open_pipeline(job, context, stack)
            outcome = process_results(
                job, job_input, context, command_settings, status.mark_started
            )
            source = job_input.source if isinstance(job_input, Pipeline) else job_input
            source.check_complete()
        # A window can be closed before the last frame.
        if not (context.stop.is_requested or context.has_window):
            status.mark_finished()
    except InputError as error:
        return outcome._replace(error=str(error))
    return outcome


def _skip_job(job: Job, context: JobContext, command_settings: object) -> JobOutcome:
    """Compute the table rows of a finished job from its saved results."""
    outcome = JobOutcome()
    if job.settings.table_paths:
        replay = Replay(job.output_paths["jsonl"])
        job = job._replace(output_paths={}, settings=job.settings._replace(addresses={}))
        context = context._replace(is_batch=True, prints_labels=False)
        outcome = process_results(job, replay, context, command_settings)
        replay.check_complete()
    return outcome._replace(summary=f"{job.source}: already finished")


def _open_replay(job: Job) -> Replay:
    if job.needs_images:
        raise InputError(f"{job.source} holds no images, so no video can be made from it")
    return Replay(Path(job.source), job.settings.start, job.settings.end)


def _open_pipeline(job: Job, context: JobContext, stack: ExitStack) -> Pipeline:
    settings = job.settings
    source = stack.enter_context(closing(open_source(job.source, settings.camera_mode)))
    tracker = stack.enter_context(closing(Tracker(**settings.tracker_options)))
    if source.is_live:
        _log_camera_mode(source, job)
    needs_color = context.has_window or job.needs_images
    return Pipeline(source, tracker, settings.start, settings.end, needs_color)


def _log_camera_mode(camera: FrameSource, job: Job) -> None:
    size, fps = job.settings.camera_mode
    if is_url(job.source) and (size or fps):
        logger.info("%s sets its own size and rate: change them on the camera", camera.name)
    elif (size and size != camera.size) or (fps and round(fps) != round(camera.fps)):
        logger.info("%s gives %s, not the requested mode", camera.name, format_mode(camera))

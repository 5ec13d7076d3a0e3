"""Runs the jobs of one invocation: one source, or several files in parallel."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import takewhile

from realtime.app.batch_tables import BatchTables
from realtime.app.cluster import connect_to_cluster, prepare_remote_job
from realtime.app.console import enable_compile_notice, log_to_console, print_error
from realtime.app.gui.window import can_open_window
from realtime.app.job_runner import run_job
from realtime.app.jobs import Job
from realtime.app.progress import ProgressBars
from realtime.app.signals import StopRequest
from realtime.app.tracking_loop import JobContext, JobOutcome
from realtime.drawing.text_format import format_count
from realtime.io.files import STANDARD_OUTPUT
from realtime.tracking.tracker import Tracker

logger = logging.getLogger(__name__)


def run_jobs(
    jobs: Sequence[Job], allow_window: bool, parallel_count: int, scheduler: str | None
) -> int:
    """Return the exit status. A batch has no window, and a failed job does not stop the others."""
    is_batch = len(jobs) > 1
    is_parallel = is_batch or scheduler is not None
    is_playable = not (is_parallel or jobs[0].is_replay or jobs[0].settings.skip_existing)
    has_window = allow_window and is_playable and can_open_window()
    table_paths = jobs[0].settings.table_paths.values()
    is_piped = STANDARD_OUTPUT in (*jobs[0].output_paths.values(), *table_paths)
    enable_compile_notice()
    with (
        log_to_console(stdout_is_reserved=is_piped),
        StopRequest() as stop,
        ProgressBars(enabled=not has_window and not is_piped) as bars,
    ):
        context = JobContext(has_window, is_batch, not is_batch and not is_piped, bars, stop)
        outcomes: Iterable[tuple[int, JobOutcome]]
        if is_parallel:
            outcomes = _run_in_parallel(jobs, context, parallel_count, scheduler)
        else:
            outcomes = (_run_indexed_job(index, job, context) for index, job in enumerate(jobs))
        failure_count = 0
        with suppress(BrokenPipeError):  # The reader of standard output has exited.
            failure_count = _report_outcomes(jobs, outcomes)
        if is_batch and failure_count:
            print_error(f"{failure_count} of {len(jobs)} files failed")
    return stop.exit_status or int(failure_count > 0)


def _report_outcomes(jobs: Sequence[Job], outcomes: Iterable[tuple[int, JobOutcome]]) -> int:
    """Print each outcome and write its table rows. Return the number of failed jobs."""
    failure_count = 0
    with closing(BatchTables(jobs)) as tables:
        for index, outcome in outcomes:
            if outcome.summary:
                logger.info(outcome.summary)
            if outcome.error:
                print_error(outcome.error)
                failure_count += 1
            tables.add(index, outcome.table_rows)
    paths = [str(path) for path in jobs[0].settings.table_paths.values() if path != STANDARD_OUTPUT]
    if tables.writers and paths:
        logger.info("wrote %s", ", ".join(paths))
    return failure_count


def _run_indexed_job(index: int, job: Job, context: JobContext) -> tuple[int, JobOutcome]:
    return index, JobOutcome() if context.stop.is_requested else run_job(job, context)


def _run_remote_job(index: int, job: Job, is_batch: bool) -> tuple[int, JobOutcome]:
    context = JobContext(False, is_batch, False, ProgressBars(enabled=False), StopRequest())
    return index, run_job(job, context)


def _run_in_parallel(
    jobs: Sequence[Job], context: JobContext, parallel_count: int, scheduler: str | None
) -> Iterator[tuple[int, JobOutcome]]:
    from joblib import Parallel, delayed

    if not all(job.is_replay for job in jobs):
        # An invalid model is one error, not one for each file.
        Tracker(**jobs[0].settings.tracker_options).close()
    with ExitStack() as stack:
        if scheduler is None:
            # Threads suffice: decoding and the kernels release the GIL.
            backend = "threading"
            tasks = [delayed(_run_indexed_job)(*pair, context) for pair in enumerate(jobs)]
        else:
            remote_jobs = enumerate(map(prepare_remote_job, jobs))
            tasks = [delayed(_run_remote_job)(*pair, context.is_batch) for pair in remote_jobs]
            backend = stack.enter_context(connect_to_cluster(scheduler))
        pool = Parallel(
            min(parallel_count, len(jobs)),
            backend,
            return_as="generator_unordered",
            batch_size=1,
        )
        outcomes = pool(takewhile(lambda _: not context.stop.is_requested, tasks))
        bar = context.bars.add_bar(format_count(len(jobs), "file"), len(jobs))
        set_progress = stack.enter_context(bar)
        for finished_count, indexed_outcome in enumerate(outcomes, start=1):
            set_progress(finished_count)
            yield indexed_outcome

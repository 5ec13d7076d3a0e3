"""The tracking loop: one source's results, to the hook, the window and the sinks."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from realtime.app.batch_tables import TableRows
from realtime.app.face_limit import FaceLimitCheck
from realtime.app.hook import CommandHook, RunContext
from realtime.app.jobs import Job
from realtime.app.progress import ProgressBars
from realtime.app.replay import Replay
from realtime.app.signals import StopRequest
from realtime.app.statistics import LabelLogger, RunStatistics
from realtime.io.files import STANDARD_OUTPUT
from realtime.outputs.fields import round_result
from realtime.outputs.registry import OUTPUT_KINDS
from realtime.outputs.sink import SinkContext
from realtime.pipeline import Pipeline
from realtime.results import Result
from realtime.sources.factory import open_source

if TYPE_CHECKING:  # A run without a window or a video starts sooner without these.
    from realtime.app.gui.viewer import Viewer
    from realtime.drawing.face_overlay import FaceOverlay

Consumer = Callable[[Result], None]


class JobContext(NamedTuple):
    """The state that the jobs of one invocation share while they run."""

    has_window: bool
    is_batch: bool
    prints_labels: bool
    bars: ProgressBars
    stop: StopRequest


class JobOutcome(NamedTuple):
    summary: str = ""
    table_rows: TableRows | None = None
    """None if the job failed before its first frame."""
    error: str = ""


def process_results(
    job: Job,
    job_input: Pipeline | Replay,
    context: JobContext,
    command_settings: object,
    on_start: Callable[[], None] = lambda: None,
) -> JobOutcome:
    """Pass each result to the hook and the sinks. `on_start` is called before a file is opened."""
    settings = job.settings
    run_context, sink_context = _build_contexts(job, job_input, context, command_settings)
    source = job_input.source if isinstance(job_input, Pipeline) else None
    statistics = RunStatistics()
    limit_check = FaceLimitCheck(job_input.tracker) if isinstance(job_input, Pipeline) else None
    with ExitStack() as stack:
        # Sockets and the hook can reject the run, so they open before any file is replaced.
        observers = _open_sinks(settings.addresses, sink_context, stack)
        on_start()
        hook = stack.enter_context(closing(settings.command.create_hook(run_context)))
        sink_context = _attach_hook(sink_context, hook)
        writers = [statistics.add, *_open_sinks(job.output_paths, sink_context, stack)]
        if limit_check:
            writers.append(limit_check.add)
        results: Iterable[Result] = job_input
        if context.has_window and isinstance(job_input, Pipeline):
            results = stack.enter_context(closing(_open_viewer(job, job_input, hook, context.stop)))
        else:
            if context.prints_labels and hook.prints_labels:
                observers.append(LabelLogger().add)
            if not run_context.is_live:
                bar = context.bars.add_bar(
                    run_context.source_name, source.duration if source else 0
                )
                set_progress = stack.enter_context(bar)
                observers.append(lambda result: set_progress(result.timestamp))
        if source is None:
            observers.insert(0, hook.process_result)
        elif type(hook) is not CommandHook:
            # The hook sees the precision that is saved, so that a replay gives identical states.
            observers.insert(0, lambda result: hook.process_result(round_result(result)))
        _dispatch(results, observers, writers, context.stop)

    dropped_frame_count = source.dropped_frame_count if source else 0
    lines = statistics.format_lines(run_context.source_name, dropped_frame_count)
    lines += limit_check.get_summary_lines() if limit_check else []
    lines += hook.get_summary_lines()
    if paths := [str(path) for path in job.output_paths.values() if path != STANDARD_OUTPUT]:
        lines.append(f"wrote {', '.join(paths)}")
    return JobOutcome("\n  ".join(lines), hook.get_table_rows())


def _build_contexts(
    job: Job, job_input: Pipeline | Replay, context: JobContext, command_settings: object
) -> tuple[RunContext, SinkContext]:
    settings = job.settings
    if isinstance(job_input, Replay):
        name, is_live, fps, model = job.source, False, 0.0, None
        point_count, has_angles = job_input.point_count, job_input.has_angles
    else:
        source, model = job_input.source, job_input.tracker.model
        name, is_live, fps = source.name, source.is_live, source.fps
        point_count, has_angles = model.scheme.point_count, model.has_angles
    run_context = RunContext(
        source_name=name,
        is_live=is_live,
        has_window=context.has_window,
        model=model,
        output_paths=job.output_paths,
        output_stem=job.output_stem,
        is_batch=context.is_batch,
        overwrite=settings.overwrite,
        mirrored=settings.tracker_options["mirrored"],
        fps=fps,
        table_kinds=frozenset(settings.table_paths),
        command_settings=command_settings,
    )
    return run_context, SinkContext(point_count, has_angles, fps, settings.overwrite)


def _attach_hook(context: SinkContext, hook: CommandHook) -> SinkContext:
    context = context._replace(
        frame_columns=hook.frame_columns, get_frame_values=hook.get_frame_values
    )
    if hook.context.model is None:
        return context
    get_overlay = cache(partial(_create_overlay, hook.context))
    return context._replace(
        render_overlay=lambda result: get_overlay().render(result, hook.get_draw_callback())
    )


def _create_overlay(context: RunContext) -> "FaceOverlay":
    from realtime.drawing.face_overlay import FaceOverlay

    assert context.model
    return FaceOverlay(context.model, context.mirrored)


def _dispatch(
    results: Iterable[Result], observers: list[Consumer], writers: list[Consumer], stop: StopRequest
) -> None:
    """Pass every result to `observers`, and those that are not `stalled` to `writers`."""
    for result in results:
        for observe in observers:
            observe(result)
        if not result.stalled:
            for write in writers:
                write(result)
        if stop.is_requested:
            break


def _open_sinks(
    targets: Mapping[str, object], context: SinkContext, stack: ExitStack
) -> list[Consumer]:
    return [
        stack.enter_context(closing(kind.open_sink(targets[name], context))).add
        for name, kind in OUTPUT_KINDS.items()
        if name in targets
    ]


def _open_viewer(job: Job, pipeline: Pipeline, hook: CommandHook, stop: StopRequest) -> "Viewer":
    from realtime.app.gui.player import Player
    from realtime.app.gui.viewer import Viewer

    overlay = _create_overlay(hook.context)
    if pipeline.source.is_live:
        return Viewer(pipeline, overlay, hook, stop)
    reopen_source = partial(open_source, job.source, job.settings.camera_mode)
    return Player(pipeline, overlay, hook, stop, reopen_source)

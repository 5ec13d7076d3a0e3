"""The first and later starts, `--help`, and memory over a long clip."""

import compileall
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import realtime
from benchmarks import peer_timing
from benchmarks.context import BenchmarkContext
from benchmarks.peers import Peers
from benchmarks.processes import AAM_COMMAND, start_tracking, time_command
from benchmarks.tables import Table
from benchmarks.timing import time_function

REPEAT_COUNT = 3
CLIP_NAMES = ("car_tiny.mp4", "eyes_closing.mp4")
MEMORY_FRAME_NUMBERS = (500, 2500, 4700)
"""The output after the last one exceeds a pipe's capacity, so the process is still running."""


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield Table(
        "Startup",
        "Seconds from launching `aam track` to its first result. The first start has an empty "
        f"Numba cache; the others are the best of {REPEAT_COUNT}. Face Mesh's time runs from "
        "launching its interpreter to its first result.",
        ["measure", "ours", "reference"],
        list(_generate_startup_rows(context)),
    )
    if sys.platform == "linux":
        yield Table(
            "Memory",
            "Resident megabytes of `aam track` over long_talk.mp4.",
            ["frame", "current", "peak"],
            list(_generate_memory_rows(context)),
        )


def _generate_startup_rows(context: BenchmarkContext) -> Iterator[list[str]]:
    # As pip does for the peers. With PYTHONDONTWRITEBYTECODE, a checkout would have no bytecode.
    compileall.compile_dir(Path(realtime.__file__).parent, quiet=1)
    repeats = range(1 if context.limit else REPEAT_COUNT)
    if not context.limit:
        with tempfile.TemporaryDirectory() as cache_directory:
            seconds = _time_first_result(context, CLIP_NAMES[0], NUMBA_CACHE_DIR=cache_directory)
        yield ["first start", f"{seconds:.1f}", ""]
    for name in CLIP_NAMES:
        seconds = min(_time_first_result(context, name) for _ in repeats)
        peer_seconds = context.peers.python and min(_time_face_mesh(context, name) for _ in repeats)
        reference = f"Face Mesh: {peer_seconds:.2f}" if peer_seconds else ""
        yield [f"later start, {name}", f"{seconds:.2f}", reference]
    seconds = min(time_command(*AAM_COMMAND, "--help") for _ in repeats)
    python_seconds = min(time_command(sys.executable, "-c", "") for _ in repeats)
    yield ["`aam --help`", f"{seconds:.2f}", f"Python alone: {python_seconds:.2f}"]


def _time_first_result(context: BenchmarkContext, name: str, **environment: str) -> float:
    path, start_time = context.data_directory / "videos" / name, time.perf_counter()
    with start_tracking(path, *context.model_arguments, **environment) as process:
        assert process.stdout and process.stderr
        if not process.stdout.readline():
            sys.exit(f"aam track failed:\n{process.stderr.read()}")
        seconds = time.perf_counter() - start_time
        process.kill()
    return seconds


def _time_face_mesh(context: BenchmarkContext, name: str) -> float:
    job = partial(peer_timing.time_face_mesh, context.get_clip(name, 1), False, 1)
    with closing(Peers(context.peers.python, context.peers.cache_directory)) as new_peers:
        return time_function(new_peers.run_job, job)


def _generate_memory_rows(context: BenchmarkContext) -> Iterator[list[str]]:
    path = context.data_directory / "videos" / "long_talk.mp4"
    with start_tracking(path, *context.model_arguments) as process:
        assert process.stdout
        for frame_number, _ in enumerate(islice(process.stdout, context.limit), start=1):
            if frame_number in (*MEMORY_FRAME_NUMBERS, context.limit):
                lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                status = dict(line.split(":", 1) for line in lines)
                kibibytes = [int(status[key].split()[0]) for key in ("VmRSS", "VmHWM")]
                yield [str(frame_number), *(f"{size * 1024 / 1e6:.0f}" for size in kibibytes)]

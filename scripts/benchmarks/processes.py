"""CPU affinity, and `aam` as a subprocess. Imported before NumPy, so standard library only."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

AAM_COMMAND = (sys.executable, "-m", "realtime")
_THREAD_LIMIT_VARIABLES = [
    f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")
] + ["OPENCV_FOR_THREADS_NUM"]
_AVAILABLE_CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def _set_core_count(core_count: int) -> None:
    os.environ.update(dict.fromkeys(_THREAD_LIMIT_VARIABLES, str(core_count)))
    if sys.platform == "linux":
        os.sched_setaffinity(0, _AVAILABLE_CORES[-core_count:])


def pin_to_one_core() -> None:
    """Limit this process and its future children to one core and one thread per library."""
    _set_core_count(1)


@contextmanager
def use_two_cores() -> Iterator[None]:
    """Give two cores to the threads and processes that start inside the block."""
    _set_core_count(2)
    try:
        yield
    finally:
        pin_to_one_core()


def time_command(*command: object) -> float:
    """Run `command` and return its wall time in seconds. Exit if it fails."""
    arguments, start_time = [str(argument) for argument in command], time.perf_counter()
    process = subprocess.run(arguments, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{process.stderr}")
    return time.perf_counter() - start_time


@contextmanager
def start_tracking(*arguments: object, **environment: str) -> Iterator[subprocess.Popen[str]]:
    """Start `aam track`, which writes one line per frame to its standard output."""
    command = [*AAM_COMMAND, "track", *map(str, arguments), "--no-window", "--jsonl", "-"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, text=True, env=os.environ | environment
    ) as process:
        try:
            yield process
        finally:
            process.terminate()

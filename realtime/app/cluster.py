"""Runs jobs on a Dask cluster, through joblib's back end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from realtime.app.jobs import Job
from realtime.errors import InputError
from realtime.io.files import STANDARD_OUTPUT
from realtime.sources.specifiers import is_file

CONNECT_TIMEOUT_SECONDS = 10
WORKER_TIMEOUT_SECONDS = 600
"""An adaptive cluster starts its first worker only when there is a task."""


def prepare_remote_job(job: Job) -> Job:
    """Return `job` with absolute paths, since a worker has its own working directory."""
    if not is_file(job.source) or job.source == "-" or job.settings.addresses:
        raise InputError("--scheduler takes only files as sources and outputs")
    if STANDARD_OUTPUT in job.output_paths.values():
        raise InputError("--scheduler can't write frames to standard output (-)")
    tracker_options = dict(job.settings.tracker_options)
    for name in ("model", "detector_model"):
        if tracker_options[name] and Path(tracker_options[name]).is_file():
            tracker_options[name] = Path(tracker_options[name]).absolute()
    return job._replace(
        source=str(Path(job.source).absolute()),
        output_paths={kind: path.absolute() for kind, path in job.output_paths.items()},
        output_directory=job.output_directory and job.output_directory.absolute(),
        settings=job.settings._replace(tracker_options=tracker_options),
    )


@contextmanager
def connect_to_cluster(address: str) -> Iterator[Any]:
    """Yield a joblib back end for the scheduler at `address`."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ModuleNotFoundError:
        raise InputError(
            "--scheduler needs Dask: install realtime-aam with its dask extra"
        ) from None
    from joblib._dask import DaskDistributedBackend

    class RemoteBackend(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            # With a value of 1, joblib would run the jobs in this process.
            return max(2, super().effective_n_jobs(n_jobs))

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"can't connect to the Dask scheduler at {address}: {error}") from None
    try:
        with client:
            yield RemoteBackend(client=client, wait_for_workers_timeout=WORKER_TIMEOUT_SECONDS)
    except (KilledWorker, FutureCancelledError, TimeoutError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"the Dask cluster at {address} failed: {cause}") from None

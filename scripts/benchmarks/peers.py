"""The peers' environment, their process, and the disk cache of their results."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import joblib

from benchmarks import peer_inference
from benchmarks.frames import Source
from benchmarks.peer_server import receive_frames

JobResult = TypeVar("JobResult")

REQUIREMENTS = ("mediapipe==0.10.21", "dlib-bin", "face_recognition_models", "setuptools<80")


def create_environment(directory: Path) -> Path:
    """Install the peers in the virtual environment `directory`, once. Return its interpreter."""
    python, marker_path = directory / "bin" / "python", directory / "installed"
    if not marker_path.exists():
        if sys.version_info >= (3, 13):
            sys.exit("MediaPipe 0.10.21 needs Python 3.11 or 3.12: pass --peers or --no-peers")
        print(f"Installing the peers in {directory}", file=sys.stderr)
        for command in (
            [sys.executable, "-m", "venv", str(directory)],
            [str(python), "-m", "pip", "install", "--quiet", *REQUIREMENTS],
        ):
            if subprocess.run(command, stdout=sys.stderr).returncode:
                sys.exit("The peers could not be installed: pass --peers or --no-peers")
        marker_path.touch()
    return python


class Peers:
    """Runs jobs in the interpreter `python`. If that is None, only cached results are returned."""

    def __init__(self, python: Path | None, cache_directory: Path) -> None:
        self.python, self.cache_directory = python, cache_directory
        self._process: subprocess.Popen[bytes] | None = None
        self._log_path = cache_directory / "peers.log"
        self._version = (Path(peer_inference.__file__).read_bytes(), REQUIREMENTS)
        cache_directory.mkdir(parents=True, exist_ok=True)

    def run_job(
        self, job: Callable[[], JobResult], streamed_source: Source | None = None
    ) -> JobResult | None:
        """Call `job` in the peers' process, and send it the frames of `streamed_source`."""
        if self.python is None:
            return None
        process = self._process = self._process or self._start_process(self.python)
        assert process.stdin and process.stdout
        try:
            pickle.dump(job, process.stdin)
            if streamed_source:
                for image, timestamp in streamed_source():
                    pickle.dump((image.tobytes(), image.shape, float(timestamp)), process.stdin)
                pickle.dump(None, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            sys.exit(f"The peers' process failed: see {self._log_path}")

    def run_cached(
        self, function: Callable[..., JobResult], source: Source, checksum: int, *arguments: object
    ) -> JobResult | None:
        """Return `function(source, *arguments)`, cached by the `checksum` of the frames."""
        key = repr((self._version, function.__name__, checksum, arguments))
        path = self.cache_directory / joblib.hash(key)
        if path.exists():
            return pickle.loads(path.read_bytes())
        result = self.run_job(partial(function, receive_frames, *arguments), source)
        if result is not None:
            temporary_path = path.with_suffix(f".{os.getpid()}")
            temporary_path.write_bytes(pickle.dumps(result))
            temporary_path.replace(path)
        return result

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None

    def _start_process(self, python: Path) -> subprocess.Popen[bytes]:
        with self._log_path.open("ab") as log:
            return subprocess.Popen(
                [python, "-P", "-c", "from benchmarks.peer_server import serve_jobs; serve_jobs()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, "PYTHONPATH": str(Path(__file__).resolve().parents[1])},
            )

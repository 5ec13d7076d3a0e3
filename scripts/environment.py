"""The checkout's virtual environment, created on first use. Python 3.8 can run this file."""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
VENV_DIRECTORY = ROOT / ".venv"
PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PYTHON_VERSIONS = ["3.14", "3.13", "3.12", "3.11"]
if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    PYTHON_VERSIONS.remove("3.14")  # Numba's last wheels for Intel Macs predate it.


def run_python(arguments: list[str], extra: str = "") -> NoReturn:
    """Run the environment's Python in place of this one, with the project and `extra` installed."""
    fingerprint = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT))
    marker = VENV_DIRECTORY / f"installed-{extra}-{fingerprint.hexdigest()[:12]}"
    if not (marker.exists() and PYTHON.exists()):
        _install_project(extra)
        marker.touch()
    command = [str(PYTHON), *arguments]
    if os.name == "nt":  # There, exec returns to the prompt at once.
        sys.exit(run_child(command))
    os.execv(PYTHON, command)


def run_child(command: list[str]) -> int:
    """Return the child's exit status. Ctrl-C reaches the child too, which finishes its outputs."""
    # Unlike SIG_IGN, a handler is not inherited. A KeyboardInterrupt would kill the child.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def _install_project(extra: str) -> None:
    print(f"Setting up {VENV_DIRECTORY}; this happens once.", file=sys.stderr, flush=True)
    if not _can_import("pip"):
        _run_or_exit(_find_supported_python(), "-m", "venv", str(VENV_DIRECTORY))
    pip = str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    _run_or_exit(*pip, "--prefer-binary", "--editable", f".[{extra}]" if extra else ".")
    if not _can_import("cv2"):  # A server that lacks the libraries of OpenCV's GUI.
        _run_or_exit(*pip, "--force-reinstall", "--no-deps", "opencv-python-headless")


def _find_supported_python() -> str:
    if f"{sys.version_info.major}.{sys.version_info.minor}" in PYTHON_VERSIONS:
        return sys.executable
    for version in PYTHON_VERSIONS:
        if executable := shutil.which(f"python{version}"):
            return executable
    sys.exit(f"Python {PYTHON_VERSIONS[-1]} to {PYTHON_VERSIONS[0]} is required on the PATH.")


def _can_import(module: str) -> bool:
    command = [str(PYTHON), "-c", f"import {module}"]
    return PYTHON.exists() and subprocess.call(command, stderr=subprocess.DEVNULL) == 0


def _run_or_exit(*command: str) -> None:
    # Standard output stays clean for `--jsonl -`, and standard input unread for the source `-`.
    if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"Setup failed at: {' '.join(command)}")

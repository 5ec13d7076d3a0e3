import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from realtime.resources import MODELS_DIRECTORY


def test_clone_finds_models_without_editable_install():
    """As after `pip install .`, with Python started in the clone. -S skips the editable hook."""
    program = "from realtime.serialization.loader import load_model; load_model(None)"
    process = subprocess.run(
        [sys.executable, "-S", "-c", program],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "PYTHONPATH": sysconfig.get_path("platlib")},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr


def test_bundled_files_are_under_15_megabytes():
    sizes = [path.stat().st_size for path in MODELS_DIRECTORY.iterdir() if path.is_file()]
    assert sum(sizes) <= 15e6

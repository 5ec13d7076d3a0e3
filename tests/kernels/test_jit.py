"""The compile cache, on a copy of the kernels package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from realtime import kernels

CALLEE = """
from realtime.kernels.jit import internal_kernel
@internal_kernel
def get_value():
    return {}
"""
CALLER = """
from realtime.kernels.callee import get_value
from realtime.kernels.jit import leaf_kernel
@leaf_kernel
def call():
    return get_value()
"""
PROGRAM = "from realtime.aam.caller import call; print(call(), len(call.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    root = tmp_path / "realtime"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(kernels.__file__).parent, root / "kernels", ignore=ignore)
    (root / "aam").mkdir()
    (root / "__init__.py").touch()
    (root / "aam" / "caller.py").write_text(CALLER)
    (root / "kernels" / "callee.py").write_text(CALLEE.format(1))
    return root


def run_caller(package, **environment):
    """Return the kernel's result and its number of cache hits."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", **environment}
    command = [sys.executable, "-B", "-c", PROGRAM]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_editing_callee_recompiles_caller(package):
    assert run_caller(package) == ["1", "0"]
    assert run_caller(package) == ["1", "1"]
    (package / "kernels" / "callee.py").write_text(CALLEE.format(2))
    assert run_caller(package) == ["2", "0"]


@pytest.mark.skipif(sys.platform != "linux", reason="uses XDG_CACHE_HOME")
def test_kernel_compiles_in_memory_without_cache_directory(package):
    blocker = package / "aam" / "__pycache__"  # a file, so that even root cannot write inside it
    blocker.touch()
    assert run_caller(package, XDG_CACHE_HOME=str(blocker)) == ["1", "0"]
    assert not list(package.parent.rglob("*.nbi"))

"""PyAV's wheel must not replace the X libraries of OpenCV's window."""

import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only the Linux wheels bundle xcb")
@pytest.mark.parametrize("module", ["io.pyav", "sources.decoder", "outputs.video", "pipeline"])
def test_opencv_loads_before_pyav(module):
    code = f"""
import sys, realtime.{module}
modules = list(sys.modules)
assert modules.index("cv2") < modules.index("av")
"""
    subprocess.run([sys.executable, "-c", code], check=True)

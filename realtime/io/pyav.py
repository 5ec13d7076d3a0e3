"""PyAV, imported so that it can share a process with OpenCV. Import `av` from this module.

The Linux wheels of both bundle libxcb-shm, libxcb-shape and libxcb-xfixes under the same sonames,
so the copies that load first serve both. PyAV's copies link to a private libxcb, and OpenCV's
window hangs when it calls them on a connection of the system's libxcb. OpenCV must load first.

On macOS both bundle libavdevice, and the Objective-C runtime warns of its duplicate classes,
which this package doesn't use.
"""

import sys
from contextlib import nullcontext

import cv2  # noqa: F401

from realtime.io.native_stderr import suppress_native_stderr

with suppress_native_stderr() if sys.platform == "darwin" else nullcontext():
    import av

__all__ = ["av"]

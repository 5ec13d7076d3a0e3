"""Local cameras, through OpenCV."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import cv2

from realtime.errors import InputError
from realtime.io.native_stderr import suppress_native_stderr
from realtime.sources.array_buffer import ArrayBuffer
from realtime.sources.live import LiveSource
from realtime.sources.source import DEFAULT_FPS, MAX_FPS, CameraMode, format_mode

CAMERA_INDICES = range(100)
"""OpenCV reads the hundreds digit of an index as a backend's id."""
PROBED_INDICES = range(16)
"""On Linux each camera takes two or more indices."""
PERMISSION_TIMEOUT_SECONDS = 30.0
"""On macOS a camera fails to open until the user has answered the permission dialog."""
PERMISSION_RETRY_SECONDS = 0.5
_DEFAULT_BACKENDS = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}

logger = logging.getLogger(__name__)


class CameraInfo(NamedTuple):
    device_index: int
    name: str | None
    mode: str | None
    """The size and frame rate as text, or None if the camera opens but sends no frames."""


class CameraConnection:
    def __init__(self, capture: cv2.VideoCapture, mode: CameraMode) -> None:
        self._capture = capture
        if mode != CameraMode():  # USB 2 carries large or fast modes only compressed.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        if mode.size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, mode.size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, mode.size[1])
        if mode.fps:
            capture.set(cv2.CAP_PROP_FPS, mode.fps)
        fps = capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps if 0 < fps < MAX_FPS else DEFAULT_FPS

    def read(self) -> ArrayBuffer | None:
        try:
            has_frame, image = self._capture.read()
        except cv2.error:  # Some drivers raise when the camera is unplugged.
            return None
        if has_frame and image.ndim == 2:  # An infrared camera.
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        return ArrayBuffer(image) if has_frame else None

    def close(self) -> None:
        self._capture.release()


def open_camera(device: int | str, mode: CameraMode) -> LiveSource:
    """Open a camera by its index or its device file."""
    connection = _connect(device, mode) or _wait_for_permission(device, mode)
    if connection is None:
        raise InputError(
            f"camera {device} doesn't exist, is in use or may not be opened: "
            "`aam cameras` lists those that work, and `aam demo` needs none"
        )
    return _start_source(device, mode, connection)


def probe_cameras() -> Iterator[CameraInfo]:
    """Yield each camera that opens."""
    names, mode = get_camera_names(), CameraMode()
    for index in sorted({*PROBED_INDICES, *names}):
        with suppress_native_stderr():  # On macOS, OpenCV prints a line for each absent index.
            connection = _connect(index, mode)
        if index == 0:  # One permission covers all cameras.
            connection = connection or _wait_for_permission(index, mode)
        if connection is not None:
            description = None
            with suppress(InputError), closing(_start_source(index, mode, connection)) as source:
                description = format_mode(source)
            yield CameraInfo(index, names.get(index), description)


def get_camera_names() -> dict[int, str]:
    """Return the system's name for each camera index. No camera is opened."""
    if sys.platform not in _DEFAULT_BACKENDS:
        return {}
    from cv2_enumerate_cameras import enumerate_cameras

    return {each.index: each.name for each in enumerate_cameras(_DEFAULT_BACKENDS[sys.platform])}


def _connect(device: int | str, mode: CameraMode) -> CameraConnection | None:
    if isinstance(device, int) and device not in CAMERA_INDICES:
        return None
    capture = cv2.VideoCapture(device)
    return CameraConnection(capture, mode) if capture.isOpened() else None


def _wait_for_permission(device: int | str, mode: CameraMode) -> CameraConnection | None:
    if sys.platform != "darwin" or device not in get_camera_names():
        return None
    logger.warning(
        "waiting up to %g s for permission to use the camera", PERMISSION_TIMEOUT_SECONDS
    )
    deadline = time.monotonic() + PERMISSION_TIMEOUT_SECONDS
    connection = None
    with suppress_native_stderr():
        while connection is None and time.monotonic() < deadline:
            time.sleep(PERMISSION_RETRY_SECONDS)
            connection = _connect(device, mode)
    return connection


def _start_source(device: int | str, mode: CameraMode, connection: CameraConnection) -> LiveSource:
    return LiveSource(f"camera {device}", connection, partial(_connect, device, mode))

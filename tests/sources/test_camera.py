"""Local cameras, against a fake of OpenCV's capture."""

import os
import time
from contextlib import closing
from types import SimpleNamespace

import cv2
import pytest

from realtime.errors import InputError
from realtime.sources import camera, live
from realtime.sources.factory import open_source
from realtime.sources.source import CameraMode
from support.commands import run_aam
from support.streaming import encode_number


@pytest.fixture
def devices(monkeypatch):
    """Camera 0 accepts any mode, camera 2 opens and sends nothing, and no other exists."""
    state = SimpleNamespace(refused_open_count=0)

    class FakeCapture:
        def __init__(self, index):
            state.refused_open_count -= 1
            self.index = index
            self.is_open = index in (0, 2) and state.refused_open_count < 0
            self.properties = {cv2.CAP_PROP_FRAME_WIDTH: 64, cv2.CAP_PROP_FRAME_HEIGHT: 48}
            self.set = self.properties.__setitem__
            if not self.is_open:
                os.write(2, b"OpenCV: camera failed to initialize\n")

        def isOpened(self):
            return self.is_open

        def get(self, name):
            return self.properties.get(name, 0)

        def read(self):
            time.sleep(0.01)
            size = self.get(cv2.CAP_PROP_FRAME_WIDTH), self.get(cv2.CAP_PROP_FRAME_HEIGHT)
            return self.index == 0, encode_number(1, size)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", FakeCapture)
    monkeypatch.setattr(camera, "get_camera_names", lambda: {0: "Front Camera"})
    monkeypatch.setattr(camera, "PERMISSION_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(live, "FIRST_FRAME_TIMEOUT_SECONDS", 1)
    return state


def test_size_and_fps_are_requested(devices):
    with closing(open_source("0", CameraMode((320, 240), 15))) as source:
        assert (source.read().image.shape, source.fps) == ((240, 320, 3), 15)


@pytest.mark.parametrize(
    ("index", "cause"),
    [(1, "doesn't exist"), (10**12, "doesn't exist"), (2, "sends no frames: another program")],
)
def test_camera_without_frames_is_explained(devices, index, cause):
    with pytest.raises(InputError, match=f"camera {index} .*{cause}"):
        open_source(index)


def test_macos_retries_listed_camera_until_permission_is_granted(devices, monkeypatch):
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform="darwin"))
    devices.refused_open_count = 3
    with closing(open_source(0)) as source:
        assert source.size == (64, 48)
    with pytest.raises(InputError, match="camera 1 doesn't exist"):
        open_source(1)
    monkeypatch.setattr(camera, "PERMISSION_TIMEOUT_SECONDS", 0.05)
    devices.refused_open_count = 10**6
    with pytest.raises(InputError, match="may not be opened"):
        open_source(0)


def test_cameras_command_lists_names_and_modes_without_native_messages(devices, capfd):
    status, stdout, error_lines = run_aam(capfd, "cameras")
    assert (status, error_lines) == (0, [])
    assert stdout.splitlines() == [
        "0: Front Camera, 64x48 at 30 frames per second",
        "2: opens, but sends no frames",
    ]

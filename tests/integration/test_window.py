"""The real window on a virtual display, driven by real key and mouse events."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

from realtime.drawing.colors import AMBER, DARK
from realtime.io.images import read_image
from support.streaming import (
    MjpegCamera,
    decode_number,
    encode_number,
    load_portrait,
    read_frames,
    read_records,
    start_aam,
    wait_until,
    write_clip,
)

TOOLS = ("Xvfb", "openbox", "wmctrl", "xdotool")
pytestmark = pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {TOOLS}")
VIEW_WIDTH, VIEW_HEIGHT = 640, 480
SCREEN_WIDTH, SCREEN_HEIGHT = 1280, 720


@contextmanager
def run_process(*command, **popen_options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **popen_options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def run_virtual_display():
    geometry = f"{SCREEN_WIDTH}x{SCREEN_HEIGHT}x24"
    command = "Xvfb", "-displayfd", "1", "-screen", "0", geometry, "-noreset"
    with run_process(*command, stdout=subprocess.PIPE, text=True) as server:
        yield {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}"}


@pytest.fixture(scope="module")
def display():
    with run_virtual_display() as environment, run_process("openbox", env=environment):
        query = ["wmctrl", "-m"]
        wait_until(lambda: subprocess.run(query, env=environment, capture_output=True).stdout)
        yield environment


@pytest.fixture(scope="module")
def slow_clip(tmp_path_factory):
    """Forty numbered frames, 100 seconds apart, so that playback never advances during a test."""
    path = tmp_path_factory.mktemp("clips") / "slow.mp4"
    return write_clip(path, map(encode_number, range(1, 41)), fps=0.01)


class WindowDriver:
    def __init__(self, environment, process):
        self.environment, self.process = environment, process
        wait_until(lambda: "aam - " in self.run_tool("wmctrl", "-l") or process.poll() is not None)
        self.window_id = self.run_tool("wmctrl", "-l").split()[0]

    def run_tool(self, *command):
        command = list(map(str, command))
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def press_key(self, key):
        self.run_tool("xdotool", "key", key)

    def click_at(self, x, y):
        self.run_tool("xdotool", "mousemove", "--window", self.window_id, x, y, "click", 1)

    def grab_screen(self, box=None):
        return np.array(ImageGrab.grab(box, xdisplay=self.environment["DISPLAY"]))[:, :, ::-1]

    def grab_view(self):
        """Return the frame in a window of the initial size, without the footer."""
        self.run_tool("xdotool", "mousemove", "--window", self.window_id, 0, 0)
        location = self.run_tool("xdotool", "getmouselocation").split()
        left, top = (int(field[2:]) for field in location[:2])
        return self.grab_screen((left, top, left + VIEW_WIDTH, top + VIEW_HEIGHT))

    def wait_for_number(self, number):
        wait_until(lambda: decode_number(self.grab_view()) == number)

    def wait_for_clean_exit(self):
        stdout, stderr = self.process.communicate(timeout=120)
        assert self.process.returncode == 0, stderr
        assert not [line for line in stderr.splitlines() if "Compiling" not in line]
        return stdout


@pytest.fixture
def open_window(display, tmp_path):
    processes = []

    def start(*arguments, **environment):
        processes.append(start_aam(*arguments, env=display | environment, cwd=tmp_path))
        return WindowDriver(display, processes[-1])

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_scrubbing_writes_each_frame_once_and_in_order(open_window, slow_clip, tmp_path):
    window = open_window("track", slow_clip, "--jsonl", "a.jsonl", "--video", "a.mp4")
    window.wait_for_number(1)
    for key, number in [("period", 2), ("period", 3), ("comma", 2), ("Left", 1), ("period", 2)]:
        window.press_key(key)
        window.wait_for_number(number)
    window.click_at(235, VIEW_HEIGHT + 14)  # Just past the middle of the seek bar.
    window.wait_for_number(21)
    window.press_key("s")
    wait_until((tmp_path / "snapshot-1.png").exists)
    window.run_tool("wmctrl", "-i", "-c", window.window_id)  # The close button.
    assert "21 frames" in window.wait_for_clean_exit()
    assert decode_number(read_image(tmp_path / "snapshot-1.png")) == 21
    expected = list(range(1, 22))
    assert [record["frame"] for record in read_records(tmp_path / "a.jsonl")] == expected
    assert [decode_number(frame.image) for frame in read_frames(tmp_path / "a.mp4")] == expected


def test_recording_plays_to_its_end_when_qt_is_told_to_use_wayland(open_window, tmp_path):
    write_clip(tmp_path / "a.mp4", map(encode_number, range(50)))
    window = open_window("track", "a.mp4", QT_QPA_PLATFORM="wayland")
    assert "50 frames" in window.wait_for_clean_exit()


def test_fullscreen_without_text_fills_the_screen_between_dark_bars(open_window, slow_clip):
    window = open_window("track", slow_clip)
    window.wait_for_number(1)
    window.press_key("t")
    window.press_key("f")
    # The 4:3 frame is 960 pixels wide, and only its first stripe, of 60, is white.
    expected = np.zeros((SCREEN_HEIGHT, SCREEN_WIDTH, 3))
    expected[:, :160] = expected[:, -160:] = DARK
    expected[:, 160:220] = 255
    wait_until(lambda: np.abs(window.grab_screen() - expected).mean() < 2)
    window.press_key("Escape")  # Leaves fullscreen, and does not quit.
    window.wait_for_number(1)
    window.press_key("q")
    window.wait_for_clean_exit()


def test_live_window_is_mirrored_and_survives_a_stall(open_window):
    with MjpegCamera(lambda _: encode_number(1)) as camera:
        window = open_window("track", camera.url)
        window.wait_for_number(1 << 15)
        camera.stalled = True
        window.wait_for_number(0)
        assert (window.grab_view()[:40] == AMBER).all(axis=2).any()
        camera.stalled = False
        window.wait_for_number(1 << 15)
        window.press_key("Escape")
        window.wait_for_clean_exit()


def test_mesh_key_shows_the_warped_face(open_window):
    image = np.full((480, 640, 3), (255, 0, 0), np.uint8)
    image[:256, 200:456] = load_portrait()

    def is_corner_gray():
        return np.ptp(window.grab_view()[410, 70]) == 0

    with MjpegCamera(lambda _: image) as camera:
        window = open_window("track", camera.url)
        wait_until(lambda: window.grab_view()[410, 70, 0] > 250 and not is_corner_gray())
        window.press_key("m")
        wait_until(is_corner_gray)
        window.press_key("q")
        assert "labels: front 100%" in window.wait_for_clean_exit()


def test_labels_are_printed_if_the_display_is_gone(slow_clip):
    with run_virtual_display() as environment:
        pass
    process = start_aam("track", slow_clip, env=environment)
    stdout, stderr = process.communicate(timeout=120)
    assert process.returncode == 0, stderr
    assert stdout.startswith("  0:00.0  no face\n")
    assert "40 frames" in stdout

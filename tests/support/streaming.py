"""Generated clips, and a loopback MJPEG camera that can stall, stop and restart."""

import base64
import itertools
import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from realtime.outputs.video import VideoWriter
from realtime.sources.factory import open_source
from realtime.sources.source import CameraMode

BIT_COUNT = 16


def encode_number(number, size=(128, 96)):
    """Return an image whose stripes encode `number` in binary. They survive lossy codecs."""
    stripes = np.array([[255 * (number >> bit & 1) for bit in range(BIT_COUNT)]], np.uint8)
    gray = cv2.resize(stripes, size, interpolation=cv2.INTER_NEAREST)
    return cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR)


def decode_number(image):
    row = image[len(image) // 2, :, 1]
    return sum(
        int(row[int((bit + 0.5) * len(row) / BIT_COUNT)] > 127) << bit for bit in range(BIT_COUNT)
    )


def wait_until(condition, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout_seconds} s"
        time.sleep(0.01)
    return outcome


class MjpegCamera:
    def __init__(self, render_image=encode_number, credentials=None, fps=30):
        self.render_image, self.credentials, self.fps = render_image, credentials, fps
        self.stalled = False
        self.send_times = {}
        """The `perf_counter` time at which each frame number was sent."""
        self.port = 0
        self._numbers = itertools.count(1)
        self.start()

    @property
    def url(self):
        user_info = f"{self.credentials}@" if self.credentials else ""
        return f"http://{user_info}127.0.0.1:{self.port}/video"

    def start(self):
        camera, killed = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                camera._serve(self, killed)

            def log_message(self, *_):
                pass

        self._killed = killed
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def kill(self):
        self._killed.set()
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, request, killed):
        token = base64.b64encode((self.credentials or "").encode()).decode()
        unauthorized = self.credentials and request.headers["Authorization"] != f"Basic {token}"
        request.send_response(401 if unauthorized else 200)
        request.send_header("WWW-Authenticate", 'Basic realm="camera"')
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        request.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while not unauthorized and not killed.wait(-time.perf_counter() % (1 / self.fps)):
            if self.stalled:
                continue
            number = next(self._numbers)
            self.send_times[number] = time.perf_counter()
            jpeg = cv2.imencode(".jpg", self.render_image(number))[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            try:
                request.wfile.write(head.encode() + jpeg + b"\r\n")
            except OSError:
                return

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def load_portrait(size=256):
    """scikit-image's public-domain astronaut, cropped so that her face fills over a third."""
    return cv2.resize(astronaut()[:256, 96:352, ::-1], (size, size))


def write_clip(path, images, times=None, fps=25):
    with closing(VideoWriter(path, fps, overwrite=True)) as video:
        for index, image in enumerate(images):
            video.write(image, times[index] if times else index / fps)
    return path


def run_ffmpeg(*arguments):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def start_aam(*arguments, **popen_options):
    """Start `aam` in its own process group, as a shell does."""
    command = [sys.executable, "-m", "realtime", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, start_new_session=True, **pipes | popen_options)


def read_records(path):
    """Return the complete JSON lines written to `path` so far."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def read_frames(path):
    with closing(open_source(path, CameraMode())) as recording:
        frames = list(iter(recording.read, None))
        recording.check_complete()
    return frames

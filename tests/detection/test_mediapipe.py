"""Tests against MediaPipe itself. AAM_TEST_DETECTOR_MODEL is the path of its model file."""

import os
import threading
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

import realtime
from realtime.detection import mediapipe as mediapipe_detector
from realtime.detection.mediapipe import MODEL_NAME, MediaPipeDetector
from realtime.errors import InputError
from realtime.geometry.box import compute_bounding_box

PORTRAIT = np.ascontiguousarray(astronaut()[:, :, ::-1])
FACE = (224, 127, 93)
"""The center and side of the square around the portrait's brows, jaw and chin."""
PORTRAIT_ROLL_DEGREES = -3


@pytest.fixture(scope="module")
def model():
    if not find_spec("mediapipe") or "AAM_TEST_DETECTOR_MODEL" not in os.environ:
        pytest.skip("needs the mediapipe extra and AAM_TEST_DETECTOR_MODEL")
    return Path(os.environ["AAM_TEST_DETECTOR_MODEL"])


@pytest.fixture(scope="module")
def detector(model):
    with closing(MediaPipeDetector(model)) as opened:
        yield opened


@pytest.fixture
def server(model, tmp_path, monkeypatch):
    """Serve `tmp_path / "served"` in place of the download host."""
    (tmp_path / "served").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as host:
        url = f"http://127.0.0.1:{host.server_port}/{MODEL_NAME}"
        monkeypatch.setattr(mediapipe_detector, "MODEL_URL", url)
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        yield tmp_path / "served" / MODEL_NAME
        host.shutdown()


@pytest.mark.parametrize("scale", [0.5, 1, 4])
def test_box_is_square_around_landmarks(detector, scale):
    (box,) = detector.find_in_frame(cv2.resize(PORTRAIT, None, fx=scale, fy=scale), [], False)
    assert np.divide(box[:3], scale) == pytest.approx(FACE, abs=9)


@pytest.mark.parametrize("roll", [-30, 25])
def test_box_roll_is_anticlockwise(detector, roll):
    rotated = cv2.warpAffine(PORTRAIT, cv2.getRotationMatrix2D(FACE[:2], roll, 1), (512, 512))
    (box,) = detector.find_in_frame(rotated, [], False)
    assert box.roll == pytest.approx(roll + PORTRAIT_ROLL_DEGREES, abs=10)


def test_detector_accepts_gray_bgr_and_bgra(detector):
    gray = cv2.cvtColor(PORTRAIT, cv2.COLOR_BGR2GRAY)
    with_alpha = cv2.cvtColor(PORTRAIT, cv2.COLOR_BGR2BGRA)
    for frame in (gray, gray[:, :, None], with_alpha, np.asfortranarray(PORTRAIT)):
        frame.flags.writeable = False
        assert detector.find_in_frame(frame, [], False)[0][:3] == pytest.approx(FACE, abs=9)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000, 3), (480, 640, 3)])
def test_blank_image_has_no_boxes(detector, shape):
    assert detector.find_in_image(np.zeros(shape, np.uint8)) == []


def test_fit_finds_small_face_once(model):
    image = np.full((1080, 1080, 3), 128, np.uint8)
    image[400:912, 500:1012] = PORTRAIT
    (face,) = realtime.fit(image, detector="mediapipe", detector_model=model)
    assert compute_bounding_box(face.landmarks - (500, 400))[:3] == pytest.approx(FACE, abs=9)


def test_detector_is_not_called_at_max_faces(model, monkeypatch):
    calls = []
    find = MediaPipeDetector.find_in_frame
    with closing(realtime.Tracker(detector="mediapipe", detector_model=model)) as tracker:
        monkeypatch.setattr(
            MediaPipeDetector,
            "find_in_frame",
            lambda *args, **kwargs: calls.append(1) or find(*args, **kwargs),
        )
        assert len(tracker.update(PORTRAIT, 0)) == 1
        assert calls
        calls.clear()
        for frame in range(1, 60):
            assert len(tracker.update(np.roll(PORTRAIT, frame, axis=1), frame / 30)) == 1
    assert not calls


def test_model_is_downloaded_once(model, server):
    server.write_bytes(model.read_bytes())
    MediaPipeDetector().close()
    server.unlink()
    with closing(MediaPipeDetector()) as detector:
        assert len(detector.find_in_frame(PORTRAIT, [], False)) == 1


def test_download_with_wrong_checksum_is_discarded(model, server, tmp_path):
    server.write_bytes(model.read_bytes()[:-1])
    with pytest.raises(InputError, match=r"checksum.*--detector-model"):
        MediaPipeDetector()
    assert not list((tmp_path / "cache").iterdir())


def test_download_error_names_option(server):
    with pytest.raises(InputError, match=r"network.*--detector-model"):
        MediaPipeDetector()


@pytest.mark.parametrize("kept_bytes", [0, 5, 1000, 150_000])
def test_damaged_model_error_names_file(model, tmp_path, kept_bytes):
    damaged = tmp_path / "truncated é.tflite"
    damaged.write_bytes(model.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=r"truncated é\.tflite is damaged"):
        MediaPipeDetector(damaged)


def test_missing_model_error_names_file(model, tmp_path):
    with pytest.raises(InputError, match=r"can't read .*absent\.tflite"):
        MediaPipeDetector(tmp_path / "absent.tflite")


def test_missing_package_error_names_extra(monkeypatch, tmp_path):
    def raise_not_found(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", raise_not_found)
    with pytest.raises(InputError, match=r"realtime-aam\[mediapipe\]"):
        MediaPipeDetector(tmp_path / MODEL_NAME)


def test_version_with_telemetry_is_rejected(monkeypatch, tmp_path):
    monkeypatch.setattr(metadata, "version", lambda name: "0.10.35")
    with pytest.raises(InputError, match="telemetry"):
        MediaPipeDetector(tmp_path / MODEL_NAME)

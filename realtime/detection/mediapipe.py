"""MediaPipe's short-range face detector, as an optional source of boxes."""

import cmath
import contextlib
import itertools
import math
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from realtime.errors import InputError
from realtime.geometry.box import Box, suppress_overlaps

# The URL and checksum from MediaPipe's build files. Its 0.10.21 wheel contains the same file.
MODEL_NAME = "face_detection_short_range.tflite"
MODEL_URL = (
    f"https://storage.googleapis.com/mediapipe-assets/{MODEL_NAME}?generation=1677044301978921"
)
MODEL_SHA256 = "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8"
DOWNLOAD_TIMEOUT_SECONDS = 15
MAX_MODEL_BYTES = 20_000_000
"""The expected file has 230,000."""
FIRST_TELEMETRY_VERSION = (0, 10, 35)

# From its box to the square around the 68 landmarks, in sides of its box: medians on 300w/train.
CENTER_OFFSET = 0.059
SIDE_RATIO = 0.962

MAX_SIDE_PIXELS = 512
"""Larger images are downscaled first. The network's input has 128."""
NEIGHBORHOOD_SCALE = 8
"""The side of the region that is searched around a lost face, in box sizes."""
_TO_RGB = {1: cv2.COLOR_GRAY2RGB, 3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGB}
_INSTALL_HINT = "install the extra with pip install 'realtime-aam[mediapipe]'"


class MediaPipeDetector:
    def __init__(self, model_path: str | Path | None = None) -> None:
        """If `model_path` is None, download the model once into the user's cache directory."""
        self._mediapipe = _import_mediapipe()
        path = _download_model() if model_path is None else Path(model_path)
        tasks = self._mediapipe.tasks
        options = tasks.vision.FaceDetectorOptions(
            tasks.BaseOptions(model_asset_buffer=_read_model(path))
        )
        try:
            self._detector = tasks.vision.FaceDetector.create_from_options(options)
        except OSError as error:
            raise InputError(
                f"MediaPipe can't load ({error}): on Debian or Ubuntu, install libegl1 and libgles2"
            ) from None
        except (RuntimeError, ValueError):
            raise _create_invalid_model_error(path) from None
        try:
            # A different MediaPipe model loads without an error, and fails only when it is run.
            self._detect_boxes(np.zeros((8, 8), np.uint8), 0, 0)
        except (RuntimeError, ValueError):
            with contextlib.suppress(RuntimeError, ValueError):
                self.close()
            raise _create_invalid_model_error(path) from None

    def find_in_image(self, image: np.ndarray) -> list[Box]:
        """Search the whole image and, for smaller faces, nine overlapping quarters."""
        boxes = self._detect_boxes(image, 0, 0)
        height, width = image.shape[0] // 2, image.shape[1] // 2
        if height and width:
            corners = itertools.product((0, height // 2, height), (0, width // 2, width))
            for top, left in corners:
                quarter = image[top : top + height, left : left + width]
                boxes += self._detect_boxes(quarter, left, top)
        return suppress_overlaps(boxes)

    def find_in_frame(
        self, frame: np.ndarray, known_boxes: Sequence[Box], is_exhaustive: bool
    ) -> list[Box]:
        return sorted(self._detect_boxes(frame, 0, 0), key=lambda box: -box.size)

    def find_near(self, frame: np.ndarray, box: Box, known_boxes: Sequence[Box]) -> list[Box]:
        height, width = frame.shape[:2]
        side = max(1, int(NEIGHBORHOOD_SCALE * box.size))
        if side >= max(height, width):
            return []
        left = max(0, min(int(box.x) - side // 2, width - side))
        top = max(0, min(int(box.y) - side // 2, height - side))
        return self._detect_boxes(frame[top : top + side, left : left + side], left, top)

    def close(self) -> None:
        detector, self._detector = self._detector, None
        if detector is not None:
            detector.close()

    def _detect_boxes(self, crop: np.ndarray, left: int, top: int) -> list[Box]:
        """Return the boxes in `crop`, in the coordinates of the image that it was cut from."""
        height, width = crop.shape[:2]
        step = max(1, max(height, width) / MAX_SIDE_PIXELS)
        reduced = cv2.resize(crop, (math.ceil(width / step), math.ceil(height / step)))
        rgb = cv2.cvtColor(reduced, _TO_RGB[reduced.shape[2] if reduced.ndim == 3 else 1])
        image = self._mediapipe.Image(self._mediapipe.ImageFormat.SRGB, rgb)
        boxes = []
        for detection in self._detector.detect(image).detections:
            bounds = detection.bounding_box
            right_eye, left_eye, _, mouth = (
                complex(point.x * width, point.y * height) for point in detection.keypoints[:4]
            )
            # The line from the eyes to the mouth keeps the roll defined in profile.
            angle = cmath.phase(left_eye - right_eye - 1j * (mouth - (left_eye + right_eye) / 2))
            side = step * max(bounds.width, bounds.height)
            center = complex(
                bounds.origin_x + bounds.width / 2, bounds.origin_y + bounds.height / 2
            )
            center = (
                complex(left, top) + step * center + 1j * cmath.rect(CENTER_OFFSET * side, angle)
            )
            score, roll = detection.categories[0].score, -math.degrees(angle)
            boxes.append(Box(center.real, center.imag, SIDE_RATIO * side, score, roll))
        return boxes


def _import_mediapipe() -> Any:
    try:
        version = metadata.version("mediapipe")
        if tuple(map(int, re.findall(r"\d+", version))) >= FIRST_TELEMETRY_VERSION:
            raise InputError(
                f"MediaPipe {version} sends telemetry, so it isn't used: {_INSTALL_HINT}"
            )
        import mediapipe
    except ImportError:
        raise InputError(f"the mediapipe detector needs MediaPipe: {_INSTALL_HINT}") from None
    return mediapipe


def _download_model() -> Path:
    try:
        import pooch
    except ImportError:
        raise InputError(f"downloading MediaPipe's model needs pooch: {_INSTALL_HINT}") from None
    directory = pooch.os_cache("realtime-aam")
    downloader = pooch.HTTPDownloader(timeout=DOWNLOAD_TIMEOUT_SECONDS)
    try:
        return Path(
            pooch.retrieve(MODEL_URL, MODEL_SHA256, MODEL_NAME, directory, None, downloader)
        )
    except OSError as error:
        cause = f"can't write to {directory}" if error.filename else "the network or server failed"
    except ValueError:
        cause = "the downloaded file has the wrong checksum"
    raise InputError(
        f"can't download MediaPipe's model: {cause}. Download {MODEL_URL} manually, "
        "and pass its path to --detector-model"
    )


def _read_model(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from None
    if content[4:8] != b"TFL3" or len(content) > MAX_MODEL_BYTES:
        raise _create_invalid_model_error(path)
    return content


def _create_invalid_model_error(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or isn't MediaPipe's {MODEL_NAME}")

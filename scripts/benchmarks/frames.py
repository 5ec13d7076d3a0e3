"""Input frames. The peers' interpreter imports this module, so it uses only NumPy and OpenCV.

A `Source` is a `functools.partial` of a module-level function that yields frames. For timing it
must come from this module, because each side then decodes the frames in its own process.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np

Frames = Iterator[tuple[np.ndarray, float]]
"""BGR images, each with its timestamp in seconds."""
Source = Callable[[], Frames]

FRAME_RATE = 30
FULL_HD_SIZE = (1920, 1080)


def read_image(path: Path) -> np.ndarray:
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    assert image is not None, path
    return image


def read_clip(path: Path, max_frames: int | None = None, step: int = 1) -> Frames:
    capture = cv2.VideoCapture(str(path))
    if not capture.isOpened():
        raise FileNotFoundError(f"cannot open the clip {path}")
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    for index in islice(count(), max_frames):
        success, image = capture.read()
        if not success:
            break
        if index % step == 0:
            yield image, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


def read_images(paths: Sequence[Path]) -> Frames:
    return ((read_image(path), 0.0) for path in paths)


def resize_frames(source: Source, size: tuple[int, int]) -> Frames:
    return ((cv2.resize(image, size), timestamp) for image, timestamp in source())


def scale_frames(source: Source, scales: Sequence[float]) -> Frames:
    for (image, timestamp), scale in zip(source(), scales, strict=True):
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        yield cv2.resize(image, None, fx=scale, fy=scale, interpolation=method), timestamp


def pad_frames(source: Source, margin: int) -> Frames:
    for image, timestamp in source():
        yield np.pad(image, [(margin, margin), (margin, margin), (0, 0)], "edge"), timestamp


def crop_columns(source: Source, left: float, right: float) -> Frames:
    """Keep the columns between the fractions `left` and `right` of the width."""
    for image, timestamp in source():
        width = image.shape[1]
        yield image[:, round(left * width) : round(right * width)].copy(), timestamp


def tile_frames(source: Source) -> Frames:
    """Repeat each frame on a 2 x 2 grid."""
    return ((np.tile(image, (2, 2, 1)), timestamp) for image, timestamp in source())


def hold_last_frame(source: Source, frame_count: int, fps: float = FRAME_RATE) -> Frames:
    *_, (image, _) = source()
    return ((image, index / fps) for index in range(frame_count))


def add_noise(source: Source, noise_levels: float, gain: float = 1) -> Frames:
    """Multiply each frame by `gain` and add Gaussian noise of `noise_levels` to each channel."""
    rng = np.random.default_rng(0)
    for image, timestamp in source():
        noise = noise_levels * rng.standard_normal(image.shape, np.float32)
        yield (np.float32(gain) * image + noise).round().clip(0, 255).astype(np.uint8), timestamp


def paste_frames(source: Source, background: Source, corners: Sequence[tuple[int, int]]) -> Frames:
    """Paste each image on the first frame of `background` at 1080p, at its (left, top) corner."""
    background_image, _ = next(resize_frames(background, FULL_HD_SIZE))
    for (image, timestamp), (left, top) in zip(source(), corners, strict=True):
        frame = background_image.copy()
        region = frame[top : top + image.shape[0], left : left + image.shape[1]]
        region[:] = image[: region.shape[0], : region.shape[1]]
        yield frame, timestamp


def shift_frames(source: Source, shifts: Sequence[float]) -> Frames:
    """Translate each frame to the right by its entry of `shifts`, in pixels."""
    for (image, timestamp), shift in zip(source(), shifts, strict=True):
        matrix, size = np.array([[1, 0, shift], [0, 1, 0]]), image.shape[1::-1]
        yield cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE), timestamp


def interrupt_frames(source: Source, background: Source, is_shown: Sequence[bool]) -> Frames:
    """Replace the frames where `is_shown` is false with the last frame of `background`."""
    *_, (empty_image, _) = background()
    for index, ((image, _), shown) in enumerate(zip(source(), is_shown, strict=False)):
        yield image if shown else cv2.resize(empty_image, image.shape[1::-1]), index / FRAME_RATE

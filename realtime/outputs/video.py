"""Video output that browsers play: H.264 in MP4."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from realtime.errors import InputError
from realtime.io.files import open_output
from realtime.outputs import video_encoder

PIPE_BYTES = 2**18


class VideoWriter:
    """Writes BGR frames, each at its own timestamp.

    The encoder is a separate process, so the file is finished even if this process is killed.
    The first frame sets the size. A frame of another size is scaled to fit, between black bars.
    """

    def __init__(self, path: Path, fps: float, overwrite: bool = False) -> None:
        self._path = path
        self._fps = fps
        self._file = open_output(path, overwrite)  # Kept open, or a FIFO's reader would see an end.
        self._encoder: subprocess.Popen[bytes] | None = None
        self._size = 0, 0

    def write(self, image: np.ndarray, timestamp: float) -> None:
        height, width = image.shape[:2]
        if height % 2 or width % 2:  # Browsers play only 4:2:0, whose sides are even.
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        size = image.shape[1], image.shape[0]
        if self._encoder is None:
            self._size, self._encoder = size, self._start_encoder(size)
        elif size != self._size:
            image = _letterbox_image(image, self._size)
        assert self._encoder.stdin is not None
        try:
            self._encoder.stdin.write(video_encoder.FRAME_HEADER.pack(timestamp))
            self._encoder.stdin.write(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).data)
            self._encoder.stdin.flush()
        except OSError:  # The encoder has exited, and `close` raises its error.
            self.close()

    def close(self) -> None:
        if self._file.closed:
            return
        with self._file:
            output = b"" if self._encoder is None else self._encoder.communicate()[0]
        if self._encoder is None:
            if self._path.is_file():  # A video without frames is not a valid MP4.
                self._path.unlink()
        elif self._encoder.returncode:
            cause = output.decode(errors="replace").strip() or "the encoder stopped"
            raise InputError(f"can't write {self._path}: {cause}")

    def _start_encoder(self, size: tuple[int, int]) -> subprocess.Popen[bytes]:
        arguments = map(str, (self._path.absolute(), self._fps, *size))
        return subprocess.Popen(
            [sys.executable, "-P", video_encoder.__file__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C must not reach it.
            pipesize=PIPE_BYTES,
        )


def _letterbox_image(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Scale `image` without distortion, and center it on a black image of `size`."""
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    width, height = (max(1, round(scale * side)) for side in image.shape[1::-1])
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    result = np.zeros((size[1], size[0], 3), np.uint8)
    result[top : top + height, left : left + width] = cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA
    )
    return result

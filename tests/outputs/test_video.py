"""The video writer and its encoder process."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from realtime.errors import InputError
from support.streaming import encode_number, read_frames, wait_until, write_clip
from support.videos import decode_numbers


@pytest.mark.parametrize("size", [(128, 96), (130, 50), (1280, 720)])
def test_frames_of_any_row_alignment_are_encoded(tmp_path, size):
    path = write_clip(tmp_path / "a.mp4", [encode_number(number, size) for number in (5, 900)])
    assert decode_numbers(read_frames(path)) == [5, 900]


def test_frame_of_another_size_is_letterboxed(tmp_path):
    images = [np.full(shape, 255, np.uint8) for shape in [(128, 64, 3), (64, 128, 3)]]
    image = read_frames(write_clip(tmp_path / "a.mp4", images))[1].image
    assert image.shape == (128, 64, 3)
    assert np.flatnonzero(image[:, 32, 1] > 127).tolist() == list(range(48, 80))


def test_video_without_frames_leaves_no_file(tmp_path):
    assert not write_clip(tmp_path / "a.mp4", []).exists()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_fifo_gets_a_playable_stream(tmp_path):
    os.mkfifo(tmp_path / "fifo.mp4")
    with ThreadPoolExecutor() as executor:
        data = executor.submit((tmp_path / "fifo.mp4").read_bytes)
        write_clip(tmp_path / "fifo.mp4", map(encode_number, [1, 2, 3]))
    (tmp_path / "copy.mp4").write_bytes(data.result())
    assert decode_numbers(read_frames(tmp_path / "copy.mp4")) == [1, 2, 3]


def test_file_is_finished_after_the_writer_dies(tmp_path):
    code = """
import os, sys, numpy, pathlib
from realtime.outputs.video import VideoWriter
writer = VideoWriter(pathlib.Path(sys.argv[1]), 25)
for index in range(10):
    writer.write(numpy.zeros((16, 16, 3), numpy.uint8), index / 25)
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.mp4"], check=True)

    def count_frames():
        try:
            return len(read_frames(tmp_path / "a.mp4"))
        except InputError:
            return 0

    assert wait_until(count_frames, timeout_seconds=60) == 10

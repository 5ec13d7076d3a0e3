"""Generated videos whose frames show their own number, and helpers to convert them."""

import numpy as np

from support.streaming import decode_number, encode_number, run_ffmpeg, write_clip

FRAME_COUNT = 75
FPS = 25
UNEVEN_TIMESTAMPS = np.cumsum([0] + [0.02] * 40 + [0.3, 0.1] * 8).tolist()


def write_numbered_clip(path, timestamps=None):
    """The lower rows hold noise, so that the frames make up most of any container's size."""
    rng = np.random.default_rng(0)
    count = len(timestamps) if timestamps else FRAME_COUNT
    images = [encode_number(number) for number in range(1, count + 1)]
    for image in images:
        image[-16:] = rng.integers(0, 256, image[-16:].shape)
    return write_clip(path, images, timestamps, FPS)


def convert_video(source, path, options=""):
    run_ffmpeg("-i", source, *options.split(), path)
    return path


def decode_numbers(frames):
    return [decode_number(frame.image) for frame in frames]


def join_files(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path

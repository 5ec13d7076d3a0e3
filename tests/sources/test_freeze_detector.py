from itertools import groupby

import cv2
import numpy as np
import pytest

from realtime.io.pyav import av
from realtime.sources.freeze_detector import FreezeDetector
from support.streaming import load_portrait

FPS = 10
PORTRAIT = load_portrait()[:, :, 1]


def generate_frames(count, sway_pixels, noise_levels=2):
    random = np.random.default_rng(0)
    for index in range(count):
        matrix = np.array([[1, 0, sway_pixels * np.sin(index / 6)], [0, 1, 0]])
        image = cv2.warpAffine(PORTRAIT, matrix, (256, 256), borderMode=cv2.BORDER_REFLECT)
        yield (image + random.normal(0, noise_levels, image.shape)).clip(0, 255).astype(np.uint8)


def compress(images, crf):
    """Return `images` after H.264 encoding with a key frame every 2 s."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.framerate = 256, 256, "yuv420p", FPS
    encoder.options = {"crf": str(crf), "g": str(2 * FPS), "preset": "faster", "threads": "1"}
    frames = [
        av.VideoFrame.from_ndarray(image, "gray").reformat(format="yuv420p") for image in images
    ]
    for index, frame in enumerate(frames):
        frame.pts = index
    packets = [packet for frame in [*frames, None] for packet in encoder.encode(frame)]
    return [
        frame.to_ndarray(format="gray")
        for packet in [*packets, None]
        for frame in decoder.decode(packet)
    ]


def detect(images):
    detector = FreezeDetector()
    return [detector.update(image) for image in images]


def get_longest_run(flags):
    return max((len(list(run)) for is_frozen, run in groupby(flags) if is_frozen), default=0)


def test_identical_frames_are_frozen():
    assert detect([PORTRAIT] * 3 + [PORTRAIT[::-1]]) == [False, True, True, False]


def test_sensor_noise_is_not_frozen():
    assert not any(detect(generate_frames(20, sway_pixels=0, noise_levels=0.5)))


def test_repeats_are_frozen_across_key_frames():
    live = list(generate_frames(FPS, sway_pixels=4))
    flags = detect(compress(live + live[-1:] * 6 * FPS, crf=23))
    assert not any(flags[:FPS])
    assert all(flags[2 * FPS + 2 :])


@pytest.mark.parametrize("crf", [23, 35])
def test_slight_motion_is_not_frozen_after_encoding(crf):
    flags = detect(compress(generate_frames(6 * FPS, sway_pixels=1), crf))
    assert get_longest_run(flags) < 1.5 * FPS


@pytest.mark.parametrize("gain", [1, 0.1])
def test_small_change_in_static_scene_is_not_frozen(gain):
    changed = PORTRAIT.copy()
    changed[95:105, 100:160] = 0
    images = [(gain * image).astype(np.uint8) for image in [PORTRAIT] * 10 + [changed]]
    assert detect(images)[-2:] == [True, False]


def test_clock_overlay_does_not_hide_freeze():
    images = [
        cv2.putText(PORTRAIT.copy(), f"12:00:0{second}", (5, 250), 0, 0.7, 255, 2)
        for second in range(4)
    ]
    assert all(detect(images)[1:])


def test_change_of_frame_size_is_not_frozen():
    assert detect([PORTRAIT, PORTRAIT[:100]]) == [False, False]

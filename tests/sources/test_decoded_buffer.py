"""Decoded frames are upright, have square pixels, and keep dark levels."""

import cv2
import numpy as np
import pytest

from realtime.io.pyav import av
from support.streaming import read_frames, write_clip
from support.videos import convert_video, join_files

# A dark frame of blocks of distinct levels. No rotation or flip leaves it the same.
LEVELS = np.array([[0, 8, 16, 24], [32, 40, 200, 48]], np.uint8)
PATTERN = cv2.resize(LEVELS, (200, 100), interpolation=cv2.INTER_NEAREST)


@pytest.fixture(scope="module")
def pattern_clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("pattern") / "pattern.mp4"
    return write_clip(path, [cv2.cvtColor(PATTERN, cv2.COLOR_GRAY2BGR)] * 4)


def assert_shows(frame, expected):
    assert frame.buffer.size == expected.shape[::-1]
    for image in frame.buffer.to_gray(), frame.image[..., 1]:
        assert image.shape == expected.shape
        centers = np.s_[25::50, 25::50]
        assert np.abs(image[centers].astype(int) - expected[centers]).max() <= 3


@pytest.mark.parametrize(
    "options",
    [
        "-pix_fmt yuv420p",
        "-pix_fmt yuvj420p",
        "-pix_fmt yuv422p10le",
        "-pix_fmt gray -c:v ffv1",
        "-pix_fmt gray16le -c:v ffv1",
        "-pix_fmt yuyv422 -c:v rawvideo",
        "-pix_fmt rgb24 -c:v png",
        "-colorspace bt709",
        "-colorspace ycgco",
        "-bsf:v h264_metadata=matrix_coefficients=3:colour_primaries=3:transfer_characteristics=3",
    ],
)
def test_pixel_formats_give_the_same_levels(pattern_clip, tmp_path, options):
    path = convert_video(pattern_clip, tmp_path / "converted.mkv", options)
    assert_shows(read_frames(path)[-1], PATTERN)


def test_bright_frame_gives_the_decoder_luma_without_a_copy(tmp_path):
    path = write_clip(tmp_path / "bright.mp4", [np.full((64, 1280, 3), 255, np.uint8)] * 2)
    gray = read_frames(path)[0].buffer.to_gray()
    assert (gray == 235).all() and not gray.flags.writeable


def test_bgr_keeps_colors_and_is_writable(tmp_path):
    path = write_clip(tmp_path / "color.mp4", [np.full((32, 34, 3), (30, 90, 200), np.uint8)] * 2)
    image = read_frames(path)[0].image
    assert image[9, 9].tolist() == pytest.approx([30, 90, 200], abs=4)
    assert image.flags.writeable and image.flags.c_contiguous


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bitstream.ts", "-vf scale=100:100 -c:v libx264"),
        ("narrow_pixels.mp4", "-vf scale=300:100"),
        ("container.mkv", "-vf scale=100:100,setsar=1 -aspect 2"),
        ("container.wmv", "-vf scale=100:100 -q:v 1"),
    ],
)
def test_non_square_pixels_are_scaled_to_display_width(pattern_clip, tmp_path, name, options):
    assert_shows(read_frames(convert_video(pattern_clip, tmp_path / name, options))[-1], PATTERN)


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_display_matrix_is_applied(pattern_clip, tmp_path, quarter_turns, is_mirrored):
    anamorphic = convert_video(pattern_clip, tmp_path / "anamorphic.mp4", "-vf scale=100:100")
    with av.open(anamorphic) as source, av.open(tmp_path / "tagged.mp4", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90 * quarter_turns, hflip=is_mirrored)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    expected = np.rot90(PATTERN, quarter_turns)
    assert_shows(read_frames(tmp_path / "tagged.mp4")[-1], expected[:, :: -1 if is_mirrored else 1])


def test_frames_follow_changes_of_size_and_pixel_shape(pattern_clip, tmp_path):
    filters = ["transpose=2", "null", "scale=100:100"]
    parts = [
        convert_video(pattern_clip, tmp_path / f"{index}.ts", f"-vf {each} -c:v libx264 -bf 0")
        for index, each in enumerate(filters)
    ]
    frames = read_frames(join_files(tmp_path / "joined.ts", *parts))
    assert len(frames) == 12
    for frame in frames:
        assert_shows(frame, np.rot90(PATTERN) if frame.number <= 4 else PATTERN)

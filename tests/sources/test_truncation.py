"""Complete files pass, and truncated or damaged ones say where."""

from contextlib import closing, suppress

import numpy as np
import pytest

from realtime.errors import InputError
from realtime.sources.factory import open_source
from support.streaming import read_frames
from support.videos import FRAME_COUNT, convert_video, decode_numbers

LONGER_AUDIO = "-f lavfi -i sine=d=4 -b:a 32k"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("late_start.mp4", "-output_ts_offset 10 -movflags faststart"),
        ("fragmented.mp4", "-g 10 -movflags frag_keyframe+empty_moov"),
        ("longer_audio.mkv", LONGER_AUDIO),
        ("no_duration.webm", "-live 1 -c:v libvpx"),
        ("b_frames.avi", "-c:v mpeg4 -bf 2"),
        ("longer_audio.wmv", LONGER_AUDIO),
        ("silent.wmv", ""),
        ("a.gif", ""),
        ("a.apng", ""),
        ("a.flv", ""),
        ("a.ogv", "-g 10"),
        ("a.ts", "-c:v libx264"),
        ("a.m2ts", "-c:v libx264"),
        ("a.y4m", ""),
    ],
)
def test_complete_file_passes_and_truncated_file_reports_its_end(clip, tmp_path, name, options):
    path = convert_video(clip, tmp_path / name, options)
    assert len(read_frames(path)) == FRAME_COUNT
    data = path.read_bytes()
    for fraction in 0.51, 0.77:
        path.write_bytes(data[: int(fraction * len(data)) | 1])
        with closing(open_source(path)) as source:
            frames = list(iter(source.read, None))
            with pytest.raises(InputError, match="is truncated") as error:
                source.check_complete()
        assert 10 < len(frames) < FRAME_COUNT
        assert f"ends at {frames[-1].timestamp + 0.04:.1f} s" in str(error.value)
        assert f"after frame {len(frames)};" in str(error.value)


def test_truncation_keeps_every_complete_frame(clip, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:-10])
    with closing(open_source(tmp_path / "cut.mp4")) as source:
        assert decode_numbers(iter(source.read, None)) == list(range(1, FRAME_COUNT))
        with pytest.raises(InputError, match=f"after frame {FRAME_COUNT - 1}"):
            source.check_complete()


@pytest.mark.parametrize("name", ["a.gif", "a.mkv", "a.wmv", "a.mp4"])
@pytest.mark.parametrize("padding", [b"\r\n", bytes(512)])
def test_padding_after_the_end_is_not_truncation(clip, tmp_path, name, padding):
    path = convert_video(clip, tmp_path / name)
    path.write_bytes(path.read_bytes() + padding)
    assert len(read_frames(path)) == FRAME_COUNT


def test_stopping_early_reports_nothing(clip, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:-10])
    with closing(open_source(tmp_path / "cut.mp4")) as source:
        assert source.read().number == 1
        source.check_complete()


def test_damage_in_the_middle_is_skipped_and_reported(clip, tmp_path):
    path = convert_video(clip, tmp_path / "damaged.mp4", "-g 5")
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(5000))
    with closing(open_source(path)) as source:
        assert decode_numbers(iter(source.read, None))[-1] == FRAME_COUNT
        with pytest.raises(InputError, match=r"frames are missing after 1\.\d s"):
            source.check_complete()


@pytest.mark.parametrize(
    "suffix", [".mp4", ".mkv", ".avi", ".wmv", ".gif", ".ogv", ".ts", ".flv", ".h264"]
)
def test_random_damage_gives_ordered_frames_or_input_error(clip, tmp_path, suffix):
    path = convert_video(clip, tmp_path / f"a{suffix}", "-frames:v 12 -g 4 -s 32x32")
    original, rng, frame_count = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(25):
        data = np.frombuffer(original, np.uint8).copy()
        data[rng.integers(len(data), size=6)] = rng.integers(256, size=6)
        path.write_bytes(data[: rng.choice([len(data), rng.integers(len(data))])].tobytes())
        with suppress(InputError), closing(open_source(path)) as source:
            frames = list(iter(source.read, None))
            frame_count += len(frames)
            assert (np.diff([frame.timestamp for frame in frames]) > 0).all()
            assert frames[-1].image.shape[:2] == frames[-1].buffer.to_gray().shape
            source.seek(0.3)
            assert source.read().number >= 1
            source.check_complete()
    assert frame_count > 0

"""Video files: timestamps, frame numbers and seeks."""

import os
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from realtime.errors import InputError
from realtime.sources.decoder import VideoDecoder
from realtime.sources.factory import open_source
from realtime.sources.source import CameraMode
from support.streaming import decode_number, read_frames, run_ffmpeg
from support.videos import (
    FPS,
    FRAME_COUNT,
    UNEVEN_TIMESTAMPS,
    convert_video,
    decode_numbers,
    join_files,
)

ALL_NUMBERS = list(range(1, FRAME_COUNT + 1))
needs_fifo = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


def get_timestamps(frames):
    return [frame.timestamp for frame in frames]


def feed_fifo(path, data):
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=(data,), daemon=True).start()
    return path


def test_uneven_timestamps_survive_writing_and_reading(uneven_clip):
    frames = read_frames(uneven_clip)
    assert decode_numbers(frames) == [frame.number for frame in frames]
    assert get_timestamps(frames) == pytest.approx(UNEVEN_TIMESTAMPS, abs=1e-4)


def test_timestamp_gap_is_kept(clip, tmp_path):
    path = convert_video(clip, tmp_path / "gap.mkv", r"-vf setpts=PTS+60*gte(N\,30)/TB -vsync vfr")
    assert get_timestamps(read_frames(path))[29:31] == pytest.approx([1.16, 61.2])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b_frames.mp4", "-g 8"),
        ("open_gop.mp4", "-g 8 -x264-params open-gop=1"),
        ("late_start.mkv", "-g 8 -output_ts_offset 10"),
        ("stream.ts", "-g 8 -c:v libx264"),
    ],
)
def test_seek_gives_exact_frame_number_at_uneven_rate(uneven_clip, tmp_path, name, options):
    path = convert_video(uneven_clip, tmp_path / name, f"-vsync 0 -enc_time_base 1:1000 {options}")
    with closing(open_source(path)) as source:
        for number in (50, 57, 42, 41, 20, 1, 45):
            source.seek(UNEVEN_TIMESTAMPS[number - 1] + 0.01)
            frame = source.read()
            assert (frame.number, decode_number(frame.image)) == (number, number)
            assert frame.timestamp == pytest.approx(UNEVEN_TIMESTAMPS[number - 1])
        assert source.read().number == 46


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mpeg4.avi", "-g 8 -bf 2 -q:v 2"),
        ("h264.avi", "-g 8 -c:v libx264"),
        ("program.mpg", "-g 8 -bf 2 -q:v 2"),
        ("bare.h264", "-g 8"),
    ],
)
def test_seek_works_without_presentation_timestamps(clip, tmp_path, name, options):
    path = convert_video(clip, tmp_path / name, options)
    assert get_timestamps(read_frames(path)) == pytest.approx(np.arange(FRAME_COUNT) / FPS)
    with closing(open_source(path)) as source:
        for seconds, number in [(2.0, 51), (99, 75), (0.7, 18), (-1, 1)]:
            source.seek(seconds)
            frame = source.read()
            assert (frame.number, decode_number(frame.image)) == (number, number)


def test_seek_decodes_only_from_nearest_keyframe(clip, tmp_path, monkeypatch):
    path = convert_video(clip, tmp_path / "keyframes.mp4", "-g 5")
    decoded_buffers, decode_frames = [], VideoDecoder.decode_frames

    def record_frames(*arguments):
        for buffer in decode_frames(*arguments):
            decoded_buffers.append(buffer)
            yield buffer

    monkeypatch.setattr(VideoDecoder, "decode_frames", record_frames)
    with closing(open_source(path)) as source:
        source.seek(2.8)
        assert source.read().number == 71
    assert len(decoded_buffers) <= 7


def test_edit_list_hides_frames_without_error(clip, tmp_path):
    run_ffmpeg("-ss", 2, "-i", clip, "-c", "copy", tmp_path / "trimmed.mp4")
    assert decode_numbers(read_frames(tmp_path / "trimmed.mp4")) == ALL_NUMBERS[50:]


@pytest.mark.parametrize(
    ("name", "options"), [("a.h264", ""), ("a.hevc", "-x265-params log-level=0")]
)
def test_bare_stream_is_timed_at_its_stated_rate(clip, tmp_path, name, options):
    run_ffmpeg("-r", 5, "-i", clip, "-frames:v", 20, *options.split(), tmp_path / name)
    assert get_timestamps(read_frames(tmp_path / name)) == pytest.approx(np.arange(20) / 5)


def test_stream_without_rate_warns_and_takes_fps(clip, tmp_path, caplog):
    path = convert_video(clip, tmp_path / "camera.mjpeg")
    assert read_frames(path)[1].timestamp == 1 / 25
    assert "states no frame rate: assuming 25" in caplog.text
    with closing(open_source(path, CameraMode(fps=4))) as source:
        assert get_timestamps([source.read(), source.read()]) == [0, 0.25]


def test_fps_is_rejected_for_file_with_timestamps(clip):
    with pytest.raises(InputError, match="has its own timestamps"):
        open_source(clip, CameraMode(fps=4))


def test_timestamps_continue_after_clock_restart(clip, tmp_path):
    first = convert_video(clip, tmp_path / "first.ts", "-c:v libx264 -g 8")
    second = convert_video(clip, tmp_path / "second.ts", "-c:v libx264 -g 8 -vf fps=5")
    path = join_files(tmp_path / "joined.ts", first, second)
    assert get_timestamps(read_frames(path))[74:78] == pytest.approx([2.96, 3, 3.2, 3.4])
    with closing(open_source(path)) as source:
        for seconds, number in [(3.3, 77), (2, 51)]:
            source.seek(seconds)
            assert source.read().number == number


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid these names")
@pytest.mark.parametrize("name", ["caf\udce9.mp4", "pipe:1.mp4", "100%d.mp4", "a[1]*.mp4"])
def test_special_file_names_are_read(clip, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).symlink_to(clip)
    assert len(read_frames(name)) == FRAME_COUNT


def test_text_and_audio_are_not_videos(tmp_path):
    (tmp_path / "notes.txt").write_text("some words\n" * 500)
    run_ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "tone.wav")
    for name in "notes.txt", "tone.wav":
        with pytest.raises(InputError, match=f"{name} is not a video"):
            open_source(tmp_path / name)


def test_file_on_web_server_ends_and_seeks_without_range_requests(clip, tmp_path):
    convert_video(clip, tmp_path / "clip.mp4", "-g 8 -movflags faststart")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/clip.mp4"
        assert decode_numbers(read_frames(url)) == ALL_NUMBERS
        with closing(open_source(url)) as source:
            for seconds, number in [(2.8, 71), (0.4, 11)]:
                source.seek(seconds)
                assert decode_number(source.read().image) == number
        server.shutdown()


@needs_fifo
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("index_last.mp4", "-crf 5"),
        ("index_first.mp4", "-crf 5 -movflags faststart"),
        ("stream.ts", "-c:v libx264"),
        ("stream.mkv", ""),
        ("raw.y4m", ""),
    ],
)
def test_pipe_gives_every_frame(clip, tmp_path, name, options):
    data = convert_video(clip, tmp_path / name, options).read_bytes()
    assert decode_numbers(read_frames(feed_fifo(tmp_path / "fifo", data))) == ALL_NUMBERS


@needs_fifo
def test_pipe_seeks_only_forward(clip, tmp_path):
    with closing(open_source(feed_fifo(tmp_path / "fifo", clip.read_bytes()))) as source:
        source.seek(2)
        assert (source.duration, source.read().number) == (0, 51)
        with pytest.raises(InputError, match="can't seek back"):
            source.seek(1)


@pytest.mark.parametrize(
    ("name", "frame_count", "last_timestamp", "size"),
    [
        ("no_face.mp4", 95, 3.917, (960, 540)),
        ("face_then_none.mov", 169, 6.360, (960, 540)),
        ("phone_rotated.mp4", 368, 15.290, (480, 848)),
        ("light_switch.wmv", 88, 5.792, (640, 480)),
        ("two_people_roll.gif", 56, 4.580, (480, 270)),
    ],
)
def test_real_clips_are_complete_and_upright(data, name, frame_count, last_timestamp, size):
    with closing(open_source(data / "videos" / name)) as source:
        timestamps = get_timestamps(iter(source.read, None))
        source.check_complete()
    assert (len(timestamps), timestamps[0], source.size) == (frame_count, 0, size)
    assert timestamps[-1] == pytest.approx(last_timestamp, abs=1e-3)

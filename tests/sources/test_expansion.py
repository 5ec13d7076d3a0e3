"""Directories, patterns and image sequences as sources."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from realtime.errors import InputError
from realtime.io.images import write_image
from realtime.sources.expansion import expand_sources
from realtime.sources.factory import open_source
from realtime.sources.source import CameraMode
from realtime.sources.specifiers import get_source_stem
from support.streaming import decode_number, encode_number


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_files(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def expand(arguments, kind="video", excluded_directories=()):
    sources = expand_sources(arguments, kind, excluded_directories)
    return [source.replace(os.sep, "/") for source in sources]


@pytest.fixture
def sequence():
    Path("frames").mkdir()
    for number in range(8, 13):
        write_image(Path(f"frames/shot_{number}.png"), encode_number(number))
    create_files("frames/notes.txt", "frames/._shot_8.png")


def test_directory_gives_files_of_one_kind_recursively_in_natural_order():
    create_files("d/10.MP4", "d/2.mov", "d/._2.mov", "d/2.toml", "d/a.HEIC", "d/sub/1.avi")
    assert expand(["d"]) == ["d/2.mov", "d/10.MP4", "d/sub/1.avi"]
    assert expand(["d"], "image") == ["d/a.HEIC"]


def test_output_directory_is_not_searched():
    create_files("d/a.mp4", "d/results/a.overlay.mp4")
    assert expand(["d"], excluded_directories=[Path("d/results")]) == ["d/a.mp4"]


def test_symbolic_links_are_followed_once():
    create_files("d/a.mp4", "elsewhere/b.mp4")
    Path("d/link").symlink_to("../elsewhere")
    Path("d/loop").symlink_to(".")
    assert expand(["d"]) == ["d/a.mp4", "d/link/b.mp4"]


def test_directory_without_matching_files_is_an_error():
    create_files("d/notes.txt")
    with pytest.raises(InputError, match="the directory d contains no video files"):
        expand(["d"])


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a*.mp4", ["a2.mp4", "a10.mp4"]),
        ("a[0-9].mp4", ["a2.mp4"]),
        ("**/c.mp4", ["trip [1]/c.mp4"]),
        ("trip [1]/*.mp4", ["trip [1]/c.mp4"]),
        ("b[1].mp4", ["b[1].mp4"]),
        ("?", ["./7"]),
        ("missing*.mp4", ["missing*.mp4"]),
    ],
)
def test_patterns_are_expanded(pattern, expected):
    create_files("a10.mp4", "a2.mp4", "b[1].mp4", "b1.mp4", "trip [1]/c.mp4", "7")
    assert expand([pattern]) == expected


def test_cameras_urls_and_standard_input_are_unchanged():
    create_files("0/a.mp4")
    arguments = ["0", "rtsp://camera/live?user=*", "-"]
    assert expand(arguments) == arguments


@pytest.mark.parametrize(
    ("source", "stem"),
    [("frames", "frames"), ("frames/shot_%d.png", "shot"), ("frames/*.png", "frames")],
)
def test_image_sequence_is_one_source_in_numeric_order(sequence, source, stem):
    assert expand([source]) == [source]
    assert get_source_stem(source) == stem
    with closing(open_source(source, CameraMode(fps=4))) as frames:
        values = [(f.number, f.timestamp, decode_number(f.image)) for f in iter(frames.read, None)]
        frames.check_complete()
        frames.seek(0.6)
        assert frames.read().number == 3
    assert values == [(1, 0, 8), (2, 0.25, 9), (3, 0.5, 10), (4, 0.75, 11), (5, 1, 12)]


def test_numbered_name_gives_separate_images_to_fit(sequence):
    assert expand(["frames/shot_%02d.png"], "image")[1:3] == [
        "frames/shot_9.png",
        "frames/shot_10.png",
    ]


def test_unreadable_image_in_sequence_is_skipped_and_reported(sequence):
    Path("frames/shot_9.png").write_text("text")
    with closing(open_source("frames")) as source:
        assert [frame.number for frame in iter(source.read, None)] == [1, 3, 4, 5]
        with pytest.raises(InputError, match=r"1 of 5 images were skipped.*shot_9\.png"):
            source.check_complete()

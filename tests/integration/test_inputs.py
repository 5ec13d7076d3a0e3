"""The commands, on standard input, directories, patterns and files that misreport themselves."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from realtime.io.images import write_image
from support.commands import run_aam
from support.streaming import (
    load_portrait,
    read_frames,
    read_records,
    start_aam,
    wait_until,
    write_clip,
)
from support.videos import convert_video, write_numbered_clip

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "clip.mp4", [load_portrait()] * 10)


@pytest.fixture
def aam(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run_aam(capfd, *arguments)


def pipe_to_aam(data, *arguments):
    """Return the exit status and the records that `--jsonl -` wrote."""
    process = start_aam(*arguments, "--jsonl", "-", stdin=subprocess.PIPE, text=False)
    stdout, _ = process.communicate(data, timeout=600)
    return process.returncode, [json.loads(line) for line in stdout.splitlines()]


def test_track_reads_standard_input(clip):
    status, records = pipe_to_aam(clip.read_bytes(), "track", "-", "--no-window")
    assert (status, [len(record["faces"]) for record in records]) == (0, [1] * 10)


@pytest.mark.parametrize("name", ["-", pytest.param("/dev/stdin", marks=needs_linux)])
def test_fit_reads_standard_input(name):
    status, (record,) = pipe_to_aam(cv2.imencode(".jpg", load_portrait())[1].tobytes(), "fit", name)
    assert (status, record["file"], len(record["faces"])) == (0, name, 1)


def test_fit_writes_error_lines_when_every_image_is_bad(aam):
    Path("text.jpg").write_text("text")
    status, stdout, _ = aam("fit", "text.jpg", "missing.jpg", "--jsonl", "-")
    errors = [json.loads(line)["error"] for line in stdout.splitlines()]
    assert status == 1 and len(errors) == 2
    assert "text.jpg is not an image" in errors[0] and "can't read missing.jpg" in errors[1]


def test_fit_finds_upright_faces_in_a_directory_of_avif_and_10_bit_png(aam):
    Path("images").mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(load_portrait()[..., ::-1])).save("images/a.avif", exif=exif)
    write_image(Path("images/b.png"), 4 * load_portrait().astype(np.uint16))
    for _ in range(2):  # The second run must not read the first one's copies.
        arguments = "--out", "images/out", "--jsonl", "faces.jsonl", "--overwrite"
        assert aam("fit", "images", *arguments).status == 0
    rolls = [record["faces"][0]["roll"] for record in read_records(Path("faces.jsonl"))]
    assert rolls == pytest.approx([0, 0], abs=10)
    assert sorted(os.listdir("images/out")) == ["a.png", "b.png"]  # noqa: PTH208


@pytest.mark.parametrize("source", ["trips", "trips/*.mp4"])
def test_track_expands_directory_or_pattern(aam, clip, source):
    Path("trips").mkdir()
    for name in "ab":
        Path(f"trips/{name}.mp4").write_bytes(clip.read_bytes())
    assert aam("track", source, "--out", "results").status == 0
    assert [len(read_records(Path(f"results/{name}.jsonl"))) for name in "ab"] == [10, 10]


def test_track_reads_image_sequence_at_given_rate(aam):
    for number in range(3):
        write_image(Path(f"frame_{number:03}.png"), load_portrait())
    assert aam("track", "frame_%03d.png", "--fps", 2, "--no-window", "--out", "out").status == 0
    records = read_records(Path("out/frame.jsonl"))
    assert [(each["timestamp"], len(each["faces"])) for each in records] == [
        (0, 1),
        (0.5, 1),
        (1, 1),
    ]


@pytest.mark.parametrize("name", ["cut.wmv", "cut.gif"])
def test_truncated_file_fails_and_keeps_results(aam, name):
    path = convert_video(write_numbered_clip(Path("whole.mp4")), Path(name))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, _, (error,) = aam("track", name, "--no-window", "--jsonl", "out.jsonl")
    assert status == 1 and f"after frame {len(read_records(Path('out.jsonl')))};" in error


def test_video_output_keeps_display_shape_and_does_not_change_results(aam, clip):
    convert_video(clip, Path("narrow.mp4"), "-vf scale=128:256")
    aam("track", "narrow.mp4", "--no-window", "--jsonl", "alone.jsonl")
    aam("track", "narrow.mp4", "--no-window", "--jsonl", "both.jsonl", "--video", "out.mp4")
    assert read_frames(Path("out.mp4"))[0].image.shape == (256, 256, 3)
    assert read_records(Path("alone.jsonl"))[-1]["faces"]
    assert Path("alone.jsonl").read_text() == Path("both.jsonl").read_text()


def test_only_one_of_two_concurrent_runs_gets_the_outputs(clip, tmp_path):
    outputs = "--csv", tmp_path / "out.csv", "--video", tmp_path / "out.mp4"
    processes = [start_aam("track", clip, "--no-window", *outputs) for _ in range(2)]
    errors = [process.communicate(timeout=600)[1] for process in processes]
    assert sorted(process.returncode for process in processes) == [0, 1]
    assert "exists: pass --overwrite" in "".join(errors)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 11
    assert len(read_frames(tmp_path / "out.mp4")) == 10


@needs_linux
def test_image_too_large_for_memory_gets_one_line_and_others_continue(aam):
    import resource

    write_image(Path("small.png"), load_portrait())
    write_image(Path("large.png"), np.zeros((16_384, 16_384), np.uint8))
    aam("fit", "small.png")  # Loads the kernels before the limit applies.
    used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used_bytes + 200 * 2**20, limits[1]))
    try:
        status, stdout, error_lines = aam("fit", "large.png", "small.png")
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
    assert (status, error_lines) == (1, ["aam: not enough memory for large.png"])
    assert "small.png: 1 face" in stdout


@pytest.mark.parametrize("command", [[], ["track"], ["fit"]])
def test_help_shows_no_type_for_flags(aam, command):
    stdout = aam(*command, "--help").stdout
    assert "--help" in stdout and "bool" not in stdout


@needs_linux
def test_launcher_waits_for_its_child_after_ctrl_c(tmp_path):
    child = f"""
import pathlib, time
try:
    pathlib.Path({str(tmp_path / "started")!r}).touch()
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(1)
    raise SystemExit(7)
"""
    code = "import sys, environment; sys.exit(environment.run_child(sys.argv[1:]))"
    command = [sys.executable, "-c", code, sys.executable, "-c", child]
    scripts = Path(__file__).parents[2] / "scripts"
    process = subprocess.Popen(command, cwd=scripts, start_new_session=True)
    wait_until((tmp_path / "started").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 7

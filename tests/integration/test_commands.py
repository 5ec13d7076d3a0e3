"""`aam track`, `fit` and `demo` as a user runs them, bad input included."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

import realtime
from realtime.io.images import read_image, write_image
from support.commands import run_aam
from support.streaming import (
    MjpegCamera,
    encode_number,
    load_portrait,
    read_frames,
    read_records,
    start_aam,
    wait_until,
    write_clip,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, links or limits")


@pytest.fixture(scope="module")
def clip_bytes(tmp_path_factory):
    """A face for 20 frames, then none for 30."""
    images = [load_portrait()] * 20 + [encode_number(n, (256, 256)) // 8 for n in range(30)]
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", images).read_bytes()


@pytest.fixture
def aam(tmp_path, monkeypatch, capfd, clip_bytes):
    """Return a function that runs `aam` in a directory that contains clip.mp4 and face.png."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("realtime.app.batch.can_open_window", lambda: False)
    Path("clip.mp4").write_bytes(clip_bytes)
    write_image(Path("face.png"), load_portrait())

    return partial(run_aam, capfd)


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_help_imports_no_slow_library():
    command = [sys.executable, "-X", "importtime", "-m", "realtime", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in names and not names & {"numba", "cv2", "sklearn", "av"}


def test_version_option_prints_package_version(aam):
    assert aam("--version") == (0, f"aam {realtime.__version__}\n", [])


def test_every_export_resolves():
    assert {"Tracker", "fit", "track", "Face", "Result", "InputError"} <= set(realtime.__all__)
    assert [getattr(realtime, name).__name__ for name in realtime.__all__] == realtime.__all__


def test_demo_shows_all_three_labels(aam):
    status, stdout, _ = aam("demo", "--jsonl", "demo.jsonl")
    records = read_records(Path("demo.jsonl"))
    labels = [label for label, _ in groupby(each["faces"][0]["label"] for each in records)]
    assert status == 0 and set(labels) == {"left", "front", "right"}
    assert [line.split()[1] for line in stdout.splitlines()[: len(labels)]] == labels


def test_outputs_have_every_frame_with_special_characters_in_paths(aam):
    name = "é 100%d 顔" + (":1" if os.name == "posix" else "")
    Path("clip.mp4").rename(f"{name}.mov")
    outputs = "--jsonl", f"{name}.jsonl", "--csv", f"{name}.csv", "--video", f"{name}.mp4"
    status, stdout, errors = aam("track", f"{name}.mov", *outputs)
    assert (status, errors) == (0, []) and "50 frames up to 0:02.0" in stdout
    records = read_records(Path(f"{name}.jsonl"))
    assert [(each["frame"], each["timestamp"]) for each in records] == [
        (n + 1, n / 25) for n in range(50)
    ]
    assert np.shape(records[19]["faces"][0]["landmarks"]) == (68, 2)
    assert not any(each["faces"] for each in records[22:])
    assert len(Path(f"{name}.csv").read_text().splitlines()) == 51
    assert len(read_frames(Path(f"{name}.mp4"))) == 50


def test_mirrored_and_fov_reach_the_tracker(aam):
    def track_face(*options):
        stdout = aam("track", "clip.mp4", "--jsonl", "-", *options)[1]
        return json.loads(stdout.splitlines()[19])["faces"][0]

    plain, other = track_face(), track_face("--mirrored", "--fov", "90")
    assert other["landmarks"] == plain["landmarks"] and other["roll"] == -plain["roll"] != 0
    assert other["position"][2] / plain["position"][2] == pytest.approx(3**-0.5, abs=0.02)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("track gone.mp4 --csv old.csv --overwrite", "gone.mp4: No such file"),
        ("track empty.mp4", "empty.mp4 is empty"),
        ("track notes.txt", "notes.txt is not a video"),
        ("track face.png", "`aam fit`"),
        ("track clip.mp4 --csv old.csv", "old.csv exists"),
        ("track clip.mp4 --video ./clip.mp4 --overwrite", "is an input"),
        ("track clip.mp4 --model old.csv --csv old.csv --overwrite", "is an input"),
        ("track clip.mp4 --csv a --jsonl a", "two outputs"),
        ("track clip.mp4 --csv old.csv --overwrite --jsonl gone/a", "can't write gone"),
        ("track clip.mp4 --csv old.csv --overwrite --model notes.txt", "notes.txt"),
        ("track clip.mp4 --csv old.csv --overwrite --opentrack 4242", "HOST:PORT"),
        ("track clip.mp4 --video a.avi", "must end in .mp4"),
        ("track clip.mp4 --out old.csv", "can't create the directory"),
        ("track clip.mp4 --size 640x480", "is a file"),
        ("track clip.mp4 --size big", "like 1280x720"),
        ("track clip.mp4 --detector haar", "haar"),
        ("track clip.mp4 clip.mp4 --csv a.csv", "--out DIR"),
        ("track clip.mp4 clip.mp4 --model gone.npz", "gone.npz"),
        ("fit gone.png --jsonl old.csv --overwrite", "gone.png: No such file"),
        ("fit notes.txt", "notes.txt is not"),
        ("fit half.png", "damaged"),
        ("fit half.jpg", "damaged"),
        ("fit face.png --out . --overwrite", "is an input"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(aam, command, cause):
    Path("empty.mp4").touch()
    Path("notes.txt").write_text("Not a video.\n" * 500)
    Path("old.csv").write_text("existing")
    for half in Path("half.png"), Path("half.jpg"):
        write_image(half, load_portrait())
        os.truncate(half, half.stat().st_size // 2)
    before = read_all_files()
    status, _, errors = aam(*command.split())
    assert status == 1 and len(errors) == 1 and cause in errors[0]
    assert read_all_files() == before


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_input_is_not_overwritten_through_link(aam, link):
    link("clip.mp4", "other.csv")
    assert "is an input" in aam("track", "clip.mp4", "--csv", "other.csv", "--overwrite")[2][0]


def test_truncated_file_keeps_its_results_and_fails(aam, clip_bytes):
    Path("clip.mp4").write_bytes(clip_bytes[:-600])
    status, _, (error,) = aam("track", "clip.mp4", "--jsonl", "a.jsonl")
    frame_count = len(read_records(Path("a.jsonl")))
    assert status == 1 and 20 <= frame_count < 50 and f"after frame {frame_count};" in error


def test_batch_survives_bad_file_and_deduplicates_names(aam, clip_bytes):
    Path("clip.mov").write_bytes(clip_bytes)
    sources = "clip.mp4", "gone.mp4", "clip.mov"
    status, _, errors = aam("track", *sources, "--out", "out", "--jobs", "3", "--video", "seen.mp4")
    assert status == 1 and errors[-1] == "aam: 1 of 3 files failed"
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == [
        f"{name}.{ending}" for name in ("clip-2", "clip") for ending in ("csv", "jsonl", "seen.mp4")
    ]
    single_run_csv = aam("track", "clip.mp4", "--csv", "-")[1]
    assert Path("out/clip.csv").read_text() == Path("out/clip-2.csv").read_text() == single_run_csv


def test_fit_writes_one_line_per_image_in_order_and_annotated_copies(aam):
    write_image(Path("zéro %d.jpg"), encode_number(0))
    names = ["gone.png", "zéro %d.jpg", "face.png"]
    status, stdout, errors = aam("fit", *names, "--jsonl", "fits.jsonl", "--out", "out")
    assert (status, len(errors)) == (1, 1) and "face.png: 1 face (front" in stdout
    records = read_records(Path("fits.jsonl"))
    assert [(each["file"], len(each["faces"]), "error" in each) for each in records] == [
        ("gone.png", 0, True),
        ("zéro %d.jpg", 0, False),
        ("face.png", 1, False),
    ]
    changed = (read_image(Path("out/face.png")) != load_portrait()).any(axis=2)
    x, y = np.rint(records[2]["faces"][0]["landmarks"]).astype(int).T
    assert changed[y, x].all() and not changed[:20].any()


@posix
@pytest.mark.parametrize("option", ["--jsonl", "--video"])
def test_full_disk_fails_and_leaves_complete_lines(aam, option):
    import resource

    aam("track", "clip.mp4")  # Compile first: the limit would block the cache files.
    process = start_aam(
        *("track", "clip.mp4", "--no-window", option, "full.mp4"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    errors = process.communicate(timeout=120)[1]
    assert (process.returncode, errors) == (1, "aam: can't write full.mp4: File too large\n")
    if option == "--jsonl":
        assert Path("full.mp4").read_text().endswith("}\n") and read_records(Path("full.mp4"))


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_leaves_complete_outputs(tmp_path, number):
    lines, table, video = (tmp_path / name for name in ("a.jsonl", "a.csv", "a.mp4"))
    with MjpegCamera(lambda _: load_portrait(), credentials="me:hunter2") as server:
        outputs = "--jsonl", lines, "--csv", table, "--video", video
        process = start_aam("track", server.url, "--no-window", *outputs)
        try:
            wait_until(lambda: len(read_records(lines)) > 5)
        finally:
            os.killpg(process.pid, number)
        stdout, errors = process.communicate(timeout=120)
    assert process.returncode == 128 + number and "Traceback" not in errors
    assert "delay from capture to result" in stdout and "hunter2" not in stdout + errors
    frames = len(read_records(lines))
    assert frames == len(table.read_text().splitlines()) - 1 == len(read_frames(video))


@posix
def test_standard_output_streams_and_closed_pipe_ends_run_without_error():
    with (
        MjpegCamera() as server,
        start_aam("track", server.url, "--no-window", "--jsonl", "-") as process,
    ):
        first = json.loads(process.stdout.readline())
        process.stdout.close()
        assert process.wait(timeout=120) == 0
        assert not [line for line in process.stderr if "Compiling" not in line]
    assert first == {"frame": 1, "timestamp": 0, "faces": [], "width": 128, "height": 96}

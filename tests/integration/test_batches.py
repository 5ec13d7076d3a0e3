"""Batch tables, replay, `--skip-existing` and `--scheduler`, as a user runs them."""

import csv
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from realtime.app import tracking_loop
from realtime.outputs.jsonl import JsonLinesSink
from support.commands import run_aam
from support.results import FACE, make_result, write_results
from support.streaming import load_portrait, read_records, write_clip

BATCH = "track", "a.mp4", "=b.mp4", "--out", "out", "--summary", "summary.csv"
RESUME = *BATCH, "--skip-existing"


@pytest.fixture(scope="module")
def clip_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return write_clip(path, [load_portrait()] * 25).read_bytes()


@pytest.fixture
def aam(tmp_path, monkeypatch, capfd, clip_bytes):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("realtime.app.batch.can_open_window", lambda: False)
    for name in "a.mp4", "=b.mp4":
        Path(name).write_bytes(clip_bytes)
    return partial(run_aam, capfd)


def read_table(path, *columns):
    rows = csv.DictReader(Path(path).read_text().splitlines())
    return [tuple(row[column] for column in columns) for row in rows]


def read_outputs():
    return {path: path.read_bytes() for path in [Path("summary.csv"), *Path("out").iterdir()]}


def write_blinks(name="blinks.jsonl"):
    """Write 4 s of results with a blink at 1 s and another at 3 s."""
    faces = [FACE._replace(eyes_closed=index % 50 in range(25, 30)) for index in range(100)]
    results = (make_result(face, frame=index + 1) for index, face in enumerate(faces))
    return write_results(Path(name), results)


def test_tables_cover_batch_in_source_order(aam):
    write_blinks()
    write_results(Path("nobody.jsonl"), [make_result(frame=1), make_result(frame=2)])
    sources = "=b.mp4", "gone.mp4", "blinks.jsonl", "nobody.jsonl"
    status, _, _ = aam("track", *sources, "--jobs", 3, "--summary", "s.csv", "--gestures", "g.csv")
    assert status == 1
    assert read_table("s.csv", "source", "face_id", "coverage", "blinks_per_minute") == [
        ("'=b.mp4", "0", "1.000", "0.000"),
        ("blinks.jsonl", "3", "1.000", "30.000"),
        ("nobody.jsonl", "", "0.000", ""),
    ]
    # The portrait smiles, which depends on the model.
    assert [line for line in Path("g.csv").read_text().splitlines() if "smile" not in line] == [
        "source,face_id,gesture,start,end,duration",
        "blinks.jsonl,3,blink,1.000,1.200,0.200",
        "blinks.jsonl,3,blink,3.000,3.200,0.200",
    ]


@pytest.mark.parametrize("source", ["a.mp4", "blinks.jsonl"])
def test_start_and_end_keep_source_timestamps_and_frame_numbers(aam, source):
    write_blinks()
    assert aam("track", source, "--start", 0.4, "--end", 0.5, "--jsonl", "part.jsonl").status == 0
    records = read_records(Path("part.jsonl"))
    assert [(record["frame"], record["timestamp"]) for record in records] == [
        (11, 0.4),
        (12, 0.44),
        (13, 0.48),
    ]


@pytest.mark.parametrize("entry_index", [0, 10])
def test_summary_reports_more_faces_in_view_than_requested(aam, entry_index):
    alone = np.hstack([load_portrait(), np.zeros_like(load_portrait())])
    images = [alone] * entry_index + [np.hstack([load_portrait()] * 2)] * 10
    write_clip(Path("pair.mp4"), images)
    assert "pass --faces 2" in aam("track", "pair.mp4").stdout
    assert "--faces" not in aam("track", "pair.mp4", "--faces", 2).stdout
    assert "--faces" not in aam("track", "a.mp4").stdout


def test_replay_gives_same_events_and_lines(aam):
    assert aam("drive", "a.mp4", "--out", "first").status == 0
    assert aam("drive", "first/a.jsonl", "--out", "second").status == 0
    for name in "a.jsonl", "a.events.jsonl":
        assert Path("second", name).read_text() == Path("first", name).read_text() != ""


def test_truncated_saved_results_keep_earlier_rows_and_fail(aam):
    path = write_blinks()
    os.truncate(path, path.stat().st_size * 5 // 8)
    status, _, (error,) = aam("track", path, "--gestures", "g.csv")
    assert status == 1 and "line 63: it is truncated" in error
    assert read_table("g.csv", "start") == [("1.000",)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("blinks.jsonl --video a.out.mp4", "holds no images"),
        ("blinks.jsonl --start 3 --end 2", "end"),
        ("blinks.jsonl --start nan", "start"),
        ("blinks.jsonl --start 9", "ends before --start 9"),
        ("twice.jsonl", "timestamp 0 does not follow 3.96"),
        ("gone.mp4 --summary old.csv --overwrite", "No such file"),
        ("a.mp4 --summary old.csv", "old.csv exists"),
        ("a.mp4 --summary old.csv --out out --skip-existing", "old.csv exists"),
        ("a.mp4 --summary a.mp4 --overwrite", "is an input"),
        ("a.mp4 --summary out/a.csv --out out", "two outputs"),
        ("a.mp4 --skip-existing", "requires --out"),
        ("a.mp4 --vmc 39539", "HOST:PORT"),
    ],
)
def test_invalid_request_gets_one_line(aam, arguments, cause):
    Path("twice.jsonl").write_text(write_blinks().read_text() * 2)
    Path("old.csv").write_text("existing")
    status, _, (error,) = aam("track", *arguments.split())
    assert status == 1 and cause in error
    assert Path("old.csv").read_text() == "existing"


@pytest.mark.parametrize("damage", ["truncate", "delete", "crash"])
def test_resume_redoes_only_unfinished_file_and_completes_table(aam, monkeypatch, damage):
    aam(*BATCH)
    expected = read_outputs()
    if damage == "truncate":
        Path("out/a.jsonl").write_text(Path("out/a.jsonl").read_text().splitlines(True)[0])
    elif damage == "delete":
        Path("out/a.csv").unlink()
    else:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(JsonLinesSink, "add", lambda *_: 1 / 0)
            aam("track", "a.mp4", "--out", "out", "--overwrite")
    status, stdout, _ = aam(*RESUME)
    assert status == 0 and "a.mp4: 25 frames" in stdout and "=b.mp4: already finished" in stdout
    assert read_outputs() == expected


def test_interrupted_file_is_not_finished(aam, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            tracking_loop, "_dispatch", lambda *arguments: arguments[-1]._handle_signal(2, None)
        )
        assert aam(*BATCH).status == 130
    status, stdout, _ = aam(*RESUME)
    assert status == 0 and stdout.count(": 25 frames") == 2


def test_resume_keeps_foreign_files_and_results_of_other_options(aam):
    aam("track", "a.mp4", "--out", "out", "--end", 0.5)
    Path("out/=b.csv").write_text("annotations")
    expected = Path("out/a.csv").read_text()
    status, _, errors = aam(*RESUME)
    assert status == 1 and "other options" in errors[0] and "=b.csv exists" in errors[1]
    assert Path("out/a.csv").read_text() == expected
    assert Path("out/=b.csv").read_text() == "annotations"
    assert aam(*RESUME, "--overwrite").stdout.count(": 25 frames") == 2
    assert aam(*RESUME, "--overwrite").stdout.count("already finished") == 2


def test_cluster_worker_gives_same_outputs(aam, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    aam(*BATCH)
    expected = read_outputs()
    # Jobs can now succeed only in the worker's process.
    monkeypatch.setattr(JsonLinesSink, "add", None)
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1"}
    with distributed.LocalCluster(dashboard_address=None, **options) as cluster:
        Path("elsewhere").mkdir()
        for name in "a.mp4", "=b.mp4":
            Path(name).rename(Path("elsewhere", name))
        monkeypatch.chdir("elsewhere")
        status, stdout, _ = aam(*BATCH, "--scheduler", cluster.scheduler_address)
    assert status == 0 and stdout.count(": 25 frames") == 2
    assert read_outputs() == expected

"""The outputs, sound and options of `aam drive`. The rules are tested in tests/attention."""

import csv
import os
import sys
import time
import wave
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from realtime.app.commands.drive import DriveHook
from realtime.app.gui import sound
from realtime.app.hook import RunContext
from realtime.attention.states import State
from realtime.attention.thresholds import Thresholds
from realtime.drawing.colors import STATE_COLORS
from realtime.errors import InputError
from realtime.results import Result
from support.commands import run_aam
from support.driving import ASIDE, CLOSED, ROAD, animate, create_face
from support.streaming import (
    MjpegCamera,
    load_portrait,
    read_frames,
    read_records,
    start_aam,
    wait_until,
    write_clip,
)

BLACK = np.zeros((480, 640, 3), np.uint8)
PORTRAIT = load_portrait()


def create_hook(name="clip.mp4", has_attributes=True, is_live=False, **output_paths):
    model = SimpleNamespace(has_angles=has_attributes, has_eyes=has_attributes)
    context = RunContext(name, is_live, False, model, output_paths)
    return DriveHook(
        context._replace(command_settings=Thresholds(), table_kinds=frozenset({"summary"}))
    )


def play(hook, start, end, faces, stalled=False):
    """Process results at 10 fps from `start` to `end`, in seconds."""
    for index in range(round(10 * start), round(10 * end)):
        frame_faces = [face(index / 10) if callable(face) else face for face in faces]
        hook.process_result(Result(index + 1, index / 10, BLACK, frame_faces, stalled=stalled))


def read_events(path):
    return [(event["timestamp"], event["state"]) for event in read_records(path)]


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def compute_color_fraction(image, state):
    return (image == STATE_COLORS[state]).all(axis=2).mean()


def render_swaying_portrait(index):
    return np.roll(PORTRAIT, index % 4, axis=1)


def write_drive(path, present_seconds, absent_seconds=0):
    """Write a 10 fps clip of a swaying portrait, followed by black frames."""
    images = [render_swaying_portrait(index) for index in range(10 * present_seconds)]
    return write_clip(path, images + [0 * PORTRAIT] * (10 * absent_seconds), fps=10)


def run_drive(capfd, *arguments):
    return run_aam(capfd, "drive", "--no-window", *arguments)


def test_events_have_one_line_for_each_change(tmp_path):
    with closing(create_hook(events=tmp_path / "events")) as hook:
        play(hook, 0, 4, ROAD)
        play(hook, 4, 8.1, CLOSED)
    assert read_events(tmp_path / "events") == [(0, "attentive"), (5, "microsleep"), (7, "asleep")]
    assert '"cause": "eyes closed for 3 s"' in (tmp_path / "events").read_text()
    assert hook.get_summary_lines()[:2] == [
        "asleep: 0:01.0 (12%), 1 time",
        "microsleep: 0:02.0 (25%), 1 time",
    ]


def test_tables_have_alarms_and_totals():
    with closing(create_hook()) as hook:
        play(hook, 0, 4, ROAD)
        play(hook, 4, 6, CLOSED)
        play(hook, 6, 8, [create_face(id=1)])
        play(hook, 8, 10, [])
    (alarm,), (summary,) = (hook.get_table_rows()[kind] for kind in ("alarms", "summary"))
    assert alarm == {
        "state": "microsleep",
        "cause": "eyes closed for 1 s",
        "start": 5,
        "end": 6.1,
        "duration": pytest.approx(1.1),
    }
    expected = {"duration": 10, "coverage": 0.8, "perclos": 0.25, "alarm_count": 1}
    expected |= {"microsleep_seconds": 1.1, "attentive_seconds": 8.8, "asleep_seconds": 0}
    assert {key: summary[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("is_stalled", [True, False], ids=["stall", "gap"])
def test_outage_is_recorded_two_seconds_after_last_frame(tmp_path, is_stalled):
    with closing(create_hook(events=tmp_path / "events")) as hook:
        play(hook, 0, 3.1, ROAD)
        if is_stalled:
            play(hook, 3.5, 7, [], stalled=True)
        play(hook, 7, 8, ROAD)
    expected = [(0, "attentive"), (5, "no_face"), (7.1, "attentive")]
    assert read_events(tmp_path / "events") == expected


def test_key_ends_calibration(tmp_path):
    with closing(create_hook(events=tmp_path / "events")) as hook:
        play(hook, 0, 4, ASIDE)
        hook.handle_key("n")
        play(hook, 4, 20, ASIDE)
    assert read_events(tmp_path / "events") == [(0, "calibrating"), (4, "attentive")]


def test_click_resolves_unknown_driver():
    faces = [animate(create_face(x=100)), animate(create_face(id=4, x=400))]
    with closing(create_hook()) as hook:
        play(hook, 0, 4, faces)
        assert hook.get_frame_values() == {"state": "driver_unknown", "driver_id": None}
        hook.handle_click(450, 250)
        play(hook, 4, 5, faces)
        assert hook.get_frame_values() == {"state": "attentive", "driver_id": 4}


def test_model_without_angles_or_eyes_is_rejected_before_writing(tmp_path):
    with pytest.raises(InputError, match="angles and eyes"):
        create_hook(has_attributes=False, events=tmp_path / "events")
    assert not (tmp_path / "events").exists()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seconds", [0, 0.1, 4])
def test_report_shows_states_that_occurred(tmp_path, seconds):
    with closing(create_hook("$^$ 運転.mp4", report=tmp_path / "report.png")) as hook:
        play(hook, 0, seconds, CLOSED)
    image = cv2.imread(str(tmp_path / "report.png"))
    assert (compute_color_fraction(image, State.ASLEEP) > 0) == (seconds == 4)
    assert compute_color_fraction(image, State.DISTRACTED) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows needs no player")
def test_alarm_sound_uses_first_working_player(tmp_path, monkeypatch):
    played = tmp_path / "played.wav"
    scripts = {
        "broken": "exit 1",
        "working": f'cp "$1" "{played}.part"; mv "{played}.part" "{played}"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(sound, "PLAYERS", tuple(scripts))
    with closing(create_hook(is_live=True)) as hook:
        play(hook, 0, 1, CLOSED)
        time.sleep(0.2)
        assert not played.exists()
        for index in range(10, 200):
            play(hook, index / 10, (index + 1) / 10, CLOSED)
            time.sleep(0 if played.exists() else 0.05)
    with wave.open(str(played)) as file:
        assert np.frombuffer(file.readframes(file.getnframes()), "<i2").max() > 30_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xef\xbb\xbf# mine\r\nasleep_second = 2\r\n", "rules.toml: unknown key 'asleep_second'"),
        ("yawns = 2".encode("utf-16"), "rules.toml isn't UTF-8"),
        (b"#" * 200_000, "more than 100,000 characters"),
        (None, "can't read"),
    ],
    ids=["key", "encoding", "length", "missing"],
)
def test_invalid_config_gives_one_error_line(tmp_path, capfd, content, message):
    if content:
        (tmp_path / "rules.toml").write_bytes(content)
    result = run_drive(capfd, tmp_path / "clip.mp4", "--config", tmp_path / "rules.toml")
    (line,) = result.error_lines
    assert result.status == 1
    assert message in line


def test_invalid_region_gives_one_error_line(tmp_path, capfd):
    result = run_drive(capfd, tmp_path / "clip.mp4", "--driver-region", "0,0,320,480")
    assert result.status == 1
    assert "--driver-region must be LEFT,TOP,RIGHT,BOTTOM" in result.error_lines[0]


def test_batch_applies_config_of_each_source_and_merges_tables(tmp_path, capfd):
    sources = [write_drive(tmp_path / name, 1, 2) for name in ("first.mp4", "second.mp4")]
    sources.append(write_drive(tmp_path / "calm.mp4", 2))
    (config := tmp_path / "rules.toml").write_text("no_face_seconds = 0.5")
    (tmp_path / "first.toml").write_text("yawns = 2")
    (tmp_path / "second.toml").write_text("no_face_seconds = 1")
    output_directory, alarms, summary = tmp_path / "out", tmp_path / "a.csv", tmp_path / "s.csv"
    options = "--out", output_directory, "--jobs", 2, "--report", "report.png", "--config", config
    result = run_drive(capfd, *sources, *options, "--alarms", alarms, "--summary", summary)

    assert result.status == 0
    assert read_events(output_directory / "calm.events.jsonl") == [(0, "attentive")]
    assert [list(row.values()) for row in read_table(alarms)] == [
        [str(sources[0]), "no_face", "no driver seen for 0.5 s", "1.500", "2.900", "1.400"],
        [str(sources[1]), "no_face", "no driver seen for 1 s", "2.000", "2.900", "0.900"],
    ]
    assert [row["no_face_seconds"] for row in read_table(summary)] == ["1.400", "0.900", "0.000"]
    records = read_records(output_directory / "first.jsonl")
    assert (records[0]["state"], records[0]["driver_id"]) == ("attentive", 0)
    assert (records[-1]["state"], records[-1]["driver_id"]) == ("no_face", None)
    for name, has_alarm in [("first", True), ("calm", False)]:
        image = cv2.imread(str(output_directory / f"{name}.report.png"))
        assert (compute_color_fraction(image, State.NO_FACE) > 0) == has_alarm


def test_invalid_source_config_fails_only_its_source(tmp_path, capfd):
    sources = [write_drive(tmp_path / name, 1) for name in ("bad.mp4", "good.mp4")]
    (tmp_path / "bad.toml").write_text("yawns = 0")
    result = run_drive(capfd, *sources, "--summary", tmp_path / "summary.csv")
    assert result.status == 1
    assert "bad.toml: yawns must be" in result.error_lines[0]
    assert [row["source"] for row in read_table(tmp_path / "summary.csv")] == [str(sources[1])]


def test_region_option_overrides_source_config(tmp_path, capfd):
    source = write_drive(tmp_path / "trip.mp4", 3)
    (tmp_path / "trip.toml").write_text("driver_region = [0, 0, 0.2, 1]")
    assert "no_face" in run_drive(capfd, source).stdout
    assert "no_face" not in run_drive(capfd, source, "--driver-region", "0.2,0,1,1").stdout


def test_clip_spans_alarm_and_is_not_replaced(tmp_path, capfd):
    source = write_drive(tmp_path / "trip.mp4", 4, 12)
    assert run_drive(capfd, source, "--clips", tmp_path / "clips").status == 0
    (clip,) = (tmp_path / "clips").iterdir()
    assert clip.name == "trip.alarm-001-no_face-6.0s.mp4"
    frames = [frame.image for frame in read_frames(clip)]
    assert len(frames) == pytest.approx(10 * (4 + 8), abs=2)
    assert frames[0].mean() > 2 * frames[30].mean()  # The portrait, then black.
    assert frames[-1].max() > 200  # The overlay on a black frame.

    content = clip.read_bytes()
    result = run_drive(capfd, source, "--clips", tmp_path / "clips")
    assert result.status == 1
    assert "--overwrite" in result.error_lines[0]
    assert clip.read_bytes() == content


def test_stalled_camera_gives_no_face_and_report_survives_sigterm(tmp_path):
    events, report = tmp_path / "events", tmp_path / "report.png"
    outputs = "--no-window", "--events", events, "--report", report
    environment = {**os.environ, "PATH": str(tmp_path)}  # Without a player, the test is silent.
    with MjpegCamera(render_swaying_portrait) as camera:
        process = start_aam("drive", camera.url, *outputs, env=environment)
        try:
            for stalled, state in [(False, "attentive"), (True, "no_face"), (False, "attentive")]:
                camera.stalled = stalled
                wait_until(lambda state=state: state in dict(read_events(events)[-1:]).values())
        finally:
            process.terminate()
            process.communicate()
    assert compute_color_fraction(cv2.imread(str(report)), State.NO_FACE) > 0

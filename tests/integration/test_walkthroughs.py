"""Runs the blocks of docs/walkthroughs.md on generated inputs."""

import csv
import re
import shlex
import socket
import struct
from pathlib import Path

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket

from realtime.io.images import read_image, write_image
from support.commands import run_aam
from support.streaming import load_portrait, write_clip

PAGE = Path(__file__).parents[2] / "docs" / "walkthroughs.md"


@pytest.fixture
def run_section(tmp_path, monkeypatch, capfd):
    """Return a function that runs one section in `tmp_path`, and returns each step's output."""
    monkeypatch.chdir(tmp_path)

    def run_command(line):
        program, *words = shlex.split(line)
        arguments = [
            argument
            for word in words
            for argument in (sorted(Path().glob(word)) if "*" in word else [word])
        ]
        status, stdout, errors = run_aam(capfd, *arguments)
        assert (program, status, errors) == ("aam", 0, [])
        return stdout

    def run(heading, replacements=()):
        section = PAGE.read_text(encoding="utf-8").split(f"\n## {heading}")[1].split("\n## ")[0]
        for old, new in replacements:
            assert old in section
            section = section.replace(old, new)
        outputs = []
        for language, name, code in re.findall(r"```(\w+) ?(.*)\n([\s\S]*?)```", section):
            if name:
                Path(name).write_text(code)
            elif language == "sh":
                outputs += map(run_command, code.replace("\\\n", "").splitlines())
            else:
                exec(code, {})
                outputs.append(capfd.readouterr().out)
        return outputs

    return run


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def generate_frames(frame_count, image=None):
    """Return frames with sensor noise, which a frozen camera's lack."""
    image, rng = load_portrait() if image is None else image, np.random.default_rng(0)
    noise = rng.normal(0, 4, (frame_count, *image.shape))
    return list(np.clip(image + noise, 0, 255).astype(np.uint8))


def test_fleet_walkthrough(run_section):
    Path("trips").mkdir()
    empty_frames = generate_frames(30, np.full((256, 256, 3), 90))
    write_clip(Path("trips/monday.mp4"), generate_frames(10) + empty_frames, fps=10)
    write_clip(Path("trips/tuesday.mp4"), generate_frames(10), fps=10)
    outputs = run_section("A fleet")
    (alarm,), (lenient_alarm,) = read_rows("alarms.csv"), read_rows("lenient.csv")
    assert (Path(alarm["source"]).name, alarm["state"]) == ("monday.mp4", "no_face")
    assert float(lenient_alarm["start"]) - float(alarm["start"]) == pytest.approx(0.5)
    assert len(read_rows("summary.csv")) == 2 and len(list(Path("clips").glob("*.mp4"))) == 1
    assert all(re.search("no_face.*100", outputs[index]) for index in (1, 3))


def test_study_walkthrough(run_section):
    pytest.importorskip("pandas")
    Path("sessions").mkdir()
    write_clip(Path("sessions/pair-1.mp4"), generate_frames(20, np.hstack([load_portrait()] * 2)))
    write_clip(Path("sessions/pair-2.mp4"), generate_frames(20))
    _, means = run_section("A study")
    assert [row["face_id"] for row in read_rows("participants.csv")] == ["0", "1", "0"]
    assert {row["duration"] for row in read_rows("participants.csv")} == {"0.600"}
    assert {row["gesture"] for row in read_rows("gestures.csv")} <= {"smile"}
    assert [line.split()[0] for line in means.splitlines()[-2:]] == ["0", "1"]


def test_stream_walkthrough(run_section):
    write_clip(Path("camera.mp4"), generate_frames(3))
    with (
        socket.socket(type=socket.SOCK_DGRAM) as avatar,
        socket.socket(type=socket.SOCK_DGRAM) as game,
    ):
        replacements = [("track 0", "track camera.mp4")]
        for listener, port in (avatar, 39539), (game, 4242):
            listener.bind(("127.0.0.1", 0))
            listener.settimeout(30)
            replacements.append((f"1:{port} ", f"1:{listener.getsockname()[1]} "))
        run_section("A stream", replacements)
        assert OscPacket(avatar.recv(2000)).messages[2].message.params[0] == "Head"
        assert abs(struct.unpack("<6d", game.recv(100))[3]) < 20


def test_program_walkthrough(run_section):
    pytest.importorskip("pandas")
    write_image(Path("portrait.jpg"), load_portrait(), overwrite=False)
    write_clip(Path("talk.mp4"), generate_frames(20))
    (output,) = run_section("A program")
    first_line, _, *rows = output.splitlines()
    assert '{"id": 0, "label": "front"' in first_line
    assert [int(row.split()[1]) for row in rows] == list(range(6, 16))
    assert read_image(Path("aligned.png")).shape == (112, 112, 3)
    assert (read_image(Path("annotated.png")) != read_image(Path("portrait.jpg"))).any()

"""`aam drive` on recordings: the driver cases, and the clips in the public data."""

import numpy as np
import pytest

from support.commands import run_aam
from support.streaming import load_portrait, read_records, write_clip

SLEEP_STATES = {"microsleep", "asleep"}


class Events(list):
    @property
    def states(self):
        return [event["state"] for event in self if event["state"] != "starting"]

    def find(self, state):
        return next(event for event in self if event["state"] == state)

    def get_time(self, state):
        return pytest.approx(self.find(state)["timestamp"], abs=0.5)


@pytest.fixture
def drive(tmp_path, capfd):
    def run(source, *options):
        path = tmp_path / "events"
        arguments = source, "--no-window", "--overwrite", "--events", path, *options
        assert run_aam(capfd, "drive", *arguments).status == 0
        return Events(read_records(path))

    return run


@pytest.fixture
def cases(data):
    return data.parent / "cases"


def test_generated_freeze_and_gap_give_no_face_also_in_replay(drive, tmp_path):
    portrait = load_portrait()
    moving = [np.roll(portrait, index % 4, axis=1) for index in range(10)]
    images = moving + moving[-1:] * 40 + moving + moving
    times = [index / 10 + 30 * (index >= 60) for index in range(len(images))]
    clip = write_clip(tmp_path / "clip.mp4", images, times, fps=10)
    events = drive(clip, "--jsonl", tmp_path / "clip.jsonl")
    assert events.states == ["attentive", "no_face", "attentive", "no_face", "attentive"]
    assert [event["timestamp"] for event in events] == pytest.approx([0, 3, 5, 8, 36], abs=0.5)
    assert "frozen camera" in events[1]["cause"]
    assert "gap in the timestamps" in events[3]["cause"]
    assert drive(tmp_path / "clip.jsonl") == events


def test_sunglasses_give_eyes_unseen(drive, cases):
    events = drive(cases / "sunglasses.mp4")
    assert events.states[1:] == ["eyes_unseen"]
    assert events.get_time("eyes_unseen") == 10


@pytest.mark.parametrize(
    ("name", "closure_start"),
    [("asleep_in_mask.mp4", 4.4), ("photograph.mp4", 6.4), ("five_fps.h264", 4.4)],
)
def test_sleep_is_detected_on_time(drive, cases, name, closure_start):
    events = drive(cases / name)
    assert events.get_time("microsleep") == closure_start + 1
    assert events.get_time("asleep") == closure_start + 3


def test_turned_start_is_attentive_only_after_facing_ahead(drive, cases):
    events = drive(cases / "turned_start.mp4")
    assert 20 < events.find("attentive")["timestamp"] < 23
    assert events[-1] == events.find("attentive")


def test_pillar_camera_is_calibrated(drive, cases):
    assert drive(cases / "pillar_camera.mp4").states == ["calibrating", "attentive"]


def test_frozen_camera_gives_no_face(drive, cases):
    events = drive(cases / "frozen.mp4")
    assert events.states == ["attentive", "no_face"]
    assert events.get_time("no_face") == 3.6
    assert "frozen camera" in events.find("no_face")["cause"]


def test_passenger_gives_driver_unknown_unless_region_is_given(drive, cases):
    states = drive(cases / "passenger.mp4").states
    assert "attentive" not in states
    assert states[-1] == "driver_unknown"
    assert drive(cases / "passenger.mp4", "--driver-region", "0,0,0.5,1").get_time("asleep") == 7.4


def test_timestamp_gap_gives_no_face(drive, cases):
    events = drive(cases / "timestamp_gap.mkv")
    assert events.states == ["attentive", "no_face", "attentive"]
    assert events[-1]["timestamp"] - events[-2]["timestamp"] == pytest.approx(58, abs=0.5)


@pytest.mark.parametrize("name", ["data/videos/profiles.mp4", "cases/distracted_at_night.mp4"])
def test_glances_at_lap_are_distraction_and_not_sleep(drive, data, name):
    states = set(drive(data.parent / name).states)
    assert "distracted" in states
    assert not states & SLEEP_STATES


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("eyes_closing.mp4", ["attentive", "microsleep", "asleep", "attentive"]),
        ("face_then_none.mov", ["attentive", "no_face"]),
        ("light_switch.wmv", ["attentive"]),
        ("long_talk.mp4", ["attentive"]),
    ],
)
def test_clip_gives_expected_states(drive, data, name, expected):
    assert drive(data / "videos" / name).states == expected

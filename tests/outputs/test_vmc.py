"""VMC messages, decoded with python-osc's parser."""

import socket
from contextlib import closing

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from realtime.outputs.sink import SinkContext
from realtime.outputs.vmc import VmcSink, compute_presets
from support.results import FACE, FULL_FACE, make_result

RIGHT, UP, FORWARD = np.eye(3)
"""The avatar's axes in Unity."""
SIN, COS = np.sin(np.radians(20)), np.cos(np.radians(20))


def exchange_messages(*faces):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(30)
        with closing(VmcSink(f"127.0.0.1:{listener.getsockname()[1]}", SinkContext())) as sink:
            sink.add(make_result(*faces, frame=26))
            sink.send(b"end")
        datagrams = list(iter(lambda: listener.recv(65536), b"end"))
    assert max(map(len, datagrams)) <= 1400
    messages = [timed.message for datagram in datagrams for timed in OscPacket(datagram).messages]
    return [(message.address, *message.params) for message in messages]


def get_rotations(face):
    bones = [message for message in exchange_messages(face) if message[0] == "/VMC/Ext/Bone/Pos"]
    return {name: Rotation.from_quat(values[3:]) for _, name, *values in bones}


def test_frame_has_status_bones_blendshapes_presets_and_apply():
    messages = exchange_messages(FULL_FACE, FACE)
    assert messages[:2] == [("/VMC/Ext/OK", 1, 3, 0, 1), ("/VMC/Ext/T", 1.0)]
    assert [message[1] for message in messages[2:5]] == ["Head", "LeftEye", "RightEye"]
    assert {message[0] for message in messages[5:-1]} == {"/VMC/Ext/Blend/Val"}
    values = {name: value for _, name, value in messages[5:-1]}
    assert values.keys() == {*FULL_FACE.blendshapes, "Blink_L", "Blink_R", "Joy", *"AIUEO"}
    assert values["mouthSmileLeft"] == pytest.approx(0.9)
    assert messages[-1] == ("/VMC/Ext/Blend/Apply",)


def test_frame_without_face_reports_lost_tracking():
    assert exchange_messages() == [("/VMC/Ext/OK", 1, 3, 0, 0), ("/VMC/Ext/T", 1.0)]


@pytest.mark.parametrize(
    ("changes", "axis", "expected"),
    [
        ({"yaw": 20}, FORWARD, COS * FORWARD + SIN * RIGHT),
        ({"pitch": 20}, FORWARD, COS * FORWARD + SIN * UP),
        ({"roll": 20}, UP, COS * UP + SIN * RIGHT),
        ({"roll": 110}, UP, COS * UP + SIN * RIGHT),
    ],
)
def test_head_turns_in_unity_axes(changes, axis, expected):
    rotation = get_rotations(FACE._replace(**changes))["Head"]
    assert rotation.apply(axis) == pytest.approx(expected, abs=1e-6)


def test_eye_rotation_is_relative_to_head():
    bones = get_rotations(FACE._replace(yaw=-15, pitch=10, roll=25, gaze_yaw=20, gaze_pitch=0))
    for eye in "LeftEye", "RightEye":
        gaze = (bones["Head"] * bones[eye]).apply(FORWARD)
        assert gaze == pytest.approx(COS * FORWARD + SIN * RIGHT, abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"eye_openness": (0.1, 0.9)}, {"Blink_L": 1}),
        ({"eyes_closed": True}, {"Blink_L": 1, "Blink_R": 1}),
        ({"eyes_closed": None, "eye_openness": (0.0, 0.0)}, {}),
        ({"blendshapes": {"mouthSmileLeft": 1, "mouthSmileRight": 1}}, {"Joy": 1}),
        ({"mouth_openness": 0.9}, {"A": 1}),
        ({"mouth_openness": 0.25, "blendshapes": {"mouthFunnel": 0.8}}, {"A": 0.1, "O": 0.4}),
    ],
)
def test_presets_follow_eyes_and_mouth(changes, expected):
    presets = compute_presets(FACE._replace(**{"mouth_openness": 0.0, **changes}))
    assert {name: value for name, value in presets.items() if value} == pytest.approx(expected)

"""The formats that other programs read, signs included."""

import csv
import json
import socket
import struct
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from realtime.errors import InputError
from realtime.geometry.camera import compute_camera_rotation
from realtime.geometry.rotation import angles_to_matrix
from realtime.io.files import deduplicate_names
from realtime.outputs.fields import FIELDS
from realtime.outputs.jsonl import format_json_line
from realtime.outputs.openface_csv import (
    OpenFaceCsvSink,
    compute_openface_gaze,
    compute_openface_pose,
)
from realtime.outputs.opentrack import OpentrackSink, encode_opentrack_packet
from realtime.outputs.sink import SinkContext
from realtime.results import Face
from support.results import FACE, FULL_FACE, MINIMAL_FACE, make_result
from support.streaming import encode_number, read_frames, write_clip

angles = st.floats(-80, 80)
offsets = st.floats(-400, 400)


def test_json_has_every_field_of_a_face():
    (record,) = json.loads(format_json_line([FULL_FACE]))["faces"]
    assert record.keys() == set(Face._fields) == FIELDS.keys()
    assert (record["landmarks"][1], record["eye_openness"]) == ([2.1, 3.1], [0.8, 0.7])
    assert record["eyes_closed"] is False
    assert list(record)[-5:] == ["gaze_yaw", "gaze_pitch", "irises", "blendshapes", "visibility"]


def test_face_dictionary_is_json_serializable_and_complete():
    values = FULL_FACE._replace(yaw=np.float32(1.125), label=None).to_dict()
    assert json.loads(json.dumps(values)) == values and tuple(values) == Face._fields
    assert (values["yaw"], values["label"], values["position"]) == (1.125, None, [0, 0, 600])
    assert (values["irises"][0], values["blendshapes"]["jawOpen"]) == ([70, 40.5], 0.125)


def test_json_omits_none_fields_but_keeps_null_eye_state():
    minimal, unseen = json.loads(format_json_line([MINIMAL_FACE, FACE._replace(eyes_closed=None)]))[
        "faces"
    ]
    assert minimal.keys() == {"id", "confidence", "landmarks"}
    assert unseen["eyes_closed"] is None


def test_csv_has_openface_columns_and_row_for_faceless_frame(tmp_path):
    with OpenFaceCsvSink(tmp_path / "a.csv", SinkContext()) as table:
        table.add(make_result(FACE, FACE._replace(id=4, eyes_closed=None)))
        table.add(make_result(frame=2))
    text = (tmp_path / "a.csv").read_text()
    assert text.startswith(
        "frame,face_id,timestamp,confidence,success,"
        "pose_Tx,pose_Ty,pose_Tz,pose_Rx,pose_Ry,pose_Rz,x_0,x_1,"
    )
    rows = list(csv.DictReader(text.splitlines()))
    names = "frame face_id timestamp success pose_Tz x_67 y_0 left_eye_openness eyes_closed"
    assert [[row[name] for name in names.split()] for row in rows] == [
        ["1", "3", "0.000", "1", "600.0", "134.1", "1.1", "0.800", "0"],
        ["1", "4", "0.000", "1", "600.0", "134.1", "1.1", "0.800", ""],
        ["2", "0", "0.040", "0", "0", "0", "0", "", ""],
    ]


def test_csv_appends_new_columns_after_those_of_first_release(tmp_path):
    partial_face = FACE._replace(blendshapes={"jawOpen": 0.5})
    context = SinkContext(
        frame_columns=("state", "driver_id"),
        get_frame_values=lambda: {"state": "asleep", "driver_id": None},
    )
    with OpenFaceCsvSink(tmp_path / "a.csv", context) as table:
        table.add(make_result(FULL_FACE._replace(gaze_pitch=0), FACE, partial_face))
        table.add(make_result(frame=2))
    header, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert len(set(header)) == len(header) and header[-2:] == ["state", "driver_id"]
    assert ",".join(header[146:156]) == (
        "y_67,label,yaw,pitch,roll,left_eye_openness,right_eye_openness,mouth_openness,"
        "eyes_closed,gaze_yaw"
    )
    names = "gaze_yaw left_iris_x right_iris_y mouthSmileLeft jawOpen visibility_67 gaze_angle_x"
    names += " AU12_r AU12_c state driver_id"
    assert [",".join(row[header.index(name)] for name in names.split()) for row in rows] == [
        "10.00,70.0,41.5,0.9,0.125,0.67,-0.1745,2.30,0,asleep,",
        ",,,,,,,,,asleep,",
        ",,,,0.5,,,,,asleep,",
        ",,,,,,0,0,0,asleep,",
    ]
    assert {len(row) for row in rows} == {len(header)}


@pytest.mark.parametrize(
    ("changes", "expected_degrees"),
    [
        ({}, (0, 0)),
        ({"yaw": 40, "roll": 20}, (0, 0)),
        ({"gaze_yaw": 20}, (-20, 0)),
        ({"gaze_pitch": 20}, (0, -20)),
        ({"position": (600, 0, 600)}, (-45, 0)),
        # The top of the head points to the image's left.
        ({"gaze_pitch": 20, "roll": 90}, (-20, 0)),
    ],
)
def test_openface_gaze_is_positive_toward_image_right_and_down(changes, expected_degrees):
    gaze = compute_openface_gaze(FACE._replace(**{"gaze_yaw": 0, "gaze_pitch": 0, **changes}))
    assert np.degrees(gaze[6:]) == pytest.approx(expected_degrees, abs=1e-6)
    expected_vector = np.append(np.tan(np.radians(expected_degrees)), -1)
    assert gaze[:3] == gaze[3:6] == pytest.approx(expected_vector / np.linalg.norm(expected_vector))


def test_csv_leaves_none_fields_empty(tmp_path):
    with OpenFaceCsvSink(tmp_path / "a.csv", SinkContext(point_count=58)) as table:
        table.add(make_result(MINIMAL_FACE))
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (row["pose_Ry"], row["y_57"], row["eyes_closed"]) == ("", "115.1", "")


@pytest.mark.parametrize(
    ("changes", "openface", "opentrack"),
    [
        ({"yaw": 20}, (0, 20, 0), (20, 0, 0)),
        ({"pitch": 20}, (-20, 0, 0), (0, 20, 0)),
        ({"roll": 20}, (0, 0, -20), (0, 0, -20)),
        # Looking into the lens from the image's right is a turn to the subject's right.
        ({"position": (600, 0, 600)}, (0, 45, 0), (45, 0, 0)),
        ({"position": (0, 600, 600)}, (-45, 0, 0), (0, 45, 0)),
    ],
)
def test_openface_and_opentrack_angle_signs(changes, openface, opentrack):
    face = FACE._replace(**changes)
    assert np.degrees(compute_openface_pose(face)[3:]) == pytest.approx(openface)
    assert struct.unpack("<6d", encode_opentrack_packet(face))[3:] == pytest.approx(opentrack)


@given(angles, angles, angles, offsets, offsets)
def test_exported_angles_reconstruct_head_rotation(yaw, pitch, roll, x, y):
    face = FACE._replace(yaw=yaw, pitch=pitch, roll=roll, position=(x, y, 600))
    expected = compute_camera_rotation(face)
    to_line = expected @ angles_to_matrix(yaw, pitch, roll).T
    assert to_line[:, 2] * np.linalg.norm(face.position) == pytest.approx(face.position, abs=1e-6)
    openface = Rotation.from_euler("XYZ", compute_openface_pose(face)[3:])
    sent_yaw, sent_pitch, sent_roll = struct.unpack("<6d", encode_opentrack_packet(face))[3:]
    opentrack = Rotation.from_euler("YXZ", [sent_yaw, -sent_pitch, sent_roll], degrees=True)
    assert openface.as_matrix() == pytest.approx(expected, abs=1e-6)
    assert opentrack.as_matrix() == pytest.approx(expected, abs=1e-6)


def test_opentrack_gets_centimeters_with_y_up_and_nothing_without_a_face():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(30)
        with closing(
            OpentrackSink(f"127.0.0.1:{listener.getsockname()[1]}", SinkContext())
        ) as sender:
            sender.add(make_result())
            sender.add(make_result(FACE._replace(position=(30, 40, 120)), FACE))
        assert struct.unpack("<6d", listener.recv(100))[:3] == pytest.approx(
            np.array([3, -4, 12]) * 23 / 13
        )


@pytest.mark.parametrize("yaw", [-30, 0, 30])
def test_opentrack_position_is_constant_while_head_turns_about_pivot(yaw):
    x, z = -100 * np.sin(np.radians(yaw)), 700 - 100 * np.cos(np.radians(yaw))
    face = FACE._replace(yaw=yaw - np.degrees(np.arctan2(x, z)), position=(x, 0, z))
    packet = struct.unpack("<6d", encode_opentrack_packet(face))
    assert packet == pytest.approx((0, 0, 70, yaw, 0, 0), abs=1e-6)


@pytest.mark.parametrize("address", ["4242", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:70000", ":1"])
def test_opentrack_rejects_malformed_address(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        OpentrackSink(address, SinkContext())


def test_video_is_h264_that_streams_and_an_odd_size_gains_a_pixel(tmp_path):
    path = write_clip(tmp_path / "odd.mp4", [encode_number(5, (129, 97))] * 3)
    assert [frame.image.shape for frame in read_frames(path)] == [(98, 130, 3)] * 3
    content = path.read_bytes()
    assert content.index(b"avcC") < content.index(b"mdat")


@given(st.lists(st.sampled_from(["a", "A", "a-2", "a-3", "b", "a-2-2"])))
def test_names_are_made_distinct_and_unique_ones_are_kept(names):
    distinct = deduplicate_names(names)
    assert len({name.lower() for name in distinct}) == len(names)
    lowered = [name.lower() for name in names]
    for name, chosen in zip(names, distinct, strict=True):
        assert chosen == name or lowered.count(name.lower()) > 1

"""`read_results` and `to_dataframe`."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realtime
from realtime.outputs.fields import FIELDS, round_result
from realtime.outputs.jsonl import format_json_line
from support.results import FACE, FULL_FACE, MINIMAL_FACE, make_result, write_results

RELEASE_0_1_LINE = (
    '{"frame": 7, "timestamp": 0.24, "faces": [{"id": 0, "label": "front", "confidence": 0.998, '
    '"yaw": -2.41, "pitch": 3.07, "roll": -1.52, "position": [-4.2, -31.0, 512.6], '
    '"eye_openness": [0.91, 0.88], "mouth_openness": 0.12, "eyes_closed": null, '
    '"landmarks": [[231.5, 196.0], [231.75, 220.25]]}]}'
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=3),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=3), values),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "a.jsonl"


def read_text(path, text):
    path.write_bytes(text.encode())
    return list(realtime.read_results(str(path)))


@given(st.floats(-90, 90), st.floats(0, 1, width=32), st.booleans())
def test_reading_gives_rounded_result(path, angle, fraction, frozen):
    face = FULL_FACE._replace(
        yaw=angle,
        landmarks=FACE.landmarks * fraction,
        eye_openness=(fraction, 1.0),
        blendshapes={"jawOpen": fraction},
    )
    result = make_result(face, MINIMAL_FACE, frame=2, fps=29.97)._replace(frozen=frozen)
    path.unlink(missing_ok=True)
    (saved,) = realtime.read_results(write_results(path, [result]))
    np.testing.assert_equal(saved, round_result(result))
    assert saved.faces[0].yaw == pytest.approx(angle, abs=0.0051)
    assert saved.faces[0].landmarks == pytest.approx(face.landmarks, abs=0.0051)
    assert saved.faces[0].landmarks.dtype == np.float32


@pytest.mark.parametrize("template", ["{}\n", "{}", "\ufeff{}\r\n\r\n", "\n  {} \n"])
def test_first_release_file_is_read_whole(path, template):
    (result,) = read_text(path, template.format(RELEASE_0_1_LINE))
    assert (result.frame, result.timestamp, result.image.shape) == (7, 0.24, (0, 0, 3))
    landmarks = np.array([[231.5, 196], [231.75, 220.25]])
    expected = realtime.Face(
        0, "front", 0.998, landmarks, -2.41, 3.07, -1.52, (-4.2, -31, 512.6), (0.91, 0.88), 0.12
    )
    np.testing.assert_equal(result.faces, [expected])


def test_image_lines_are_numbered(path):
    lines = format_json_line([FACE], file="a.png"), format_json_line([], file="b", error="empty")
    results = read_text(path, "\n".join(lines))
    assert [(result.frame, len(result.faces)) for result in results] == [(1, 1), (2, 0)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (RELEASE_0_1_LINE[:-30], "it is truncated"),
        ("frame,face_id\n", "not one JSON object"),
        ('{"timestamp": 0, "state": "asleep"}', "no list of 'faces'"),
        (RELEASE_0_1_LINE.replace("0.24", '"0,24"'), "'timestamp' must be a number"),
        (RELEASE_0_1_LINE.replace("-2.41", '"-2.41"'), "invalid 'yaw'"),
        (RELEASE_0_1_LINE.replace('"front"', '"=1+1"'), "invalid 'label'"),
        (RELEASE_0_1_LINE.replace("196.0", "null"), "invalid 'landmarks'"),
        (RELEASE_0_1_LINE.replace('"id": 0,', ""), "no 'id'"),
        (RELEASE_0_1_LINE.replace('"id"', '"visibility": [1], "id"'), "wrong length"),
    ],
)
def test_invalid_line_is_reported_after_earlier_results(path, line, cause):
    path.write_text(f"{RELEASE_0_1_LINE}\n{line}")
    results = realtime.read_results(path)
    assert next(results).frame == 7
    with pytest.raises(realtime.InputError, match=f"a.jsonl, line 2: .*{cause}"):
        next(results)


@pytest.mark.parametrize("key", [*FIELDS, "frame", "timestamp", "width", "faces"])
@given(value=json_values)
def test_any_json_value_is_read_or_raises_input_error(path, key, value):
    record = json.loads(RELEASE_0_1_LINE)
    (record["faces"][0] if key in FIELDS else record)[key] = value
    try:
        (result,) = read_text(path, json.dumps(record))
    except realtime.InputError as error:
        assert "line 1" in str(error) and "\n" not in str(error)
    else:
        assert [face.landmarks.shape[1:] for face in result.faces] in ([], [(2,)])


def test_dataframe_has_row_for_each_face_and_missing_values():
    pytest.importorskip("pandas")
    second_face = FACE._replace(id=4, eyes_closed=None, label=None)
    table = realtime.to_dataframe(
        iter([make_result(frame=1), make_result(FULL_FACE, second_face, frame=2)])
    )
    assert table[["frame", "timestamp", "face_id"]].to_numpy().tolist() == [
        [2, 0.04, 3],
        [2, 0.04, 4],
    ]
    names = ["position_z", "y_1", "right_iris_x", "mouthSmileLeft", "visibility_67"]
    assert table.loc[0, names].tolist() == pytest.approx([600, 3.1, 50, 0.9, 0.67])
    assert table.loc[1, ["label", "eyes_closed", "gaze_yaw", "jawOpen"]].isna().all()
    assert realtime.to_dataframe([]).dtypes.equals(table.dtypes)

"""Reading a user's landmarks and labels, as people and tools really save them."""

import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.errors import InputError
from realtime.estimators.pose_label import FRONT, LEFT, NO_LABEL, RIGHT
from realtime.io.images import write_image
from realtime.training.datasets.directory import read_dataset, split_hold_out
from realtime.training.datasets.landmark_files import read_landmarks
from realtime.training.datasets.schemes import parse_point_indices, resolve_scheme

POINTS = [[0, 0], [10.5, -3], [3, 20]]
PTS = "version: 1\nn_points: 3\n{\n1 1\n11.5 -2\n4 21\n}\n"
ASF = """# number of model points
3

# <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>
0 \t4 \t0.0 \t0.0 \t0 \t0 \t1
0 \t4 \t0.105 \t-0.06 \t1 \t0 \t2
0 \t4 \t0.03 \t0.4 \t2 \t1 \t2

# host image
01-1m.jpg
"""
PARTS = "<part name='10' x='3' y='20'/><part name='0' x='0' y='0'/><part name='2' x='10.5' y='-3'/>"
KEYPOINTS = [0, 0, 2, 10.5, -3, 1, 3, 20, 2]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """For property tests, which can't use a function-scoped fixture."""
    return tmp_path_factory.mktemp("points")


def parse_landmarks(directory, text, name="a.pts"):
    (directory / name).write_bytes(text.encode())
    return read_landmarks(directory / name)


def add_images(directory, *names, pts=PTS):
    for name in names:
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        if pts:
            path.with_suffix(".pts").write_text(pts)


def read_labels_by_name(path):
    return {annotation.image_path.name: annotation.label for annotation in read_dataset(path)}


def format_dlib(boxes=f"<box>{PARTS}</box>", image_name="a.jpg"):
    return (
        "<?xml version='1.0' encoding='ISO-8859-1'?>\n<?xml-stylesheet type='text/xsl' href='s'?>\n"
        f"<dataset><name>n</name><images><image file='{image_name}'>{boxes}</image></images>"
        "</dataset>"
    )


def format_coco(records=({"keypoints": KEYPOINTS},), image_name="a.jpg", **image_fields):
    images = [{"id": 7, "file_name": image_name, **image_fields}]
    return json.dumps({"images": images, "annotations": [{"image_id": 7, **r} for r in records]})


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (PTS, "a.pts"),
        (ASF, "a.ASF"),
        (format_dlib(), "faces.xml"),
        (format_coco(), "faces.json"),
        (format_coco([{"keypoints": list(map(str, KEYPOINTS)), "iscrowd": "0"}]), "text.json"),
        ("\ufeff" + format_coco([{"keypoints": [0] * 51, "face_kpts": KEYPOINTS}]), "body.JSON"),
    ],
)
def test_every_format_gives_pixels_counted_from_zero(tmp_path, text, name):
    add_images(tmp_path, "a.jpg", pts=None)
    (tmp_path / name).write_bytes(text.encode())
    (annotation,) = read_dataset(tmp_path)
    assert annotation.image_path == tmp_path / "a.jpg"
    np.testing.assert_allclose(annotation.landmarks.to_pixels(100, 50), POINTS)


@given(
    points=st.lists(st.tuples(*[st.floats(-999, 9999)] * 2), min_size=1, max_size=9),
    byte_order_mark=st.sampled_from(["", "\ufeff"]),
    separator=st.sampled_from([" ", "\t", "  ", ", "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    has_header=st.booleans(),
    has_braces=st.booleans(),
)
def test_pts_layouts_round_trip(
    directory, points, byte_order_mark, separator, line_end, has_header, has_braces
):
    lines = [f"{x!r}{separator}{y!r}" for x, y in points]
    lines = ["{", *lines, "}"] if has_braces else lines
    lines = ["version: 1", f"n_points:  {len(points)}", *lines] if has_header else lines
    landmarks = parse_landmarks(directory, byte_order_mark + line_end.join(lines))
    np.testing.assert_array_equal(landmarks.points, np.array(points) - 1)


@given(text=st.text("0123456789 .,-e{}#:\nn_points"), name=st.sampled_from(["a.pts", "a.asf"]))
def test_arbitrary_text_gives_finite_points_or_names_its_line(directory, text, name):
    try:
        assert np.isfinite(parse_landmarks(directory, text, name).points).all()
    except InputError as error:
        assert f"{name}, line " in str(error)


@given(
    key=st.sampled_from(["keypoints", "image_id", "category_id", "file_name", "id", "width"]),
    value=st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
        lambda children: st.lists(children, max_size=6) | st.dictionaries(st.just("x"), children),
        max_leaves=8,
    ),
)
def test_arbitrary_coco_value_gives_finite_points_or_names_the_file(directory, key, value):
    add_images(directory, "a.jpg", pts=None)
    document = json.loads(format_coco())
    document["images"][0][key] = document["annotations"][0][key] = value
    (directory / "coco.json").write_text(json.dumps(document))
    try:
        assert np.isfinite(read_dataset(directory / "coco.json")[0].landmarks.points).all()
    except InputError as error:
        assert "coco.json" in str(error)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("11.5 x", "line 5: 'x' is not a number"),
        ("11.5 nan", "line 5: 'nan' is not a number"),
        ("11,5 2,5", "line 5: expected two numbers"),
        ("1e30 2", "line 5: 1e30 is far outside"),
        ("", "line 2: declares 3 points, but 2 follow"),
    ],
)
def test_invalid_pts_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        parse_landmarks(tmp_path, PTS.replace("11.5 -2", line))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", format_dlib()[:-5], "a.xml is not valid XML: .*line 3"),
        ("a.xml", format_dlib().replace("'20'", "'2,5'"), "a.jpg, box 1: '2,5' is not a number"),
        ("a.xml", format_dlib().replace("name='2'", "name='0'"), "two parts have the same name"),
        ("a.xml", "<annotation/>", "neither dlib's XML nor COCO"),
        ("a.json", format_coco()[:-2], "a.json is not valid JSON: .*line 1"),
        ("a.json", format_coco([{"keypoints": [1, 2]}]), r"annotations\[0\]: keypoints must be"),
        ("a.json", format_coco([{"image_id": 8}]), "no image has the id 8"),
        ("a.json", format_coco(image_name="b.jpg"), "no face with both an image and"),
    ],
)
def test_invalid_collection_is_named(tmp_path, name, text, message):
    add_images(tmp_path, "a.jpg", pts=None)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / name)


def test_incomplete_faces_of_a_collection_are_skipped_and_reported(tmp_path, caplog):
    add_images(tmp_path, "a.jpg", pts=None)
    renamed_parts = PARTS.replace("name='2'", "name='3'")
    boxes = f"<box>{PARTS}</box>" * 2 + f"<box ignore='1'>{PARTS}</box><box>{renamed_parts}</box>"
    (tmp_path / "a.xml").write_text(format_dlib(boxes))
    records = [{"keypoints": KEYPOINTS}, {"keypoints": [*KEYPOINTS[:6], 0, 0, 0]}]
    (tmp_path / "a.json").write_text(format_coco(records))
    assert [len(read_dataset(tmp_path / name)) for name in ("a.xml", "a.json")] == [2, 1]
    for message, location in zip(caplog.messages, ["box 3", "box 4", "[1]"], strict=True):
        assert message.endswith(location)


def test_training_and_test_collections_are_never_merged(tmp_path):
    add_images(tmp_path, "a.jpg", pts=None)
    for name in ("train.xml", "test.xml"):
        (tmp_path / name).write_text(format_dlib())
    with pytest.raises(InputError, match="pass the file to use"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("stated_name", ["a.jpg", "val\\a.jpg", "C:\\old\\faces\\A.JPG"])
def test_coco_images_are_found_beside_the_annotation_directory(tmp_path, stated_name):
    add_images(tmp_path, "val/a.jpg", "annotations/readme.txt", pts=None)
    path = tmp_path / "annotations" / "val.json"
    path.write_text(format_coco(image_name=stated_name))
    assert read_dataset(path)[0].image_path == tmp_path / "val" / "a.jpg"


def test_missing_image_is_not_replaced_by_one_from_another_directory(tmp_path):
    add_images(tmp_path, "train/a.jpg", pts=None)
    (tmp_path / "a.xml").write_text(format_dlib(image_name="test/a.jpg"))
    with pytest.raises(InputError, match="no face with both an image and"):
        read_dataset(tmp_path)


def test_image_that_was_resized_after_annotation_is_refused(tmp_path):
    write_image(tmp_path / "a.jpg", np.zeros((25, 50), np.uint8), overwrite=False)
    (tmp_path / "a.json").write_text(format_coco(width=100, height=50))
    with pytest.raises(InputError, match=r"image of 100x50, but a\.jpg is 50x25"):
        read_dataset(tmp_path)[0].load_sample()


def test_mixed_point_counts_use_the_majority_and_report_the_rest(tmp_path, caplog):
    add_images(tmp_path, "a.jpg", "b.jpg", pts="1 2\n" * 68)
    add_images(tmp_path, "profile.jpg", pts="1 2\n" * 39)
    assert set(read_labels_by_name(tmp_path)) == {"a.jpg", "b.jpg"}
    profile_path = tmp_path / "profile.pts"
    assert caplog.messages == [f"Skipped 1 faces with 39 points instead of 68: {profile_path}"]
    assert [face.landmarks.path for face in read_dataset(tmp_path, 39)] == [profile_path]


def test_symlinked_directories_are_read_once(tmp_path, caplog):
    add_images(tmp_path, "elsewhere/b.jpg", "faces/a.jpg")
    links = {"first": "elsewhere", "second": "elsewhere", "cycle": "faces", "broken": "missing"}
    for name, target in links.items():
        (tmp_path / "faces" / name).symlink_to(tmp_path / target)
    names = [annotation.image_path.name for annotation in read_dataset(tmp_path / "faces")]
    assert sorted(names) == ["a.jpg", "b.jpg"]
    assert caplog.messages[0].endswith("broken")


@pytest.mark.parametrize(
    "table",
    [
        "file,label\na.JPG,left\nsub/é.png,right\n",
        '\ufeffFile;Label\r\n"a.jpg";LEFT\r\n;\r\nsub\\é.png; Right \r\n',
        "Poses\n\nlabel\tnote\tfile\nleft\tx\ta\nright\t\té.png\n",
        unicodedata.normalize("NFD", "a.JPG,left\né.png,right\nb.jpg,\n"),
    ],
)
def test_labels_are_read_as_spreadsheets_save_them(tmp_path, table):
    add_images(tmp_path, "a.JPG", "sub/é.png", "b.jpg")
    (tmp_path / "labels.csv").write_bytes(table.encode())
    assert read_labels_by_name(tmp_path) == {"a.JPG": LEFT, "é.png": RIGHT, "b.jpg": NO_LABEL}


def test_skipped_images_and_rows_are_reported(tmp_path, caplog):
    add_images(tmp_path, "a.jpg", "._a.jpg")
    (tmp_path / "unannotated.png").touch()
    (tmp_path / "labels.csv").write_text("file,label\na.jpg,front\nmissing.jpg,left\n")
    assert read_labels_by_name(tmp_path) == {"a.jpg": FRONT}
    assert "unannotated.png" in caplog.messages[0]
    assert "missing.jpg" in caplog.messages[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x/a.jpg,up", "line 2: label must be left, front or right.* got 'up'"),
        ("a.jpg,left", "line 2: several images are named a.jpg"),
        ("x/a.jpg,left\nx/a.jpg,right", "line 3: x/a.jpg already has another label"),
    ],
)
def test_invalid_or_ambiguous_label_row_is_named(tmp_path, rows, message):
    add_images(tmp_path, "x/a.jpg", "y/a.jpg")
    (tmp_path / "labels.csv").write_text(f"file,label\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path)


def test_split_keeps_each_person_in_one_set(tmp_path):
    add_images(tmp_path, *(f"{person}-{view}.jpg" for person in range(10) for view in range(3)))
    rows = [f"{person}-{view}.jpg,{person},front" for person in range(10) for view in range(2)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,person,label", *rows]))
    parts = split_hold_out(read_dataset(tmp_path), 0.2, np.random.default_rng(0))
    training_people, test_people = ({face.image_path.name[0] for face in part} for part in parts)
    assert (len(training_people), len(test_people), len(parts[1])) == (8, 2, 6)


def test_split_keeps_the_faces_of_one_image_in_one_set(tmp_path):
    add_images(tmp_path, "a.jpg", "b.jpg")
    parts = split_hold_out(read_dataset(tmp_path) * 4, 0.5, np.random.default_rng(0))
    assert [len({face.image_path for face in part}) for part in parts] == [1, 1]


def test_point_indices_keep_their_order():
    assert parse_point_indices("0-2, 7,5 - 4", 8, "--jaw").tolist() == [0, 1, 2, 7, 5, 4]
    assert resolve_scheme(8, jaw="0-2").inner.tolist() == [3, 4, 5, 6, 7]
    assert (len(resolve_scheme(58).inner), len(resolve_scheme(68).inner)) == (45, 51)


@pytest.mark.parametrize("text", ["0-8", "1,2,2", "1,2", "chin", "-1,2,3"])
def test_invalid_point_indices_name_their_option(text):
    with pytest.raises(InputError, match="--jaw"):
        parse_point_indices(text, 8, "--jaw")

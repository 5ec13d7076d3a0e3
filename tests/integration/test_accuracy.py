"""Accuracy floors of the bundled model on unseen subjects, measured as scripts/benchmark does."""

import json
import shutil
from itertools import groupby, islice

import numpy as np
import pytest
from benchmarks import ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.peers import Peers
from benchmarks.sections import angles, expressions, landmarks, low_light, stability

import realtime
from realtime.geometry.shape_model import compute_mean_distance
from realtime.io.images import read_image
from realtime.serialization.loader import load_model
from realtime.training.datasets import splits
from realtime.training.datasets.landmark_files import read_landmarks
from support.commands import run_aam


@pytest.fixture(scope="module")
def context(data, tmp_path_factory):
    return BenchmarkContext(data, None, Peers(None, tmp_path_factory.mktemp("peers")), None)


def fit_largest_faces(context, source):
    return ground_truth.get_first_faces(context.run_ours(source, is_static=True))


def fit_london_portraits(context, is_profile):
    directory = context.data_directory / "london"
    rows = splits.split_london(directory, test=True)
    rows = [row for row in rows if (row["view"] == "profile") == is_profile]
    faces = fit_largest_faces(context, ground_truth.create_row_source(directory, rows))
    return list(zip(faces, rows, strict=True))


def compute_mapped_errors(context, name):
    source, shapes = landmarks.load_300w(context, name)
    detections = context.run_ours(source, is_static=True)
    mapped = landmarks.map_detections(landmarks.fit_own_point_map(context), detections)
    return ground_truth.compute_errors(mapped, shapes)


def test_landmark_error_on_common(context):
    errors = compute_mapped_errors(context, "common")
    assert np.isfinite(errors).mean() >= 0.99
    assert np.nanmean(errors) <= 3.05


def test_landmark_failures_on_indoor(context):
    errors = compute_mapped_errors(context, "indoor")
    assert np.mean(~(errors <= landmarks.MAX_ERROR_PERCENT)) <= 0.045
    assert np.nanmean(errors) <= 4.9


def test_frontal_labels_and_open_eyes(context):
    pairs = fit_london_portraits(context, is_profile=False)
    assert np.mean([bool(face) and face.label == row["label"] for face, row in pairs]) >= 0.97
    assert np.mean([bool(face) and face.eyes_closed is False for face, _ in pairs]) >= 0.99


def test_profile_labels(context):
    pairs = fit_london_portraits(context, is_profile=True)
    assert all(face.label == row["label"] for face, row in pairs if face)
    assert np.mean([bool(face) for face, _ in pairs]) >= 0.95


def test_closed_eyes(context):
    paths = ground_truth.list_images(context.data_directory / "closed_eyes")[500:]
    faces = fit_largest_faces(context, ground_truth.create_closed_eyes_source(paths))
    states = [face and face.eyes_closed for face in faces]
    assert states.count(None) <= 0.1 * len(states)
    assert states.count(True) >= 0.93 * (len(states) - states.count(None))


def test_head_angles(context):
    directory = context.data_directory / "aflw2000"
    rows = splits.read_rows(directory)
    detections = context.run_ours(ground_truth.create_row_source(directory, rows), is_static=True)
    faces = ground_truth.match_detections(
        detections, ground_truth.read_aflw_shapes(directory, rows)
    )
    estimates, labels = angles.collect_angles(faces), ground_truth.parse_angles(rows)
    is_moderate = (np.abs(labels[:, :2]) <= (60, 30)).all(axis=1)
    errors = np.abs(estimates - labels)[is_moderate].mean(axis=1)
    assert np.isfinite(errors).mean() >= 0.97
    assert np.nanmean(errors) <= 3.2
    is_extreme = np.abs(labels[:, 0]) > 60
    assert np.mean((estimates[:, 0] * np.sign(labels[:, 0]))[is_extreme] > 40) >= 0.8


def test_blendshapes_separate_action_units(context):
    directory = context.data_directory / "action_units"
    rows = splits.read_rows(directory)
    detections = context.run_ours(ground_truth.create_row_source(directory, rows), is_static=True)
    pairs = expressions.MAIN_PAIRS.items()
    assert np.mean([expressions.compute_auc(detections, rows, *pair) for pair in pairs]) >= 0.87


def test_jaw_motion_does_not_change_head_pose(context):
    source = context.get_clip(context.cases_directory / "mouth_only.mp4")
    changes = expressions.compute_pose_changes(context.run_ours(source, is_static=False))
    (pitch_degrees, _), (distance_millimeters, _) = changes
    assert abs(pitch_degrees) <= 1
    assert abs(distance_millimeters) <= 10


@pytest.mark.parametrize("group", low_light.GROUPS)
def test_tracking_in_very_low_light(context, group):
    assert np.mean(list(map(bool, low_light.track_portraits(context, group).ours))) >= 0.97


@pytest.mark.parametrize("name", low_light.CASE_NAMES)
def test_face_is_found_in_low_light_clip(context, name):
    detections = context.run_ours(context.get_clip(context.cases_directory / name), is_static=False)
    assert np.mean(list(map(bool, detections))) > 0.5


def test_jitter_lag_and_drift(context):
    errors = stability.compute_errors(context)
    assert np.mean(errors["jitter", 0]) <= 0.10
    assert np.mean(errors["lag", 0]) <= 0.30
    assert np.mean(errors["drift", 0]) <= 0.16


@pytest.mark.parametrize(
    ("clip_name", "start_index", "min_fraction", "max_fraction"),
    [
        ("no_face.mp4", 0, 0, 0),
        ("face_then_none.mov", 74, 0, 0),
        ("profiles.mp4", 0, 0.95, 1),
        ("car_tiny.mp4", 0, 0.95, 1),
        ("phone_rotated.mp4", 0, 0.99, 1),
    ],
)
def test_fraction_of_frames_with_face(data, clip_name, start_index, min_fraction, max_fraction):
    results = islice(realtime.track(data / "videos" / clip_name), start_index, None)
    assert min_fraction <= np.mean([bool(result.faces) for result in results]) <= max_fraction


def test_three_people_keep_their_ids(data):
    id_orders, ids = [], set()
    for result in realtime.track(data / "videos" / "three_people.avi", max_faces=4):
        ids |= {face.id for face in result.faces}
        if len(result.faces) == 3:
            # The nearest person is seated, and the two behind never pass each other.
            *behind, nearest = sorted(result.faces, key=lambda face: np.ptp(face.landmarks[:, 1]))
            behind.sort(key=lambda face: face.landmarks[30, 0])
            id_orders.append(tuple(face.id for face in (*behind, nearest)))
    assert len(ids) == 3
    assert len(set(id_orders)) == 1
    assert len(id_orders) > 650


def test_demo_shows_all_three_labels(capfd):
    result = run_aam(capfd, "demo", "--no-window", "--jsonl", "-")
    assert result.status == 0
    labels = (json.loads(line)["faces"][0]["label"] for line in result.stdout.splitlines())
    assert [label for label, _ in groupby(labels)] == ["front", "right", "front", "left", "front"]


def test_classic_recipe_on_unseen_imm_subjects(data, tmp_path, capfd):
    for path in (data / "imm").iterdir():
        if path.name == "labels.csv" or int(path.name[:2]) <= 25:
            shutil.copy(path, tmp_path)
    assert run_aam(capfd, "train", tmp_path, "--out", tmp_path / "imm.npz").status == 0
    model, errors, is_correct = load_model(tmp_path / "imm.npz"), [], []
    for row in splits.read_rows(data / "imm"):
        if int(row["person"]) > 25 and row["file"][3] in "1345":
            path = data / "imm" / row["file"]
            shape = read_landmarks(path.with_suffix(".asf")).to_pixels(640, 480)
            faces = realtime.fit(read_image(path), model)
            errors.append(compute_mean_distance(faces[0].landmarks, shape) if faces else np.inf)
            is_correct.append(bool(faces) and faces[0].label == row["label"])
    assert np.median(errors) <= 6.5
    assert np.mean(np.array(errors) <= 10) >= 0.9
    assert np.mean(is_correct) > 0.903

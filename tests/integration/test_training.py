"""`aam train`, `evaluate` and `modes`, and tracking with the trained model."""

import json
import re
import shutil

import cv2
import numpy as np
import pytest

import realtime
from realtime.cli import main
from realtime.estimators.pose_label import LABELS
from realtime.geometry.shape_model import compute_mean_distance, compute_radius
from realtime.io.images import read_image, write_image
from realtime.serialization.loader import load_model
from realtime.training.datasets.sample import Sample
from realtime.training.recipes.custom import TrainingSettings
from support.faces import generate_samples, write_dataset

CUSTOM_SCHEME_INDICES = [0, 4, 8, 12, 16, 19, 24, 30, 36, 39, 42, 45, 48, 54, 57]
"""A subset of the 68 points, whose first five are the jaw."""


@pytest.fixture
def run_aam(tmp_path, monkeypatch, capfd):
    """Run a command with shortened training. Return the exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    settings = TrainingSettings(min_pool_size=300, displacement_count=1500, negative_count=240)
    monkeypatch.setattr(TrainingSettings.__new__, "__defaults__", tuple(settings))
    monkeypatch.setattr("realtime.training.aam.stage.MIN_RIDGE_SAMPLE_COUNT", 900)
    monkeypatch.setattr("realtime.training.recipes.custom.NEGATIVE_IMAGE_COUNT", 20)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return exit_info.value.code, *capfd.readouterr()

    return run


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "faces", generate_samples(10))


def assert_fits_and_tracks(model):
    image, shape, _ = generate_samples(1, seed=5)[0]
    (face,) = realtime.fit(image, model)
    assert compute_mean_distance(face.landmarks, shape) < 2.5
    tracker = realtime.Tracker(model)
    for shift in range(6):
        (face,) = tracker.update(np.roll(image, shift, axis=1), shift / 30)
    assert compute_mean_distance(face.landmarks - [5, 0], shape) < 2.5


def turn_sample(sample, label):
    """Imitate a head turn: shift the middle of the face sideways, and leave its outline."""
    center_x, radius = sample.shape[:, 0].mean(), compute_radius(sample.shape)
    amplitude = {"left": 0.35, "front": 0, "right": -0.35}[label] * radius
    columns = np.arange(sample.image.shape[1], dtype=np.float32)
    moved_columns = columns + amplitude * np.exp(-(((columns - center_x) / (0.8 * radius)) ** 2))
    source_columns = np.interp(columns, moved_columns, columns).astype(np.float32)
    maps = np.meshgrid(source_columns, np.arange(len(sample.image), dtype=np.float32))
    shape = sample.shape.copy()
    shape[:, 0] = np.interp(shape[:, 0], columns, moved_columns)
    return Sample(cv2.remap(sample.image, *maps, cv2.INTER_LINEAR), shape)


@pytest.mark.parametrize("options", [[], ["--single-stage"], ["--recipe", "fast"]])
def test_trained_model_fits_tracks_and_outputs_only_its_fields(run_aam, dataset, options):
    status, stdout, _ = run_aam("train", dataset, "--out", "m.npz", *options)
    assert status == 0
    assert "trained on 9 images" in stdout
    assert "Faces found: 1 of 1" in stdout
    assert_fits_and_tracks("m.npz")
    line = run_aam("fit", dataset / "0.png", "--model", "m.npz", "--jsonl", "-")[1]
    assert set(json.loads(line)["faces"][0]) == {"id", "confidence", "landmarks"}


def test_batches_option_trains_networks(run_aam, dataset):
    pytest.importorskip("torch")
    options = "--recipe", "fast", "--batches", 100
    assert run_aam("train", dataset, "--out", "m.npz", *options)[0] == 0
    assert len(load_model("m.npz").fitter.cascade.tracking.regressor.layers) == 4
    assert_fits_and_tracks("m.npz")


def test_init_learns_new_point_convention_and_keeps_other_fields(run_aam, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("realtime.training.recipes.fine_tuning.POOL_SIZES", (300, 300))
    offsets = np.outer(np.arange(68) == 30, [0, -4])  # a nose tip that is labelled 4 px higher
    samples = [sample._replace(shape=sample.shape + offsets) for sample in generate_samples(10)]
    options = "--out", "m.npz", "--init", "fast", "--batches", 200
    assert run_aam("train", write_dataset(tmp_path / "faces", samples), *options)[0] == 0
    image = generate_samples(1, seed=5)[0].image
    for fit_image in (realtime.fit, lambda image, model: realtime.Tracker(model).update(image, 0)):
        (original,), (tuned,) = fit_image(image, "fast"), fit_image(image, "m.npz")
        assert tuned.landmarks[30, 1] - original.landmarks[30, 1] == pytest.approx(-4, abs=1.5)
        assert (tuned.yaw, tuned.pitch) == pytest.approx((original.yaw, original.pitch), abs=1.5)
        assert tuned.blendshapes == pytest.approx(original.blendshapes, abs=0.15)
        assert tuned.gaze_yaw == pytest.approx(original.gaze_yaw, abs=3)


@pytest.mark.parametrize(
    ("model", "points", "message"),
    [("classic", slice(None), "--init takes fast"), ("fast", slice(17, 68), "needs 68 points")],
)
def test_init_refuses_other_models_and_schemes(run_aam, tmp_path, model, points, message):
    pytest.importorskip("torch")
    directory = write_dataset(tmp_path / "faces", generate_samples(6), points)
    status, _, stderr = run_aam("train", directory, "--out", "m.npz", "--init", model)
    assert status == 1
    assert message in stderr


def test_custom_scheme_learns_its_points_and_labels(run_aam, tmp_path):
    labels = LABELS * 6
    samples = map(turn_sample, generate_samples(len(labels)), labels)
    dataset = write_dataset(tmp_path / "custom", samples, CUSTOM_SCHEME_INDICES)
    rows = (f"{index}.png,{label}\n" for index, label in enumerate(labels))
    (dataset / "labels.csv").write_text("".join(rows))
    options = "--jaw", "0-4", "--hold-out", 0, "--recipe", "fast"
    assert run_aam("train", dataset, "--out", "m.npz", *options)[0] == 0
    for label in LABELS:
        image, shape, _ = turn_sample(generate_samples(1, seed=5)[0], label)
        (face,) = realtime.fit(image, "m.npz")
        assert face.label == label
        assert compute_mean_distance(face.landmarks, shape[CUSTOM_SCHEME_INDICES]) < 2.5


def test_file_names_and_formats_do_not_change_the_model(run_aam, dataset, tmp_path):
    renamed = tmp_path / "renamed"
    (renamed / "été").mkdir(parents=True)
    images, records = [], []
    for index in range(10):
        stem = renamed / ("été" * (index % 2)) / f"名 {9 - index}"
        write_image(stem.with_suffix(".PNG"), read_image(dataset / f"{index}.png"), False)
        points = (dataset / f"{index}.pts").read_text().replace(" ", "\t")
        text = f"\ufeffversion: 1\nn_points: 68\n\n{{\n{points}}}\n".replace("\n", "\r\n")
        stem.with_suffix(".pts").write_bytes(text.encode())
        keypoints = np.insert(np.loadtxt(dataset / f"{index}.pts") - 1, 2, 2, axis=1)
        images.append({"id": index, "file_name": f"{stem.name}.PNG"})
        records.append({"image_id": index, "keypoints": keypoints.ravel().tolist()})
    (renamed / "coco.json").write_text(json.dumps({"images": images, "annotations": records}))
    for name, path in {"a": dataset, "b": renamed, "c": renamed / "coco.json"}.items():
        assert run_aam("train", path, "--out", f"{name}.npz", "--single-stage")[0] == 0
        with np.load("a.npz") as expected, np.load(f"{name}.npz") as actual:
            assert all(np.array_equal(expected[key], actual[key]) for key in expected.files)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda dataset: (dataset / "3.pts").write_text("1 two\n"), "3.pts, line 1: 'two'"),
        (lambda dataset: (dataset / "3.png").write_text("text"), "3.png is not a"),
        (lambda dataset: [(dataset / f"{index}.pts").unlink() for index in range(7)], "has 3"),
        (shutil.rmtree, "can't read the directory"),
    ],
)
def test_failed_run_names_its_cause_and_keeps_the_old_model(run_aam, dataset, corrupt, message):
    model_path = dataset.parent / "m.npz"
    model_path.write_text("old")
    corrupt(dataset)
    status, _, stderr = run_aam("train", dataset, "--out", model_path, "--overwrite")
    assert (status, model_path.read_text()) == (1, "old")
    assert message in stderr.splitlines()[-1]
    assert "Learning" not in stderr


def test_evaluate_counts_undetected_and_inaccurate_fits_as_failures(run_aam, tmp_path):
    # The ground truth is the model's own fit plus a known offset, so each error is known.
    image = generate_samples(1)[0].image
    shape = realtime.fit(image)[0].landmarks
    samples = [Sample(image, shape + np.array([offset, 0])) for offset in (1, 1, 2, 12)]
    samples.append(Sample(np.full_like(image, 99), shape))
    dataset = write_dataset(tmp_path / "known", samples)
    status, stdout, _ = run_aam("evaluate", dataset, "--out", "plots")
    assert status == 0
    assert "Faces found: 4 of 5" in stdout
    assert re.findall(r"\((\S+) px\)", stdout) == ["4.0", "1.5"]
    mean_percent = float(re.search(r"mean (\S+)%", stdout)[1])
    assert mean_percent == pytest.approx(400 / np.linalg.norm(shape[45] - shape[36]), abs=0.01)
    assert "Failure rate: 40.0%" in stdout
    assert {path.name for path in (tmp_path / "plots").iterdir()} == {"errors.png", "worst.png"}


def test_modes_writes_one_file_for_each_figure(run_aam, tmp_path):
    status, _, stderr = run_aam("modes", "--out", "modes")
    assert status == 0
    assert {path.name for path in (tmp_path / "modes").iterdir()} == {"mesh.png", "shape.png"}
    assert "no texture or combined modes" in stderr


def test_bundled_classic_model_tracks_with_a_label():
    image, shape, _ = generate_samples(1)[0]
    tracker = realtime.Tracker("classic")
    (face,) = [tracker.update(image, index / 30) for index in range(5)][-1]
    assert (face.label, face.yaw) == ("front", None)
    assert compute_mean_distance(face.landmarks, shape) < 4

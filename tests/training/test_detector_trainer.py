# ruff: noqa: E402
import numpy as np
import pytest

from realtime.detection.weights import load_detector_weights, save_detector_weights
from realtime.kernels import patches
from realtime.kernels.convolution import pack_network, run_network
from support.faces import generate_samples

torch = pytest.importorskip("torch")

from realtime.training.detector.image_banks import build_image_banks
from realtime.training.detector.networks import (
    PROPOSAL_LAYERS,
    ConvolutionalNetwork,
    normalize_contrast,
)
from realtime.training.detector.scenes import Boxes, Scenes, create_grid, sample_images
from realtime.training.detector.trainer import train_detector


@pytest.fixture(scope="module")
def training_data():
    negative_images = np.random.default_rng(0).integers(256, size=(4, 256, 256), dtype=np.uint8)
    return generate_samples(8), list(negative_images)


def test_face_patches_are_upright(training_data):
    samples, negative_images = training_data
    image, shape, _ = samples[0]
    rotated_shape = np.column_stack([shape[:, 1], image.shape[1] - 1 - shape[:, 0]])
    rotated = samples[0]._replace(image=np.rot90(image).copy(), shape=rotated_shape)
    faces = build_image_banks([samples[0]] * 7 + [rotated], negative_images, 2).faces
    assert np.abs(faces - np.median(faces, axis=0)).mean(axis=(1, 2)).max() < 1


def test_face_offsets_point_to_nearest_repetition():
    boxes = Boxes(*torch.tensor([0.1, 0.2, 0.25, torch.pi / 2]))
    scenes = Scenes(torch.zeros(1), torch.tensor(True), boxes, torch.tensor(2.0))
    offsets = scenes.compute_face_offsets(torch.tensor(0.55), torch.tensor(0.3))
    assert offsets == pytest.approx((0.05, -0.1), abs=1e-6)


def test_trained_weights_round_trip_through_file(training_data, tmp_path):
    weights = train_detector(*training_data, 3, worker_count=2, device="cpu")
    save_detector_weights(tmp_path / "detector.npz", weights)
    loaded = load_detector_weights(tmp_path / "detector.npz")
    for expected, actual in zip(sum(weights, ()), sum(loaded, ()), strict=True):
        assert np.isfinite(expected.weights).all()
        np.testing.assert_allclose(actual.weights, expected.weights, rtol=1e-3, atol=1e-6)
        np.testing.assert_array_equal(actual.biases, expected.biases)
        assert actual[2:] == expected[2:]


def test_deadline_ends_training(training_data, caplog):
    with caplog.at_level("INFO"):
        train_detector(*training_data, 10**9, worker_count=1, device="cpu", deadline_seconds=0.5)
    assert "refinement validation" in caplog.text


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_reused_scenes_keep_boxes_on_faces(quarter_turns):
    images = torch.rand(1, 20, 20, generator=torch.Generator().manual_seed(0))
    boxes = Boxes(*torch.tensor([0.3, -0.2, 0.5, 0.4]).view(4, 1, 1, 1))
    scenes = Scenes(images, torch.tensor(True), boxes, torch.full((1, 1, 1), 100.0))

    def crop_face(scenes):
        return sample_images(scenes.images, *scenes.boxes.to_scene(*create_grid(5, "cpu")))

    torch.testing.assert_close(crop_face(scenes.rotate(quarter_turns)), crop_face(scenes))
    torch.testing.assert_close(crop_face(scenes.mirror()), crop_face(scenes).flip(2))


def test_loaded_layers_reproduce_exported_network():
    torch.manual_seed(0)
    source, target = ConvolutionalNetwork(PROPOSAL_LAYERS), ConvolutionalNetwork(PROPOSAL_LAYERS)
    inputs = torch.randn(4, 1, 48, 48)
    for _ in range(30):
        source(inputs)
    target.load_layers(source.eval().export_layers())
    torch.testing.assert_close(target(inputs), source(inputs), atol=1e-4, rtol=0)


def test_kernels_reproduce_exported_network():
    torch.manual_seed(0)
    network, images = ConvolutionalNetwork(PROPOSAL_LAYERS), 255 * torch.rand(4, 1, 48, 48)
    for _ in range(30):
        network(normalize_contrast(images))
    expected = network.eval()(normalize_contrast(images))[0].detach().permute(1, 2, 0)
    inputs = patches.normalize_contrast(images[0, 0].numpy())
    actual = run_network(pack_network(network.export_layers()), inputs)
    np.testing.assert_allclose(actual, expected, atol=0.01)

import numpy as np
import pytest
from hypothesis import given
from scipy.spatial import procrustes as scipy_procrustes

from realtime.geometry import shape_model as shapes
from realtime.geometry.landmark_scheme import IBUG_68, IMM_58
from realtime.geometry.similarity import align_shape, compose_similarities, transform_shape
from realtime.training.aam.cascade import train_whole_face_predictor
from realtime.training.datasets.sample import Sample, crop_sample, mirror_sample, resize_sample
from realtime.training.synthesis.augmentation import deform_face
from support.strategies import generators


def draw_pose(rng):
    scale_rotation = rng.uniform(5, 50) * np.exp(1j * rng.uniform(-1, 1))
    return scale_rotation.real, scale_rotation.imag, *rng.uniform(-100, 100, 2).tolist()


def generate_shapes(rng, count=60):
    """Return nine-point shapes with two modes of variation, each under a random pose."""
    mean, modes = rng.normal(size=(9, 2)), rng.normal(0, 0.03, (2, 9, 2))
    aligned = np.float32(mean + np.tensordot(rng.normal(size=(count, 2)), modes, 1))
    return np.array([transform_shape(draw_pose(rng), shape) for shape in aligned])


@given(generators)
def test_pose_is_recovered_and_inverted(rng):
    mean, pose = np.float32(shapes.normalize_shapes(rng.normal(size=(7, 2)))), draw_pose(rng)
    aligned, estimated = align_shape(mean, transform_shape(pose, mean))
    np.testing.assert_allclose(estimated, pose, atol=1e-3)
    np.testing.assert_allclose(aligned, mean, atol=1e-4)


@given(generators)
def test_composition_applies_first_then_second(rng):
    first, second, shape = draw_pose(rng), draw_pose(rng), np.float32(rng.normal(size=(3, 2)))
    expected = transform_shape(second, transform_shape(first, shape))
    composed = transform_shape(compose_similarities(first, second), shape)
    np.testing.assert_allclose(composed, expected, atol=0.01)


def test_relative_error_is_in_face_radii():
    square = np.array([[2.0, 0], [0, 2], [-2, 0], [0, -2]])
    assert shapes.compute_mean_distance(square + np.array([3, 4]), square) == 5
    assert shapes.compute_relative_error(square + np.array([3, 4]), square) == 2.5


@given(generators)
def test_procrustes_matches_scipy(rng):
    target, other = generate_shapes(rng, 2)
    expected = shapes.normalize_shapes(scipy_procrustes(target, other)[1])
    np.testing.assert_allclose(shapes.align_procrustes(other, target), expected, atol=1e-4)


def test_procrustes_never_reflects():
    corner = np.array([[0.0, 0], [3, 0], [0, 1]])
    first, second = np.diff(shapes.align_procrustes(corner * [-1, 1], corner), axis=0)
    assert np.linalg.det([first, second]) < 0


@given(generators)
def test_shape_model_reconstructs_shapes_from_two_modes(rng):
    samples = generate_shapes(rng)
    model = shapes.learn_shape_model(samples, 2)
    aligned, pose = align_shape(model.mean, samples[0])
    parameters, reconstructed = np.empty(2, np.float32), np.empty_like(aligned)
    shapes.project_shape(model.modes, aligned, parameters)
    shapes.synthesize_shape(model.mean, model.modes, parameters, reconstructed)
    np.testing.assert_allclose(transform_shape(pose, reconstructed), samples[0], atol=0.3)


def test_whole_face_is_predicted_from_inner_face():
    samples, inner = generate_shapes(np.random.default_rng(0), 200), np.arange(3, 9)
    predictor = train_whole_face_predictor(samples[1:], inner)
    residual = predictor.predict_shape(samples[0, inner]) - samples[0]
    assert np.abs(residual).max() < 0.03 * shapes.compute_radius(samples[0])


@pytest.mark.parametrize("scheme", [IBUG_68, IMM_58])
def test_mirror_is_involution(scheme):
    assert scheme.mirror[scheme.mirror].tolist() == list(range(scheme.point_count))
    assert scheme.mirror[scheme.eye_corners].tolist() == scheme.eye_corners[::-1].tolist()


@given(generators)
def test_augmentation_moves_points_with_pixels(rng):
    shape = np.float32(rng.uniform(70, 170, (68, 2)))
    rows, columns = np.indices((240, 240))
    blob = 255 * np.exp(-((columns - shape[27, 0]) ** 2 + (rows - shape[27, 1]) ** 2) / 18)
    sample = mirror_sample(Sample(blob.astype(np.uint8), shape), IBUG_68)
    image, deformed_shape, _ = deform_face(resize_sample(crop_sample(sample), 0.8), rng)
    center = (np.indices(image.shape) * image).sum(axis=(1, 2))[::-1] / image.sum()
    np.testing.assert_allclose(center, deformed_shape[27], atol=0.8)

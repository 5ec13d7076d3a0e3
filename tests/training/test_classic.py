"""The papers' equations, each against a direct computation."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from realtime.aam.classic.appearance import normalize_texture
from realtime.aam.workspace import create_workspace
from realtime.geometry.shape_model import compute_mean_distance, compute_radius
from realtime.geometry.similarity import compose_similarities, transform_shape
from realtime.kernels.sampling import as_kernel_image
from realtime.training.aam import classic
from realtime.training.aam.appearance import compute_eigenvectors, compute_shape_weight
from support.faces import generate_samples


@pytest.fixture(scope="module")
def aam():
    samples = generate_samples(40)
    return classic.learn_aam(
        samples, samples, classic.WHOLE_FACE_PLAN, 1500, np.random.default_rng(0)
    )


def search_from(aam, image, initial_shape):
    """Return the parameters found, and the texture errors before and after the search."""
    image, workspace = as_kernel_image(image), create_workspace()
    initial = aam.initialize_parameters(initial_shape)
    final = aam.search(image, initial, workspace)
    return final, *(aam.compute_error(image, result, workspace) for result in (initial, final))


def test_gram_matrix_eigenvectors_match_pca():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(12, 12)) * 0.6 ** np.arange(12)) @ rng.normal(size=(12, 500))
    modes, deviations = compute_eigenvectors(rows, 0.95)
    pca = PCA(0.95).fit(rows)
    np.testing.assert_allclose(deviations**2, pca.explained_variance_, rtol=1e-4)
    np.testing.assert_allclose(abs(modes @ pca.components_.T), np.eye(len(modes)), atol=1e-4)


def test_shape_weight_equalizes_the_variances():
    assert compute_shape_weight(np.array([3.0, 4.0]), np.array([6.0, 8.0, 24.0])) == pytest.approx(
        26 / 5
    )


def test_normalization_removes_gain_and_offset():
    signal = np.random.default_rng(0).normal(size=64)
    texture = (90 + 40 * signal).astype(np.float32)
    normalize_texture(texture, 60)
    expected = (signal[:60] - signal[:60].mean()) / signal[:60].std()
    np.testing.assert_allclose(texture, [*expected, 0, 0, 0, 0], atol=1e-3)


def test_similarities_compose_in_order():
    first, second = (0.0, 2.0, 1.0, 0.0), (3.0, 0.0, 0.0, 5.0)
    transformed = transform_shape(
        compose_similarities(first, second), np.array([[1, 0]], np.float32)
    )
    assert transformed.tolist() == [[3, 11]]


def test_inner_to_whole_map_is_recovered():
    rng = np.random.default_rng(0)
    inner, expected = rng.normal(size=(30, 4)), rng.normal(size=(6, 4))
    np.testing.assert_allclose(
        classic.learn_inner_to_whole(inner, inner @ expected.T), expected, atol=1e-5
    )


def test_parameters_reconstruct_a_training_face(aam):
    image, shape, _ = generate_samples(1)[0]
    image, workspace = as_kernel_image(image), create_workspace()
    parameters = aam.estimate_parameters(image, shape, workspace)
    assert compute_mean_distance(aam.compute_shape(parameters), shape) < 0.02 * compute_radius(
        shape
    )
    assert aam.compute_error(image, parameters, workspace) < 0.1


@pytest.mark.parametrize("offset", [(0.1, 0), (0, -0.1), (-0.07, 0.07)])
def test_search_corrects_a_displacement(aam, offset):
    image, shape, _ = generate_samples(1, seed=1)[0]
    found, initial_error, final_error = search_from(
        aam, image, shape + np.float32(offset) * compute_radius(shape)
    )
    assert final_error < initial_error / 3
    assert compute_mean_distance(aam.compute_shape(found), shape) < 0.035 * compute_radius(shape)


def test_search_never_increases_the_error(aam):
    rng = np.random.default_rng(0)
    image = rng.integers(256, size=(200, 200), dtype=np.uint8)
    for x, y in rng.uniform(-100, 300, (20, 2)):
        initial_shape = transform_shape((30.0, 0.0, x, y), aam.model.shape_model.mean)
        _, initial_error, final_error = search_from(aam, image, initial_shape)
        assert final_error <= initial_error + 1e-5

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.kernels.quantized_network import predict_outputs, quantize_layers
from support.strategies import generators


@given(generators, st.integers(1, 300), st.integers(1, 70))
def test_linear_layer_matches_matrix_product(rng, input_count, output_count):
    weights, biases = rng.normal(size=(output_count, input_count)), rng.normal(size=output_count)
    center = rng.normal(50, 1, input_count)
    inputs = center + rng.normal(size=input_count)
    outputs = predict_outputs(quantize_layers([(weights, biases)], center), inputs)
    expected = weights @ (inputs - center) + biases
    np.testing.assert_allclose(outputs, expected, atol=0.06 * input_count**0.5)


@given(generators, st.sampled_from([-9, -1.5, 0, 1]))
def test_network_with_local_layer_matches_numpy_at_any_sparsity(rng, mean_bias):
    local, dense = rng.normal(0, 0.1, (5, 32, 72)), rng.normal(0, 0.1, (70, 160))
    biases, inputs = rng.normal(mean_bias, 1, (5, 32)), rng.random(360)
    hidden = np.maximum(np.einsum("goi,gi->go", local, inputs.reshape(5, 72)) + biases, 0)
    outputs = predict_outputs(quantize_layers([(local, biases), (dense, np.ones(70))]), inputs)
    np.testing.assert_allclose(outputs, dense @ hidden.ravel() + 1, atol=0.06)


def test_long_sum_does_not_overflow():
    regressor = quantize_layers([(np.ones((1, 40_000)), np.zeros(1))])
    assert predict_outputs(regressor, np.ones(40_000))[0] == pytest.approx(40_000, rel=1e-3)

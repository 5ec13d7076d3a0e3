import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from realtime.kernels.convolution import ACTIVATION_BITS, Convolution, pack_network, run_network


def convolve_reference(layers, values):
    for index, (weights, biases, stride, padding) in enumerate(layers):
        padded = np.pad(values, [(padding, padding), (padding, padding), (0, 0)])
        windows = sliding_window_view(padded, weights.shape[:2], (0, 1))[::stride, ::stride]
        values = np.einsum("yxcij,ijco->yxo", windows, weights) + biases
        if index + 1 < len(layers):
            values = np.maximum(values, 0)
    return values


@pytest.mark.parametrize("size", [(12, 12), (13, 31), (40, 17), (27, 64)])
def test_network_matches_float_reference(size):
    rng = np.random.default_rng(0)
    specs = [(4, 1, 16, 2, 1), (3, 16, 32, 2, 1), (3, 32, 48, 1, 1), (3, 48, 16, 1, 0)]
    layers = [
        Convolution(
            rng.normal(0, 1.4 / (side * inputs**0.5), (side, side, inputs, outputs)),
            rng.normal(0, 0.3, outputs),
            stride,
            padding,
        )
        for side, inputs, outputs, stride, padding in [*specs, (1, 16, 6, 1, 0)]
    ]
    inputs = rng.integers(-700, 700, size, dtype=np.int16)
    expected = convolve_reference(layers, inputs[..., None] / 2**ACTIVATION_BITS)
    actual = run_network(pack_network(layers), np.pad(inputs, 1))
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, atol=0.05)


def test_activations_saturate_instead_of_wrapping():
    weights = np.ones((2, 2, 1, 2)) * [10, -10]
    network = pack_network([Convolution(weights, np.zeros(2), 1, 0)])
    outputs = run_network(network, np.pad(np.full((2, 2), 2000, np.int16), 1))
    np.testing.assert_allclose(outputs, [[[128, -128]]], atol=0.01)

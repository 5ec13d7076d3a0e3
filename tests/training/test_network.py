import numpy as np
import pytest

from realtime.kernels.quantized_network import predict_outputs

pytest.importorskip("torch")
from realtime.training.network import Network


def create_network(features, output_scale):
    return Network(features, (64, 32, 10), output_scale, output_offset=np.arange(10)).eval()


def test_quantized_and_reloaded_networks_give_the_same_outputs():
    features = np.random.default_rng(0).random((50, 3 * 72), np.float32)
    network = create_network(features, 2)
    expected, regressor = network(features).detach().numpy(), network.quantize()
    np.testing.assert_allclose(predict_outputs(regressor, features[0]), expected[0], atol=0.02)
    reloaded = create_network(0.5 * features + 0.2, 7)
    reloaded.load_regressor(regressor)
    np.testing.assert_allclose(reloaded(features).detach().numpy(), expected, atol=0.02)

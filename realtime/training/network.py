"""Small networks, trained with PyTorch (the `train` extra) and quantized for the kernels."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from realtime.kernels.orientation_histograms import FEATURES_PER_POINT
from realtime.kernels.quantized_network import Layer, Regressor, quantize_layers
from realtime.kernels.simd import BLOCK

logger = logging.getLogger(__name__)

WARMUP_FRACTION = 0.03
LOG_COUNT = 10
"""Progress messages in one optimization."""


class _LocalLayer(nn.Module):
    """A layer for each described point. One term is shared, as edges look alike everywhere."""

    def __init__(self, group_count: int) -> None:
        super().__init__()
        self.shared = nn.Parameter(
            torch.randn(1, FEATURES_PER_POINT, BLOCK) / FEATURES_PER_POINT**0.5
        )
        self.individual = nn.Parameter(torch.zeros(group_count, FEATURES_PER_POINT, BLOCK))
        self.bias = nn.Parameter(torch.zeros(group_count, 1, BLOCK))

    @property
    def weight(self) -> torch.Tensor:
        return (self.shared + self.individual).transpose(1, 2)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        groups = inputs.view(len(inputs), -1, FEATURES_PER_POINT).transpose(0, 1)
        outputs = torch.baddbmm(self.bias, groups, self.shared + self.individual)
        return outputs.transpose(0, 1).flatten(1)


def _dequantize_layers(regressor: Regressor) -> Iterator[Layer]:
    """Yield padded weights (groups, outputs, inputs) and biases (groups, outputs)."""
    levels, scales, biases = regressor.weights, regressor.scales, regressor.biases
    for group_count, fan_in, fan_out in regressor.layers.tolist():
        unit_count = group_count * fan_out
        blocks = levels[: unit_count * fan_in].reshape(-1, fan_in // 2, BLOCK, 2).swapaxes(1, 2)
        weights = blocks.reshape(unit_count, fan_in) * scales[:unit_count, None]
        yield (
            weights.reshape(group_count, fan_out, fan_in),
            biases[:unit_count].reshape(group_count, -1).copy(),
        )
        levels, scales, biases = levels[weights.size :], scales[unit_count:], biases[unit_count:]


class Network(nn.Module):
    """A multilayer perceptron whose inputs are standardized on `sample` (count, features).

    `widths` are those of the dense layers, the output last. With `local`, a layer for each
    described point precedes them. The outputs start at about `output_offset` ± `output_scale`.
    """

    center: torch.Tensor
    output_scale: torch.Tensor
    output_offset: torch.Tensor

    def __init__(
        self,
        sample: np.ndarray,
        widths: Sequence[int],
        output_scale: float | np.ndarray = 1,
        local: bool = True,
        output_offset: float | np.ndarray = 0,
    ) -> None:
        super().__init__()
        torch.manual_seed(0)
        center = sample.mean(axis=0)
        self.gain = 1 / float((sample - center).std())
        self.register_buffer("center", torch.from_numpy(center))
        for name, value in (("output_scale", output_scale), ("output_offset", output_offset)):
            self.register_buffer(name, torch.from_numpy(np.full(widths[-1], value, np.float32)))
        group_count = sample.shape[1] // FEATURES_PER_POINT
        sizes = [group_count * BLOCK if local else sample.shape[1], *widths]
        dense = [nn.Linear(*pair) for pair in pairwise(sizes)]
        self.layers = nn.ModuleList([_LocalLayer(group_count), *dense] if local else dense)

    def forward(self, features: np.ndarray | torch.Tensor) -> torch.Tensor:
        inputs = torch.as_tensor(features, device=self.center.device)
        values = self.layers[0](inputs.sub(self.center).mul_(self.gain))
        for layer in self.layers[1:]:
            values = layer(values.relu())
        return torch.addcmul(self.output_offset, values, self.output_scale)

    def quantize(self) -> Regressor:
        self.cpu()
        layers: list[Layer] = [
            (layer.weight.detach().numpy(), layer.bias.detach().numpy())  # type: ignore[operator]
            for layer in self.layers
        ]
        scale, offset = self.output_scale.numpy(), self.output_offset.numpy()
        layers[0] = layers[0][0] * self.gain, layers[0][1]
        layers[-1] = layers[-1][0] * scale[:, None], layers[-1][1] * scale + offset
        return quantize_layers(layers, self.center.numpy())

    @torch.no_grad()
    def load_regressor(self, regressor: Regressor) -> None:
        """The inverse of `quantize`. Outputs beyond this network's are dropped."""
        for layer, arrays in zip(self.layers, _dequantize_layers(regressor), strict=True):
            weight, bias = map(torch.from_numpy, arrays)
            if layer is self.layers[0]:
                bias = bias + (weight @ self.center.view(len(weight), -1, 1))[..., 0]
                weight = weight / self.gain
            if isinstance(layer, _LocalLayer):
                layer.shared.copy_(weight.mean(dim=0).T)
                layer.individual.copy_(weight.transpose(1, 2) - layer.shared)
                layer.bias.copy_(bias[:, None])
                continue
            assert isinstance(layer, nn.Linear)
            weight, bias = weight[0, : layer.out_features], bias[0, : layer.out_features]
            if layer is self.layers[-1]:
                weight = weight / self.output_scale[:, None]
                bias = (bias - self.output_offset) / self.output_scale
            layer.weight.copy_(weight)
            layer.bias.copy_(bias)


def optimize_network(
    network: nn.Module,
    compute_loss: Callable[[], torch.Tensor],
    batch_count: int,
    rate: float = 3e-3,
    decay: float = 0.1,
    max_seconds: float = math.inf,
) -> None:
    """Minimize `compute_loss`, which draws a new batch on each call.

    The learning rate falls from `rate` to zero at `batch_count` or `max_seconds`, whichever is
    first. `decay` is the weight decay.
    """
    torch.set_flush_denormal(True)  # the weights of dead units decay into denormals, which are slow
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    start, log_count = time.monotonic(), 0
    for index in range(batch_count):
        progress = max((index + 0.5) / batch_count, (time.monotonic() - start) / max_seconds)
        if progress >= 1:
            break
        network.zero_grad()
        loss = compute_loss()
        loss.backward()
        warmup = min(progress / WARMUP_FRACTION, (index + 1) / min(200, 0.05 * batch_count))
        optimizer.param_groups[0]["lr"] = rate * min(warmup, 1 - progress)
        optimizer.step()
        if progress * LOG_COUNT >= log_count + 1:
            log_count += 1
            logger.debug("batch %d, %.0f%%: loss %.4f", index, 100 * progress, loss.item())
    network.eval()
    torch.set_flush_denormal(False)

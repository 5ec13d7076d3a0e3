"""The detector's two networks in PyTorch. `realtime.detection` runs their exported weights."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from realtime.detection.weights import (
    OUTPUT_COUNT,
)
from realtime.kernels.convolution import Convolution
from realtime.kernels.patches import (
    CONTRAST_FLOOR_FRACTION,
    CONTRAST_FLOOR_LEVELS,
    CONTRAST_WINDOW_PIXELS,
)

LayerSpec = tuple[int, int, int, int]
"""Output channels, kernel size, stride and padding."""

PROPOSAL_LAYERS = [(16, 4, 2, 1), (16, 3, 2, 1), (32, 3, 2, 1), (32, 3, 1, 1), (32, 3, 1, 1)]
REFINEMENT_LAYERS = [
    *[(16, 4, 2, 1), (32, 3, 2, 1), (32, 3, 1, 1), (64, 3, 2, 1), (64, 3, 1, 1)],
    *[(64, 3, 2, 1), (96, 3, 1, 0)],
]


@cache
def create_blur_matrix(side: int, window: int, device: torch.device) -> Tensor:
    """Return a box filter with replicated edges as a matrix, which is faster than pooling."""
    taps = torch.arange(side)[:, None] + torch.arange(window) - window // 2
    return functional.one_hot(taps.clamp(0, side - 1)).float().mean(dim=1).to(device)


def normalize_contrast(images: Tensor) -> Tensor:
    """Normalize the local contrast of square `images` (count, 1, side, side)."""
    matrix = create_blur_matrix(images.shape[-1], CONTRAST_WINDOW_PIXELS, images.device)

    def blur(values: Tensor) -> Tensor:
        return matrix @ values @ matrix.T

    mean = blur(images)
    floor = CONTRAST_FLOOR_LEVELS + CONTRAST_FLOOR_FRACTION * mean
    return (images - mean) / (blur((images - mean).abs()) + floor)


class LeakyGradientReLU(nn.Module):
    """A ReLU with a leaky gradient. Otherwise a face that activates no unit is never learned."""

    def forward(self, inputs: Tensor) -> Tensor:
        leaky = functional.leaky_relu(inputs, 0.1)
        return leaky + (inputs.relu() - leaky).detach()


def _calibrate_on_next_batch(normalization: nn.BatchNorm2d, biases: Tensor) -> None:
    """Make `normalization` equivalent to adding `biases`, for the statistics of its next input."""

    @torch.no_grad()
    def calibrate(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        variance, mean = torch.var_mean(inputs[0].float(), dim=(0, 2, 3), correction=0)
        normalization.weight.copy_((variance + normalization.eps).sqrt())
        normalization.bias.copy_(mean + biases.to(mean))
        handle.remove()

    handle = normalization.register_forward_pre_hook(calibrate)


class ConvolutionalNetwork(nn.Module):
    def __init__(self, layers: Sequence[LayerSpec]) -> None:
        super().__init__()
        self.body = nn.Sequential()
        input_count = 1
        for output_count, size, stride, padding in layers:
            self.body.append(
                nn.Conv2d(input_count, output_count, size, stride, padding, bias=False)
            )
            self.body.extend(nn.Sequential(nn.BatchNorm2d(output_count), nn.ReLU(inplace=True)))
            input_count = output_count
        self.body[-1] = LeakyGradientReLU()
        self.head = nn.Conv2d(input_count, OUTPUT_COUNT, 1)
        self.head.weight.data *= 0.1

    def forward(self, inputs: Tensor) -> Tensor:
        """Map `inputs` (count, 1, side, side) to (count, OUTPUT_COUNT, rows, columns)."""
        with torch.autocast("cuda", torch.bfloat16, enabled=inputs.is_cuda):
            # With one channel, only these strides select the channels-last layout.
            features = self.body(inputs[:, 0, :, :, None].permute(0, 3, 1, 2))
        return self.head(features.float())

    @torch.no_grad()
    def load_layers(self, layers: Sequence[Convolution]) -> None:
        """Invert `export_layers`. The next training batch calibrates the batch normalization."""
        modules: list = list(self.body)
        for convolution, layer in zip([*modules[::3], self.head], layers, strict=True):
            convolution.weight.copy_(torch.from_numpy(layer.weights).permute(3, 2, 0, 1))
        self.head.get_parameter("bias").copy_(torch.from_numpy(layers[-1].biases))
        for normalization, layer in zip(modules[1::3], layers, strict=False):
            _calibrate_on_next_batch(normalization, torch.from_numpy(layer.biases))

    def export_layers(self) -> tuple[Convolution, ...]:
        """Return the layers with batch normalization folded in. Requires evaluation mode."""
        modules: list = list(self.body)
        fused = map(nn.utils.fuse_conv_bn_eval, modules[::3], modules[1::3])
        layers: list = [*fused, self.head]
        return tuple(
            Convolution(
                layer.weight.detach().permute(2, 3, 1, 0).cpu().numpy().copy(),
                layer.bias.detach().cpu().numpy().copy(),
                layer.stride[0],
                layer.padding[0],
            )
            for layer in layers
        )

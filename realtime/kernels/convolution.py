"""Convolutional networks in 16-bit fixed point.

A feature map is (height + 2, width + 2, channels) int16 with a border of zeros, in a flat array.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from realtime.kernels.jit import leaf_kernel
from realtime.kernels.simd import (
    LANES,
    dot_pairs,
    load,
    maximum,
    minimum,
    store,
    to_ints,
    zero_accumulator,
)

ACTIVATION_BITS, WEIGHT_BITS = 8, 11
"""Fractional bits: activations are limited to ±128, and weights to ±16."""
CHANNEL_BLOCK, PIXEL_BLOCK = 16, 4
"""The output channels and pixels that are accumulated at once: eight AVX2 registers."""
_MAX_SUM = 32767 << WEIGHT_BITS
_SOURCES, _TARGETS = PIXEL_BLOCK * CHANNEL_BLOCK, PIXEL_BLOCK * (CHANNEL_BLOCK + 1)
"""Where a block's input and output offsets follow its sums in the scratch array."""


class Convolution(NamedTuple):
    """One layer. A ReLU follows each but the last of a network."""

    weights: np.ndarray
    """(size, size, input channels, output channels). `size` × input channels must be even."""
    biases: np.ndarray
    stride: int
    padding: int
    """0 or 1: the zeros on each side of the input."""


class PackedNetwork(NamedTuple):
    """Quantized layers, concatenated in the order in which the kernel reads them."""

    layers: np.ndarray
    """(layer_count, 4): kernel size, stride, padding and padded output channels."""
    weights: np.ndarray
    biases: np.ndarray
    output_count: int
    """Channels of the last layer, without padding."""


def pack_network(layers: Sequence[Convolution]) -> PackedNetwork:
    table, weights, biases = [], [], []
    for layer in layers:
        size, _, _, output_count = layer.weights.shape
        padding = (0, -output_count % CHANNEL_BLOCK)
        matrix = np.pad(layer.weights.reshape(-1, output_count), [(0, 0), padding])
        table.append((size, layer.stride, layer.padding, matrix.shape[1]))
        blocks = matrix.reshape(len(matrix) // 2, 2, -1, CHANNEL_BLOCK).transpose(2, 0, 3, 1)
        weights.append(np.rint(blocks * 2**WEIGHT_BITS).clip(-32767, 32767).ravel())
        # Half a level turns the kernel's shift into rounding.
        biases.append((np.pad(layer.biases, padding) * 2**ACTIVATION_BITS + 0.5) * 2**WEIGHT_BITS)
    return PackedNetwork(
        np.array(table),
        np.concatenate(weights).astype(np.int16),
        np.concatenate(biases).astype(np.int32),
        output_count,
    )


@leaf_kernel
def _apply_layers(
    layers: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    height: int,
    width: int,
    maps: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int, int]:
    """Alternate between the halves of `maps`, starting from one channel in the first half.

    Return the offset, height and width of the last feature map.
    """
    source, target, channels = 0, len(maps) // 2, 1
    first_weight = first_bias = 0
    for layer in range(len(layers)):
        size, stride, padding = layers[layer, 0], layers[layer, 1], layers[layer, 2]
        line, step, run = (width + 2) * channels, stride * channels, size * channels
        origin = source + (1 - padding) * (line + channels)
        height = (height + 2 * padding - size) // stride + 1
        width = (width + 2 * padding - size) // stride + 1
        channels, pixel_count = layers[layer, 3], height * width
        for index in range(target, target + (height + 2) * (width + 2) * channels, LANES):
            store(maps, index, to_ints(0))
        floor = to_ints(0 if layer + 1 < len(layers) else -_MAX_SUM)
        row = column = 0
        for first_pixel in range(0, pixel_count, PIXEL_BLOCK):
            # Blocks continue across rows. The last block repeats the last pixel.
            for pixel in range(PIXEL_BLOCK):
                sums[_SOURCES + pixel] = origin + row * stride * line + column * step
                sums[_TARGETS + pixel] = target + ((row + 1) * (width + 2) + column + 1) * channels
                if first_pixel + pixel + 1 < pixel_count:
                    column += 1
                    if column == width:
                        row, column = row + 1, 0
            weight = first_weight
            for channel in range(0, channels, CHANNEL_BLOCK):
                a = b = c = d = zero_accumulator(weights)
                for first_tap in range(0, size * line, line):
                    for tap in range(first_tap, first_tap + run, 2):
                        a = a + dot_pairs(weights, weight, maps, sums[_SOURCES] + tap)
                        b = b + dot_pairs(weights, weight, maps, sums[_SOURCES + 1] + tap)
                        c = c + dot_pairs(weights, weight, maps, sums[_SOURCES + 2] + tap)
                        d = d + dot_pairs(weights, weight, maps, sums[_SOURCES + 3] + tap)
                        weight += 2 * CHANNEL_BLOCK
                store(sums, 0, a)
                store(sums, CHANNEL_BLOCK, b)
                store(sums, 2 * CHANNEL_BLOCK, c)
                store(sums, 3 * CHANNEL_BLOCK, d)
                for index in range(0, PIXEL_BLOCK * CHANNEL_BLOCK, LANES):
                    lane = channel + index % CHANNEL_BLOCK
                    total = load(sums, index) + load(biases, first_bias + lane)
                    total = minimum(maximum(total, floor), to_ints(_MAX_SUM))
                    address = sums[_TARGETS + index // CHANNEL_BLOCK] + lane
                    store(maps, address, total >> to_ints(WEIGHT_BITS))
        first_weight += size * run * channels
        first_bias += channels
        source, target = target, source
    return source, height, width


@lru_cache(maxsize=64)
def _compute_capacity(layer_table: bytes, height: int, width: int) -> int:
    """Return the element count of the largest feature map."""
    capacity = (height + 2) * (width + 2)
    for size, stride, padding, channels in np.frombuffer(layer_table, int).reshape(-1, 4).tolist():
        height, width = ((side + 2 * padding - size) // stride + 1 for side in (height, width))
        capacity = max(capacity, (height + 2) * (width + 2) * channels)
    return capacity


def run_network(network: PackedNetwork, inputs: np.ndarray) -> np.ndarray:
    """Return the float32 outputs (rows, columns, output_count) for the feature map `inputs`.

    `inputs` is (height + 2, width + 2) int16, and large enough for an output of one pixel.
    """
    height, width = inputs.shape[0] - 2, inputs.shape[1] - 2
    maps = np.empty(2 * _compute_capacity(network.layers.tobytes(), height, width), np.int16)
    maps[: inputs.size] = inputs.ravel()
    sums = np.empty(_TARGETS + PIXEL_BLOCK, np.int32)
    start, height, width = _apply_layers(*network[:3], height, width, maps, sums)
    channels = CHANNEL_BLOCK * -(-network.output_count // CHANNEL_BLOCK)
    outputs = maps[start : start + (height + 2) * (width + 2) * channels]
    outputs = outputs.reshape(height + 2, width + 2, channels)[1:-1, 1:-1, : network.output_count]
    return outputs * np.float32(2**-ACTIVATION_BITS)

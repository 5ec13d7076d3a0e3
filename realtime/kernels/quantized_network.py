"""Regression with int8 weights: one linear layer, or several with ReLUs between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from realtime.kernels.jit import internal_kernel, leaf_kernel
from realtime.kernels.simd import (
    BLOCK,
    LANES,
    dot_pairs,
    load,
    maximum,
    prefetch,
    reduce_max,
    store,
    to_floats,
    to_ints,
    zero_accumulator,
)
from realtime.kernels.warp import round_up_to_lanes

PREFETCH_DISTANCE_BYTES = 3072
"""Decoding a large frame evicts the weights, and hardware prefetching stops at page boundaries."""

Layer = tuple[np.ndarray, np.ndarray]
"""Weights (outputs, inputs) and biases. Weights (groups, outputs, inputs) make a local layer, in
which each group of inputs has outputs of its own."""


class Regressor(NamedTuple):
    """Layers packed end to end, in the order in which `run_regressor` reads them."""

    layers: np.ndarray
    """(layers, 3) int32: groups, then padded inputs and outputs per group."""
    weights: np.ndarray
    scales: np.ndarray
    """The quantization scale of each output's weights."""
    biases: np.ndarray
    output_count: int


def quantize_layers(layers: Sequence[Layer], center: np.ndarray | None = None) -> Regressor:
    """Quantize `layers`, which were trained on inputs minus `center`."""
    sizes, weights, scales, biases = [], [], [], []
    for layer_index, (matrix, bias) in enumerate(layers):
        matrix = matrix.reshape(-1, *matrix.shape[-2:])
        groups, outputs, inputs = matrix.shape
        scale = np.maximum(np.abs(matrix).max(axis=2), 1e-20) / 127
        levels = np.rint(matrix / scale[..., None])
        bias = bias.reshape(groups, outputs)
        if layer_index == 0 and center is not None:  # after rounding, so the mean has no error
            bias = bias - scale * (levels @ center.reshape(groups, inputs, 1))[..., 0]
        row_padding = (0, -outputs % BLOCK)
        levels = np.pad(levels, [(0, 0), row_padding, (0, -inputs % LANES)]).astype(np.int8)
        sizes.append((groups, levels.shape[2], levels.shape[1]))
        weights.append(levels.reshape(-1, BLOCK, levels.shape[2] // 2, 2).swapaxes(1, 2).ravel())
        scales.append(np.pad(scale, [(0, 0), row_padding]).ravel())
        biases.append(np.pad(bias, [(0, 0), row_padding]).ravel())
    return Regressor(
        np.array(sizes, np.int32),
        np.concatenate(weights),
        np.concatenate(scales).astype(np.float32),
        np.concatenate(biases).astype(np.float32),
        groups * outputs,
    )


@internal_kernel
def quantize_values(values: np.ndarray, count: int, fan_in: int, levels: np.ndarray) -> float:
    """Quantize `values[:count]` into the int16 array `levels`. Return the quantization scale.

    The range of the levels is such that a sum of `fan_in` products cannot overflow an int32.
    """
    largest = to_floats(1e-20)
    for i in range(0, count, LANES):
        value = load(values, i)
        largest = maximum(maximum(value, to_floats(0) - value), largest)
    quantization_scale = reduce_max(largest) / min(8191, (2**31 - 1) // (127 * fan_in) - 1)
    for i in range(0, count, LANES):  # the offset turns truncation into rounding
        store(
            levels,
            i,
            to_ints(load(values, i) * to_floats(1 / quantization_scale) + to_floats(8192.5))
            - to_ints(8192),
        )
    return quantization_scale


@leaf_kernel
def get_regressor_capacity(regressor: Regressor) -> int:
    """Return the length that suffices for `levels` and `out` in `run_regressor`."""
    capacity = 0
    for layer in range(len(regressor.layers)):
        width = max(regressor.layers[layer, 1], regressor.layers[layer, 2])
        capacity = max(capacity, regressor.layers[layer, 0] * width)
    return capacity + capacity // 2


@internal_kernel
def _multiply_dense(
    weights: np.ndarray,
    weight: int,
    levels: np.ndarray,
    groups: int,
    fan_in: int,
    fan_out: int,
    sums: np.ndarray,
) -> None:
    """Multiply `levels` by the layer that starts at `weights[weight]`."""
    for group in range(groups):
        for first in range(group * fan_out, (group + 1) * fan_out, BLOCK):
            a = b = zero_accumulator(weights)
            for i in range(group * fan_in, (group + 1) * fan_in, 4):
                prefetch(weights, weight + PREFETCH_DISTANCE_BYTES)
                prefetch(weights, weight + PREFETCH_DISTANCE_BYTES + 2 * BLOCK)
                a = a + dot_pairs(weights, weight, levels, i)
                b = b + dot_pairs(weights, weight + 2 * BLOCK, levels, i + 2)
                weight += 4 * BLOCK
            store(sums, first, a + b)


@internal_kernel
def _multiply_sparse(
    weights: np.ndarray,
    weight: int,
    levels: np.ndarray,
    fan_in: int,
    fan_out: int,
    sums: np.ndarray,
) -> None:
    """The same for one group, skipping the pairs of inputs that a ReLU has set to zero.

    A pair's BLOCK weights fill one cache line, which is then never loaded.
    """
    pairs, count = levels[fan_in:], 0
    for pair in range(fan_in // 2):
        pairs[np.uintp(count)] = pair
        count += (levels[np.uintp(2 * pair)] | levels[np.uintp(2 * pair + 1)]) != 0
    distance = min(count, PREFETCH_DISTANCE_BYTES // (2 * BLOCK))
    for i in range(distance):
        prefetch(weights, weight + 2 * BLOCK * pairs[np.uintp(i)])
    for first in range(0, fan_out, BLOCK):
        total = zero_accumulator(weights)
        # The last iterations prefetch the first pairs of the next block.
        for start, stop, shift, base in (
            (np.int64(0), count - distance, distance, weight),
            (count - distance, count, distance - count, weight + fan_in * BLOCK),
        ):
            for i in range(start, stop):
                prefetch(weights, base + 2 * BLOCK * pairs[np.uintp(i + shift)])
                pair = pairs[np.uintp(i)]
                total = total + dot_pairs(weights, weight + 2 * BLOCK * pair, levels, 2 * pair)
        store(sums, first, total)
        weight += fan_in * BLOCK


@leaf_kernel
def run_regressor(
    regressor: Regressor, inputs: np.ndarray, levels: np.ndarray, out: np.ndarray
) -> None:
    """Write the outputs to `out`. `inputs` is zero-padded to LANES; `levels` is an int16 buffer."""
    weights, values, sums = regressor.weights, inputs, out.view(np.int32)
    weight = unit = np.int64(0)
    for layer in range(len(regressor.layers)):
        groups, fan_in = regressor.layers[layer, 0], regressor.layers[layer, 1]
        fan_out = regressor.layers[layer, 2]
        quantization_scale = to_floats(quantize_values(values, groups * fan_in, fan_in, levels))
        lower_bound = to_floats(0 if layer + 1 < len(regressor.layers) else -np.inf)
        if layer > 0 and groups == 1:
            _multiply_sparse(weights, weight, levels, fan_in, fan_out, sums)
        else:
            _multiply_dense(weights, weight, levels, groups, fan_in, fan_out, sums)
        weight += groups * fan_in * fan_out
        for i in range(0, groups * fan_out, LANES):
            scaled = to_floats(load(sums, i)) * quantization_scale * load(regressor.scales, unit)
            store(out, i, maximum(scaled + load(regressor.biases, unit), lower_bound))
            unit += LANES
        values = out


def predict_outputs(regressor: Regressor, inputs: np.ndarray) -> np.ndarray:
    """Return the outputs of `run_regressor` for unpadded `inputs`, in a new array."""
    capacity = get_regressor_capacity(regressor)
    values = np.zeros(max(capacity, round_up_to_lanes(inputs.size)), np.float32)
    values[: inputs.size] = inputs.ravel()
    run_regressor(regressor, values, np.empty(capacity, np.int16), values)
    return values[: regressor.output_count]

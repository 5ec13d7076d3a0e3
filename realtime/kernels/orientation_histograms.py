"""The fast recipe's descriptor: gradient orientations, pooled around points."""

import numpy as np

from realtime.kernels.jit import leaf_kernel
from realtime.kernels.simd import (
    LANES,
    broadcast,
    load,
    maximum,
    reduce_sum,
    sqrt,
    store,
    to_floats,
)

CELLS_PER_SIDE = 3
"""A point's descriptor is a square grid of cells, with LANES orientations in each."""
FEATURES_PER_POINT = CELLS_PER_SIDE * CELLS_PER_SIDE * LANES

_ANGLES = np.arange(LANES) * 2 * np.pi / LANES
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


@leaf_kernel
def integrate_orientations(
    texture: np.ndarray,
    width: int,
    height: int,
    min_cosine: float,
    row_buffer: np.ndarray,
    integral: np.ndarray,
) -> None:
    """Write the integral image of eight orientation channels, as (height, width, 8) floats.

    Entry (r, c) sums rows 1 to r and columns 1 to c: the outermost pixels have no gradient.
    A gradient contributes to a channel by the amount that its cosine exceeds `min_cosine`.
    `width` is a multiple of 8, and `row_buffer` holds three rows.
    """
    cosines, sines = load(_COSINES, 0), load(_SINES, 0)
    for column in range(width):
        store(integral, column * LANES, to_floats(0))
    for row in range(1, height - 1):
        first = row * width
        for column in range(0, width, LANES):
            index = first + column
            x_gradient = load(texture, index + 1) - load(texture, index - 1)
            y_gradient = load(texture, index + width) - load(texture, index - width)
            store(row_buffer, column, x_gradient)
            store(row_buffer, width + column, y_gradient)
            threshold = sqrt(x_gradient * x_gradient + y_gradient * y_gradient) * to_floats(
                min_cosine
            )
            store(row_buffer, 2 * width + column, threshold)
        row_sum = to_floats(0)
        store(integral, first * LANES, row_sum)
        for column in range(1, width - 1):
            response = broadcast(row_buffer, column) * cosines - broadcast(
                row_buffer, 2 * width + column
            )
            response = response + broadcast(row_buffer, width + column) * sines
            row_sum = row_sum + maximum(response, to_floats(0))
            index = (first + column) * LANES
            store(integral, index, row_sum + load(integral, index - width * LANES))


@leaf_kernel
def pool_cells(
    integral: np.ndarray,
    width: int,
    height: int,
    corners: np.ndarray,
    cell_size: int,
    contrast_floor: float,
    out: np.ndarray,
) -> None:
    """Write the square roots of each point's cells, L1-normalized together.

    `corners` holds the (column, row) in the integral image of each point's top left corner.
    Contrast below the fraction `contrast_floor` of the texture's mean is not amplified.
    """
    total = reduce_sum(load(integral, ((height - 2) * width + width - 2) * LANES))
    regularizer = (
        contrast_floor * total * (CELLS_PER_SIDE * cell_size) ** 2 / (width * height) + 1e-3
    )
    column_step, row_step = cell_size * LANES, cell_size * width * LANES

    def sum_square(index, side):  # type: ignore[no-untyped-def]
        lower = load(integral, index + side * (row_step + column_step)) - load(
            integral, index + side * row_step
        )
        return lower - (load(integral, index + side * column_step) - load(integral, index))

    for point in range(len(corners)):
        corner = (corners[point, 1] * width + corners[point, 0]) * LANES
        scale = to_floats(1 / (reduce_sum(sum_square(corner, CELLS_PER_SIDE)) + regularizer))
        for i in range(CELLS_PER_SIDE):
            for j in range(CELLS_PER_SIDE):
                fraction = maximum(
                    sum_square(corner + i * row_step + j * column_step, 1) * scale, to_floats(0)
                )
                store(
                    out,
                    point * FEATURES_PER_POINT + (i * CELLS_PER_SIDE + j) * LANES,
                    sqrt(fraction),
                )

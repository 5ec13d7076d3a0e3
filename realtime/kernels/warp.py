"""The backward piecewise-affine warp over a Delaunay mesh (Wu et al., section II.2)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from realtime.kernels.jit import leaf_kernel
from realtime.kernels.sampling import LANE_INDICES, sample_bilinear
from realtime.kernels.simd import LANES, broadcast, load, store, to_floats


class Mesh(NamedTuple):
    """A triangulated reference shape, and the texture pixels that it covers, in row-major order."""

    triangles: np.ndarray
    """(triangles, 3) int32 vertex indices."""
    barycentric: np.ndarray
    """(triangles, 3, 3): each corner's barycentric coordinate as a function of (column, row, 1)."""
    runs: np.ndarray
    """(runs, 4) int32: triangle, first column, row and length, at most LANES, of part of a row."""
    width: int
    height: int
    pixel_count: int
    """The covered pixels: width × height, if the texture's corners are among the vertices."""


def split_runs(runs: Iterable) -> np.ndarray:
    """Split runs of any length into `Mesh.runs`."""
    pieces = [
        (triangle, first + offset, row, min(LANES, length - offset))
        for triangle, first, row, length in runs
        for offset in range(0, length, LANES)
    ]
    return np.array(pieces, np.int32)


def build_mesh(reference: np.ndarray, width: int, height: int) -> Mesh:
    """Triangulate `reference` (vertices, 2), given in pixels of a width × height texture."""
    from scipy.spatial import Delaunay

    delaunay = Delaunay(reference)
    corners = np.dstack([reference[delaunay.simplices], np.ones(delaunay.simplices.shape)])
    barycentric = np.linalg.pinv(corners.swapaxes(1, 2))  # Wu's equation 7
    runs = []
    for row in range(height):
        triangle_indices = delaunay.find_simplex(
            np.column_stack([np.arange(width), np.full(width, row)])
        )
        first_columns = np.flatnonzero(np.diff(triangle_indices, prepend=-2))
        lengths = np.diff(first_columns, append=width)
        runs += [
            (triangle_indices[c], c, row, n) for c, n in zip(first_columns, lengths, strict=True)
        ]
    covered = split_runs(run for run in runs if run[0] >= 0)
    return Mesh(
        np.ascontiguousarray(delaunay.simplices, np.int32),
        np.ascontiguousarray(barycentric, np.float32),
        covered,
        width,
        height,
        int(covered[:, 3].sum()),
    )


@leaf_kernel
def round_up_to_lanes(count: int) -> int:
    """Round `count` up to a multiple of LANES."""
    return (count + LANES - 1) // LANES * LANES


@leaf_kernel
def get_warp_capacity(mesh: Mesh) -> int:
    """Return the length of the `buffer` that `warp_texture` needs."""
    return 2 * (round_up_to_lanes(mesh.pixel_count) + LANES) + 6 * len(mesh.triangles)


@leaf_kernel
def warp_texture(
    mesh: Mesh,
    image: np.ndarray,
    vertices: np.ndarray,
    tap_spacing: int,
    buffer: np.ndarray,
    texture: np.ndarray,
) -> None:
    """Fill `texture` (`round_up_to_lanes(mesh.pixel_count)` floats) from under `vertices`."""
    capacity = round_up_to_lanes(mesh.pixel_count) + LANES
    xs, ys, affine = buffer[:capacity], buffer[capacity : 2 * capacity], buffer[2 * capacity :]
    for triangle in range(len(mesh.triangles)):
        p, q, r = (
            mesh.triangles[triangle, 0],
            mesh.triangles[triangle, 1],
            mesh.triangles[triangle, 2],
        )
        for term in range(3):
            alpha = mesh.barycentric[triangle, 0, term]
            beta = mesh.barycentric[triangle, 1, term]
            gamma = mesh.barycentric[triangle, 2, term]
            for axis in range(2):  # Wu's equation 6
                affine[6 * triangle + 3 * axis + term] = (
                    alpha * vertices[p, axis] + beta * vertices[q, axis] + gamma * vertices[r, axis]
                )
    offset = 0
    for run in range(len(mesh.runs)):
        affine_index = 6 * mesh.runs[run, 0]
        row = to_floats(mesh.runs[run, 2])
        column = to_floats(mesh.runs[run, 1]) + load(LANE_INDICES, 0)
        x_start = broadcast(affine, affine_index + 1) * row + broadcast(affine, affine_index + 2)
        y_start = broadcast(affine, affine_index + 4) * row + broadcast(affine, affine_index + 5)
        # A run writes all LANES values, and the next run overwrites the excess.
        store(xs, offset, broadcast(affine, affine_index) * column + x_start)
        store(ys, offset, broadcast(affine, affine_index + 3) * column + y_start)
        offset += mesh.runs[run, 3]
    sample_bilinear(image, xs, ys, tap_spacing, texture)


@leaf_kernel
def compute_tap_spacing(sample_spacing: float) -> int:
    """Return the tap spacing in pixels for samples that are `sample_spacing` pixels apart."""
    return int(min(max(1.0, 0.5 * sample_spacing + 0.75), 64.0)) if sample_spacing > 0 else 1


def extract_texture(
    mesh: Mesh, image: np.ndarray, vertices: np.ndarray, tap_spacing: int = 1
) -> np.ndarray:
    """Return the `mesh.pixel_count` gray values of `warp_texture` in a new array."""
    texture = np.empty(round_up_to_lanes(mesh.pixel_count), np.float32)
    warp_texture(
        mesh, image, vertices, tap_spacing, np.empty(get_warp_capacity(mesh), np.float32), texture
    )
    return texture[: mesh.pixel_count]


def texture_to_image(mesh: Mesh, texture: np.ndarray) -> np.ndarray:
    """Return `texture` as a (height, width) image, with zeros outside the mesh."""
    image = np.zeros((mesh.height, mesh.width), texture.dtype)
    _, columns, rows, lengths = mesh.runs.T
    shifts = rows * mesh.width + columns - (np.cumsum(lengths) - lengths)
    image.flat[np.repeat(shifts, lengths) + np.arange(mesh.pixel_count)] = texture
    return image

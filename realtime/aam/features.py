"""The fast recipe's features: project the shape, warp the image, and compute its descriptor."""

from typing import NamedTuple

import numpy as np

from realtime.aam.workspace import MAX_TEXTURE_PIXELS, Workspace
from realtime.geometry.shape_model import ShapeModel, project_shape, synthesize_shape
from realtime.geometry.similarity import (
    Similarity,
    apply_similarity,
    estimate_similarity,
    invert_similarity,
)
from realtime.kernels.jit import internal_kernel
from realtime.kernels.orientation_histograms import (
    CELLS_PER_SIDE,
    FEATURES_PER_POINT,
    integrate_orientations,
    pool_cells,
)
from realtime.kernels.simd import LANES
from realtime.kernels.warp import (
    Mesh,
    build_mesh,
    compute_tap_spacing,
    round_up_to_lanes,
    warp_texture,
)

RING_VERTICES_PER_SIDE = 4
"""Extra vertices along the texture's border, so that the texture includes the face's outline."""
MIN_VERTEX_DISTANCE_PIXELS = 2.5
"""In the texture. Closer landmarks would only add degenerate triangles to the mesh."""


class FeatureExtractor(NamedTuple):
    """The defaults apply to new models. A model file stores the values that it was trained with."""

    shape_model: ShapeModel
    """The warp uses the projection onto its few modes: an unprojected shape would drift."""
    vertices: np.ndarray
    """(vertex_count, 2): the mesh around the mean shape."""
    vertex_modes: np.ndarray
    """(mode_count, 2 * vertex_count): the displacement of the vertices by each shape mode."""
    mesh: Mesh
    scale: float
    """Texture pixels per unit of the mean shape."""
    corners: np.ndarray
    """(descriptor_count, 2) int32: the top left corner of each descriptor in the texture."""
    cell_size: int
    cells_per_side: int = CELLS_PER_SIDE
    """The kernels support this one value."""
    min_cosine: float = 0.6
    """See `integrate_orientations`."""
    contrast_floor: float = 0.15
    """See `pool_cells`."""
    parameter_weight: float = 0.1
    """Scales the shape parameters, in standard deviations, to the range of the other features."""


def sample_farthest_points(points: np.ndarray, count: int, min_distance: float = 0) -> np.ndarray:
    """Return the sorted indices of up to `count` points that are over `min_distance` apart."""
    indices = [int(np.argmax(points[:, 1]))]
    distances = np.linalg.norm(points - points[indices[0]], axis=1)
    while len(indices) < count and distances.max() > min_distance:
        indices.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[indices[-1]], axis=1))
    return np.sort(indices)


def _build_ring(width: int, height: int) -> np.ndarray:
    """Return the vertices along the outer edge of a width × height texture."""
    t = np.arange(RING_VERTICES_PER_SIDE) / RING_VERTICES_PER_SIDE
    sides = [(t, 0 * t), (1 + 0 * t, t), (1 - t, 1 + 0 * t), (0 * t, 1 - t)]
    return np.vstack([np.column_stack(side) for side in sides]) * (width, height) - 0.5


def build_extractor(
    shape_model: ShapeModel, scale: float, centers: np.ndarray, cell_size: int
) -> FeatureExtractor:
    """Return an extractor with a descriptor at each of `centers`, in the mean shape's plane."""
    descriptor_size = CELLS_PER_SIDE * cell_size
    margin = descriptor_size / 2 + 1
    max_extent = np.sqrt(MAX_TEXTURE_PIXELS) - 2 * margin - LANES
    scale = min(scale, float(max_extent / np.ptp(centers, axis=0).max()))
    extent = np.ptp(centers, axis=0) * scale + 2 * margin
    width, height = round_up_to_lanes(int(np.ceil(extent[0]))), int(np.ceil(extent[1])) + 1
    last = np.array([width - 1, height - 1])
    origin = last / 2 - (centers.min(axis=0) + centers.max(axis=0)) / 2 * scale
    corners = np.rint(centers * scale + origin - descriptor_size / 2 - 0.5)
    corners = np.clip(corners, 0, last - 1 - descriptor_size).astype(np.int32, order="C")

    landmarks = shape_model.mean * scale + origin
    inside = np.flatnonzero(((landmarks > 1) & (landmarks < last - 1)).all(axis=1))
    kept = inside[
        sample_farthest_points(landmarks[inside], len(inside), MIN_VERTEX_DISTANCE_PIXELS)
    ]
    ring = _build_ring(width, height)
    # The ring moves with the nearest landmarks, so that the outline never crosses it.
    weights = 1 / (np.linalg.norm(ring[:, None] - landmarks, axis=2) + 1) ** 4
    blend = np.vstack([np.eye(len(landmarks))[kept], weights / weights.sum(axis=1, keepdims=True)])
    reference = np.vstack([landmarks[kept], ring])
    mode_count = len(shape_model.modes)
    vertex_modes = blend @ shape_model.modes.reshape(mode_count, len(landmarks), 2)
    return FeatureExtractor(
        shape_model,
        ((reference - origin) / scale).astype(np.float32, order="C"),
        vertex_modes.reshape(mode_count, reference.size).astype(np.float32, order="C"),
        build_mesh(reference, width, height),
        float(scale),
        corners,
        cell_size,
    )


def get_feature_count(extractor: FeatureExtractor) -> int:
    """Return the length of the features: the descriptors, then one group of shape parameters."""
    return (len(extractor.corners) + 1) * FEATURES_PER_POINT


@internal_kernel
def compute_features(
    extractor: FeatureExtractor, image: np.ndarray, shape: np.ndarray, workspace: Workspace
) -> Similarity:
    """Write the features of `image` under `shape` to `workspace.features`. Return the pose.

    `workspace.aligned` receives the projected shape without its pose, and `workspace.texture`
    the warped image.
    """
    model, mesh, corners = extractor.shape_model, extractor.mesh, extractor.corners
    aligned = workspace.aligned[: len(model.mean)]
    vertices = workspace.vertices[: len(extractor.vertices)]
    parameters, texture = workspace.parameters, workspace.texture
    integral, features = workspace.integral, workspace.features
    pose = estimate_similarity(model.mean, shape)
    apply_similarity(invert_similarity(pose), shape[: len(model.mean)], aligned)
    project_shape(model.modes, aligned, parameters)
    synthesize_shape(model.mean, model.modes, parameters, aligned)
    synthesize_shape(extractor.vertices, extractor.vertex_modes, parameters, vertices)
    apply_similarity(pose, vertices, vertices)

    spacing = compute_tap_spacing(np.sqrt(pose[0] * pose[0] + pose[1] * pose[1]) / extractor.scale)
    width, height = mesh.width, mesh.height
    warp_texture(mesh, image, vertices, spacing, integral, texture[: mesh.pixel_count])
    integrate_orientations(texture, width, height, extractor.min_cosine, workspace.rows, integral)
    pool_cells(
        integral, width, height, corners, extractor.cell_size, extractor.contrast_floor, features
    )

    first = len(corners) * FEATURES_PER_POINT
    for k in range(FEATURES_PER_POINT):
        standardized = parameters[k] / model.deviations[k] if k < len(model.modes) else 0.0
        features[first + k] = extractor.parameter_weight * standardized
    return pose

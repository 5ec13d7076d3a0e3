"""New views of a labelled face: its image, mapped onto its own mesh and rotated."""

import cv2
import numpy as np

from realtime.kernels.jit import kernel
from realtime.training.datasets.face_mesh import SURFACE_VERTEX_COUNT, MeshModel, PosedMesh

MIN_RING_TEXTURE_OFFSETS_CM = np.array([0.5, 1.2, 1.8, 2.2])
"""How far outside the face's outline each ring samples the image, at least."""
OCCLUSION_DEPTH_CM = 1.2
"""A landmark is self-occluded if the surface passes this far in front of it."""


@kernel
def _compute_barycentric(triangle: np.ndarray, points: np.ndarray, x: float, y: float) -> tuple:
    a, b, c = points[triangle[0]], points[triangle[1]], points[triangle[2]]
    area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    if abs(area) < 1e-6:
        return -1.0, -1.0, -1.0
    v = ((x - a[0]) * (c[1] - a[1]) - (y - a[1]) * (c[0] - a[0])) / area
    w = ((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])) / area
    return 1 - v - w, v, w


@kernel
def rasterize(triangles: np.ndarray, points: np.ndarray, output: np.ndarray) -> None:
    """Interpolate `points[:, 2:]` into `output` (height, width, channels), with a z-buffer.

    `points[:, :2]` are pixels. Channel 0 is the depth, and the smallest one wins.
    """
    height, width, channel_count = output.shape
    for triangle in triangles:
        a, b, c = points[triangle[0]], points[triangle[1]], points[triangle[2]]
        left, right = int(np.ceil(min(a[0], b[0], c[0]))), int(max(a[0], b[0], c[0]))
        top, bottom = int(np.ceil(min(a[1], b[1], c[1]))), int(max(a[1], b[1], c[1]))
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                u, v, w = _compute_barycentric(triangle, points, x, y)
                if min(u, v, w) > -1e-6 and u * a[2] + v * b[2] + w * c[2] < output[y, x, 0]:
                    for i in range(channel_count):
                        output[y, x, i] = u * a[2 + i] + v * b[2 + i] + w * c[2 + i]


@kernel
def compute_front_depths(
    triangles: np.ndarray, points: np.ndarray, queries: np.ndarray
) -> np.ndarray:
    """The smallest depth of the surface at each query pixel, or infinity outside it."""
    depths = np.full(len(queries), np.inf)
    for triangle in triangles:
        a, b, c = points[triangle[0]], points[triangle[1]], points[triangle[2]]
        for i in range(len(queries)):
            if min(a[1], b[1], c[1]) <= queries[i, 1] <= max(a[1], b[1], c[1]):
                u, v, w = _compute_barycentric(triangle, points, queries[i, 0], queries[i, 1])
                if min(u, v, w) >= 0:
                    depths[i] = min(depths[i], u * a[2] + v * b[2] + w * c[2])
    return depths


def close_head(model: MeshModel, vertices: np.ndarray) -> np.ndarray:
    """The surface vertices, then the rings that extend them to a head and neck."""
    rings = vertices[model.outline] + model.ring_offsets
    return np.vstack([vertices[:SURFACE_VERTEX_COUNT], *rings])


def find_self_occlusion(model: MeshModel, mesh: PosedMesh, landmarks: np.ndarray) -> np.ndarray:
    """Whether the head hides each of `landmarks` (points, 3), from `compute_landmarks`."""
    surface = mesh.project(close_head(model, mesh.vertices))
    depths = compute_front_depths(model.triangles, surface, landmarks.astype(np.float64))
    return depths < landmarks[:, 2] - OCCLUSION_DEPTH_CM * mesh.scale


def _compute_texture_coordinates(model: MeshModel, mesh: PosedMesh) -> np.ndarray:
    """The pixel of each vertex of `close_head`. Rings behind the face move outside its outline."""
    points = mesh.project(close_head(model, mesh.vertices))[:, :2]
    outline = points[model.outline]
    normals = outline - outline.mean(axis=0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    rings = points[SURFACE_VERTEX_COUNT:].reshape(-1, *outline.shape)
    offsets = ((rings - outline) * normals).sum(axis=2)
    shortfall = MIN_RING_TEXTURE_OFFSETS_CM[:, None] * mesh.scale - offsets
    rings += np.maximum(shortfall, 0)[..., None] * normals
    return points


def render_head(
    model: MeshModel, image: np.ndarray, source: PosedMesh, target: PosedMesh, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the face that `image` shows as `source` in the shape and pose of `target`.

    Return the side × side image and its float32 coverage.
    """
    points = target.project(close_head(model, target.vertices))
    buffers = np.zeros((side, side, 3), np.float32)
    buffers[..., 0] = np.inf
    attributes = np.hstack([points, _compute_texture_coordinates(model, source)])
    rasterize(model.triangles, attributes, buffers)
    texture_map = np.ascontiguousarray(buffers[..., 1:])
    head = cv2.remap(image, texture_map, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)  # type: ignore[call-overload]
    return head, np.isfinite(buffers[..., 0]).astype(np.float32)

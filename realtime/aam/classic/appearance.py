"""The combined model of shape and gray texture (Wu et al., sections II.2 and II.3).

`c` is its parameter vector: float32, zero-padded to a multiple of LANES.
"""

from typing import NamedTuple

import numpy as np

from realtime.aam.workspace import Workspace
from realtime.geometry.shape_model import ShapeModel, project_shape, synthesize_shape
from realtime.geometry.similarity import (
    Similarity,
    apply_similarity,
    estimate_similarity,
    invert_similarity,
)
from realtime.kernels.jit import internal_kernel, leaf_kernel
from realtime.kernels.quantized_network import Regressor, run_regressor
from realtime.kernels.warp import Mesh, compute_tap_spacing, round_up_to_lanes, warp_texture

DISPLAYED_MODE_COUNT = 3
VARIANCE_FLOOR = 0.25
"""Gray levels squared. Prevents the normalization from amplifying a uniform texture's noise."""


class TextureModel(NamedTuple):
    mesh: Mesh
    scale: float
    """Texture pixels per unit of the mean shape."""
    mean: np.ndarray
    modes: np.ndarray
    """(mode_count, pixel_count), orthonormal."""
    deviations: np.ndarray


class CombinedModel(NamedTuple):
    shape_model: ShapeModel
    texture_model: TextureModel
    """It keeps only DISPLAYED_MODE_COUNT modes, for figures: fitting uses `c`."""
    shape_weight: float
    """Ws."""
    shape_modes: np.ndarray
    """(c, 2 * point_count): Ki's Qs."""
    from_shape: np.ndarray
    """(c, 2 * point_count): the most likely `c` for a shape whose texture is unknown."""
    to_texture: Regressor
    """From `c` to a texture: Ki's Qg, with the mean as its bias."""
    from_texture: Regressor
    """Its transpose: a texture's contribution to `c`."""
    deviations: np.ndarray
    """The standard deviation of each element of `c`."""


@leaf_kernel
def normalize_texture(texture: np.ndarray, pixel_count: int) -> None:
    """Scale `texture[:pixel_count]` to mean 0 and variance 1, and set the rest to zero."""
    mean = energy = np.float32(0)
    for i in range(pixel_count):
        mean += texture[i]
    mean /= np.float32(pixel_count)
    for i in range(pixel_count):
        texture[i] -= mean
        energy += texture[i] * texture[i]
    gain = np.float32(1 / np.sqrt(energy / pixel_count + VARIANCE_FLOOR))
    for i in range(len(texture)):
        texture[i] = texture[i] * gain if i < pixel_count else np.float32(0)


@internal_kernel
def sample_texture(
    model: TextureModel,
    image: np.ndarray,
    shape: np.ndarray,
    pose: Similarity,
    workspace: Workspace,
) -> None:
    """Write the normalized texture under `shape`, which has `pose`, to `workspace.texture`."""
    spacing = compute_tap_spacing(np.sqrt(pose[0] * pose[0] + pose[1] * pose[1]) / model.scale)
    texture = workspace.texture[: round_up_to_lanes(model.mesh.pixel_count)]
    warp_texture(model.mesh, image, shape, spacing, workspace.integral, texture)
    normalize_texture(texture, model.mesh.pixel_count)


@internal_kernel
def compute_combined_parameters(
    model: CombinedModel, image: np.ndarray, shape: np.ndarray, workspace: Workspace, c: np.ndarray
) -> Similarity:
    """Fill `c` for the face under `shape` (Wu's equations 12 and 15), and return its pose."""
    aligned = workspace.aligned[: len(shape)]
    pose = estimate_similarity(model.shape_model.mean, shape)
    apply_similarity(invert_similarity(pose), shape, aligned)
    project_shape(model.shape_modes, aligned, c)
    sample_texture(model.texture_model, image, shape, pose, workspace)
    run_regressor(model.from_texture, workspace.texture, workspace.levels, workspace.outputs)
    for k in range(len(model.deviations)):
        c[k] = model.shape_weight**2 * c[k] + workspace.outputs[k]  # Qs includes 1 / Ws
    return pose


@internal_kernel
def compute_texture_residual(
    model: CombinedModel, image: np.ndarray, pose: Similarity, c: np.ndarray, workspace: Workspace
) -> float:
    """Write the image's texture minus the model's to `workspace.texture`.

    Return its mean square, which is the fitting error (Wu's table 2, steps 4 to 8).
    """
    mean, pixel_count = model.shape_model.mean, model.texture_model.mesh.pixel_count
    shape, texture = workspace.aligned[: len(mean)], workspace.texture
    synthesize_shape(mean, model.shape_modes, c, shape)
    apply_similarity(pose, shape, shape)
    sample_texture(model.texture_model, image, shape, pose, workspace)
    run_regressor(model.to_texture, c, workspace.levels, workspace.outputs)
    energy = np.float32(0)
    for i in range(pixel_count):
        texture[i] -= workspace.outputs[i]
        energy += texture[i] * texture[i]
    return float(energy) / pixel_count

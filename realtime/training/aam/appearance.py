"""Learning the texture model and the combined model (Wu et al., sections II.2 and II.3)."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from realtime.aam.classic.appearance import (
    DISPLAYED_MODE_COUNT,
    CombinedModel,
    TextureModel,
    normalize_texture,
)
from realtime.geometry.shape_model import (
    compute_principal_components,
    compute_radius,
    learn_shape_model,
)
from realtime.geometry.similarity import align_shape
from realtime.kernels.quantized_network import quantize_layers
from realtime.kernels.sampling import as_kernel_image
from realtime.kernels.warp import Mesh, build_mesh, compute_tap_spacing, extract_texture
from realtime.training.datasets.sample import Sample

COMBINED_VARIANCE_FRACTION = 0.95
"""The fraction of the variance that `c` retains (Ki, section IV.A)."""
COMPONENT_VARIANCE_FRACTION = 0.98
"""The shape and texture models retain more, because their losses multiply."""


def build_mean_shape_mesh(mean: np.ndarray, pixel_count: int) -> tuple[Mesh, float]:
    """Return the Delaunay mesh of `mean` with about `pixel_count` pixels, and its scale."""
    scale = float(np.sqrt(pixel_count / ConvexHull(mean).volume))
    reference = (mean - mean.min(axis=0)) * scale
    width, height = (reference.max(axis=0).astype(int) + 1).tolist()
    return build_mesh(reference, width, height), scale


def extract_normalized_texture(mesh: Mesh, scale: float, sample: Sample) -> np.ndarray:
    tap_spacing = compute_tap_spacing(float(compute_radius(sample.shape)) / scale)
    texture = extract_texture(mesh, as_kernel_image(sample.image), sample.shape, tap_spacing)
    normalize_texture(texture, mesh.pixel_count)
    return texture


def compute_eigenvectors(
    rows: np.ndarray, variance_fraction: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the PCA modes and deviations from the N × N matrix of `rows` (Wu's equation 10)."""
    centered = rows - rows.mean(axis=0)
    values, vectors = np.linalg.eigh((centered @ centered.T).astype(np.float64))
    values, vectors = values[::-1], vectors[:, ::-1]
    mode_count = np.searchsorted(values.clip(0).cumsum(), variance_fraction * values.sum()) + 1
    lengths = np.sqrt(values[:mode_count].clip(1e-12))
    modes = (vectors[:, :mode_count] / lengths).T.astype(np.float32) @ centered
    return modes, (lengths / np.sqrt(len(rows) - 1)).astype(np.float32)


def learn_texture_model(mesh: Mesh, scale: float, textures: np.ndarray) -> TextureModel:
    """Wu's equations 8 to 11."""
    return TextureModel(
        mesh,
        scale,
        textures.mean(axis=0),
        *compute_eigenvectors(textures, COMPONENT_VARIANCE_FRACTION),
    )


def compute_shape_weight(shape_deviations: np.ndarray, texture_deviations: np.ndarray) -> float:
    """Return Ws (Wu's equations 13 and 14), which equalizes the two total variances."""
    return float(np.linalg.norm(texture_deviations) / np.linalg.norm(shape_deviations))


def learn_combined_model(samples: Sequence[Sample], pixel_count: int) -> CombinedModel:
    """Wu's equations 12 to 16, for a texture of about `pixel_count` pixels."""
    shape_model = learn_shape_model(
        np.array([sample.shape for sample in samples]), COMPONENT_VARIANCE_FRACTION
    )
    mesh, scale = build_mean_shape_mesh(shape_model.mean, pixel_count)
    textures = np.array([extract_normalized_texture(mesh, scale, sample) for sample in samples])
    texture_model = learn_texture_model(mesh, scale, textures)
    weight = compute_shape_weight(shape_model.deviations, texture_model.deviations)

    aligned = np.array(
        [align_shape(shape_model.mean, sample.shape)[0].ravel() for sample in samples]
    )
    b_shape = aligned @ shape_model.modes.T
    b = np.hstack([weight * b_shape, (textures - texture_model.mean) @ texture_model.modes.T])
    modes, deviations = compute_principal_components(b, COMBINED_VARIANCE_FRACTION)
    shape_part, texture_part = np.hsplit(modes, [len(shape_model.modes)])
    texture_modes = texture_part @ texture_model.modes
    return CombinedModel(
        shape_model,
        texture_model._replace(
            modes=texture_model.modes[:DISPLAYED_MODE_COUNT].copy(),
            deviations=texture_model.deviations[:DISPLAYED_MODE_COUNT],
        ),
        weight,
        shape_modes=shape_part @ shape_model.modes / weight,
        from_shape=np.linalg.lstsq(b_shape, b @ modes.T)[0].T @ shape_model.modes,
        to_texture=quantize_layers([(texture_modes.T, texture_model.mean)]),
        from_texture=quantize_layers([(texture_modes, np.zeros(len(modes)))], texture_model.mean),
        deviations=deviations,
    )

"""A model's mesh and first modes, as figures (Wu's figures 5, 6, 8 and 9)."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from realtime.aam.classic.appearance import DISPLAYED_MODE_COUNT, CombinedModel
from realtime.aam.classic.fitter import ClassicFitter
from realtime.face_model import FaceModel
from realtime.kernels.quantized_network import predict_outputs
from realtime.kernels.sampling import as_kernel_image
from realtime.kernels.warp import build_mesh, extract_texture, texture_to_image

DISPLAYED_DEVIATIONS = (-3, 0, 3)
"""In standard deviations from the mean."""
TEXTURE_CONTRAST = 45
"""Gray levels per unit of normalized texture."""
COMBINED_PANEL_PIXELS = 320

ModeDrawer = Callable[[Axes, int, float], None]
"""Draws the mode with the given index at the given number of standard deviations."""


def _compute_extent(mean: np.ndarray) -> float:
    return 1.35 * float(np.abs(mean).max())


def _draw_shape(axes: Axes, model: FaceModel, shape: np.ndarray) -> None:
    for contour in model.scheme.contours:
        axes.plot(*shape[contour].T, color="C0")
    axes.scatter(shape[:, 0], shape[:, 1], s=8, color="C0")
    extent = _compute_extent(model.fitter.shape_model.mean)
    axes.set(xlim=(-extent, extent), ylim=(extent, -extent), aspect="equal")


def _draw_shape_mode(model: FaceModel, axes: Axes, mode: int, deviation: float) -> None:
    mean, modes, deviations = model.fitter.shape_model
    _draw_shape(axes, model, mean + deviation * deviations[mode] * modes[mode].reshape(-1, 2))


def _render_texture(model: CombinedModel, texture: np.ndarray) -> np.ndarray:
    """Return a uint8 image that is zero exactly outside the face."""
    return texture_to_image(
        model.texture_model.mesh, (128 + TEXTURE_CONTRAST * texture).clip(1, 255).astype(np.uint8)
    )


def _show_image(axes: Axes, gray: np.ndarray) -> None:
    axes.imshow(np.ma.masked_equal(gray, 0), "gray", vmin=0, vmax=255, interpolation="bilinear")


def _draw_texture_mode(model: CombinedModel, axes: Axes, mode: int, deviation: float) -> None:
    _, _, mean, modes, deviations = model.texture_model
    _show_image(axes, _render_texture(model, mean + deviation * deviations[mode] * modes[mode]))


def _draw_combined_mode(model: CombinedModel, axes: Axes, mode: int, deviation: float) -> None:
    """Wu's equation 16, with the texture warped from the mean shape to the mode's shape."""
    parameters, mean = np.zeros_like(model.deviations), model.shape_model.mean
    parameters[mode] = deviation * model.deviations[mode]
    gray = _render_texture(model, predict_outputs(model.to_texture, parameters))
    gray = cv2.inpaint(gray, (gray == 0).astype(np.uint8), 1, cv2.INPAINT_NS)  # Avoids a dark edge.
    shape = mean + (parameters @ model.shape_modes).reshape(-1, 2)
    side = COMBINED_PANEL_PIXELS
    mesh = build_mesh((shape / _compute_extent(mean) + 1) * side / 2, side, side)
    source_shape = (mean - mean.min(axis=0)) * np.float32(model.texture_model.scale)
    _show_image(
        axes, texture_to_image(mesh, extract_texture(mesh, as_kernel_image(gray), source_shape))
    )


def _plot_modes(title: str, mode_count: int, draw_mode: ModeDrawer) -> Figure:
    mode_count = min(mode_count, DISPLAYED_MODE_COUNT)
    figure = Figure((8, 2.8 * mode_count + 0.4), layout="constrained")
    figure.suptitle(title)
    for mode, row in enumerate(
        figure.subplots(mode_count, len(DISPLAYED_DEVIATIONS), squeeze=False)
    ):
        for deviation, axes in zip(DISPLAYED_DEVIATIONS, row, strict=True):
            draw_mode(axes, mode, deviation)
            axes.set_title(
                f"mode {mode + 1}, {deviation:+} σ" if deviation else "mean", fontsize=10
            )
            axes.set_axis_off()
    return figure


def _plot_mesh(model: FaceModel) -> Figure:
    figure, mean = Figure((9, 4.8), layout="constrained"), model.fitter.shape_model.mean
    panels = figure.subplots(1, 2)
    panels[1].triplot(*mean.T, model.triangles, color="gray", linewidth=0.7)
    for axes, title in zip(panels, ("Mean shape", "Delaunay mesh"), strict=True):
        _draw_shape(axes, model, mean)
        axes.set_title(title)
        axes.set_axis_off()
    return figure


def plot_model_modes(model: FaceModel) -> dict[str, Figure]:
    """Return the figures by name. Only the classic recipe models the texture."""
    shape_mode_count = len(model.fitter.shape_model.modes)
    figures = {
        "mesh": _plot_mesh(model),
        "shape": _plot_modes("Shape modes", shape_mode_count, partial(_draw_shape_mode, model)),
    }
    if isinstance(model.fitter, ClassicFitter):
        combined = model.fitter.stages.whole.model
        for name, mode_count, draw_mode in (
            ("texture", len(combined.texture_model.modes), _draw_texture_mode),
            ("combined", len(combined.deviations), _draw_combined_mode),
        ):
            figures[name] = _plot_modes(
                f"{name.title()} modes", mode_count, partial(draw_mode, combined)
            )
    return figures

"""Yaw, pitch, roll and position, from the attribute vector or regressed from the fitted shape."""

import math
from typing import NamedTuple

import numpy as np

from realtime.aam import attributes as layout
from realtime.aam.workspace import Workspace
from realtime.estimators.output_layout import OutputSpec
from realtime.geometry.shape_model import ShapeModel, project_shape
from realtime.geometry.similarity import (
    apply_similarity,
    estimate_similarity,
    invert_similarity,
)
from realtime.kernels.jit import internal_kernel
from realtime.kernels.quantized_network import Regressor, run_regressor

EYE_SPAN_MILLIMETERS = 90.0
"""Between an average adult's outer eye corners. Positions are proportional to it."""

YAW, PITCH, ROLL, X, Y, Z = range(6)
HEAD_POSE_OUTPUT = OutputSpec(size=6, negated=(YAW, ROLL, X))
"""As in `Face`: degrees, then millimeters."""


class AngleModel(NamedTuple):
    shape_model: ShapeModel
    """Its mode count is a multiple of LANES."""
    regressor: Regressor
    """From shape parameters to yaw, pitch, the roll of the aligned shape, and the logarithm of the
    frontal eye span in face radii."""


@internal_kernel
def _write_position(
    x: float,
    y: float,
    millimeters_per_pixel: float,
    image: np.ndarray,
    focal_length: float,
    out: np.ndarray,
) -> None:
    """`focal_length` is in lengths of the image's longer side."""
    height, width, _ = image.shape
    out[X] = (x - (width - 1) / 2) * millimeters_per_pixel
    out[Y] = (y - (height - 1) / 2) * millimeters_per_pixel
    out[Z] = focal_length * max(width, height) * millimeters_per_pixel


@internal_kernel
def read_head_pose(
    attributes: np.ndarray, image: np.ndarray, focal_length: float, out: np.ndarray
) -> None:
    """The teacher's mean head, whose centimeters the attributes use, has the same eye span."""
    out[YAW], out[PITCH], out[ROLL] = layout.compute_head_angles(attributes)
    x, y = np.float64(attributes[layout.ANCHOR]), np.float64(attributes[layout.ANCHOR + 1])
    _write_position(
        x, y, 10 / np.exp(np.float64(attributes[layout.LOG_SCALE])), image, focal_length, out
    )


@internal_kernel
def estimate_head_pose(
    model: AngleModel | None,
    image: np.ndarray,
    shape: np.ndarray,
    focal_length: float,
    workspace: Workspace,
    out: np.ndarray,
) -> None:
    if model is None:
        return
    aligned = workspace.aligned[: len(shape)]
    pose = estimate_similarity(model.shape_model.mean, shape)
    apply_similarity(invert_similarity(pose), shape, aligned)
    project_shape(model.shape_model.modes, aligned, workspace.parameters)
    run_regressor(model.regressor, workspace.parameters, workspace.levels, workspace.outputs)
    (a, b, x, y), regressed = pose, workspace.outputs
    out[YAW], out[PITCH] = regressed[0], regressed[1]
    out[ROLL] = regressed[2] - math.degrees(math.atan2(b, a))
    millimeters_per_pixel = EYE_SPAN_MILLIMETERS / math.exp(regressed[3]) / math.hypot(a, b)
    _write_position(x, y, millimeters_per_pixel, image, focal_length, out)

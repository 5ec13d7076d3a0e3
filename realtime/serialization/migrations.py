"""One migration for each older format, from array dictionary to array dictionary.

The literals here describe released formats, and never change.
"""

import re
from collections.abc import Callable

import numpy as np

from realtime.aam.workspace import MAX_TEXTURE_PIXELS
from realtime.kernels.warp import split_runs
from realtime.serialization.codecs import Arrays, require

FORMAT_VERSION = 3

_FORMAT_2_FITTER_KEYS = {"FastFitter": "fast", "ClassicFitter": "classic"}
_FORMAT_2_RENAMES = {
    "band": "extractor",
    "cell": "cell_size",
    "inner_points": "inner_indices",
    "judge": "confidence_model",
    "outputs": "output_count",
    "points": "point_indices",
    "seed": "initial_shape",
    "seeds": "initial_shapes",
    "seek": "coarse",
    "shape": "shape_model",
    "size": "pixel_count",
    "texture": "texture_model",
    "view": "extractor",
    "weight": "shape_weight",
    "zoom": "scale",
}
_FORMAT_2_CONSTANTS: dict[str, dict[str, float | list[int]]] = {
    "extractor": {
        "cells_per_side": 3,
        "min_cosine": 0.6,
        "contrast_floor": 0.15,
        "parameter_weight": 0.1,
    },
    "appearance": {"residual_weight": 100.0},
    "eyes": {
        "anchor_indices": [36, 39, 42, 45, 27, 28, 29],
        "thresholds/lowered_logit": -1.5,
        "thresholds/closed_logit": 4.5,
        "thresholds/min_pitch_degrees": -28.0,
        "thresholds/profile_yaw_degrees": 40.0,
        "thresholds/min_profile_pitch_degrees": -15.0,
    },
}
"""By the last part of a record's key: the values that were constants in the code."""


def _split_mesh_runs(key: str, runs: np.ndarray) -> np.ndarray:
    require(runs.dtype == np.int32 and runs.shape[1:] == (4,), f"{key!r} must be (count, 4) int32")
    lengths = runs[:, 3].astype(np.int64)
    is_valid = (lengths > 0).all() and lengths.sum() <= MAX_TEXTURE_PIXELS
    require(is_valid, f"{key!r} has invalid run lengths")
    return split_runs(runs.astype(np.int64))


def _migrate_format_1(arrays: Arrays) -> Arrays:
    """Format 1 allowed mesh runs of any length."""
    keys = [key for key in arrays if key.endswith("/runs")]
    return arrays | {key: _split_mesh_runs(key, arrays[key]) for key in keys}


def _migrate_format_2(arrays: Arrays) -> Arrays:
    """Format 2 used Python's field names under `root`, with class names and tuple lengths."""
    fitter_key = _FORMAT_2_FITTER_KEYS.get(str(arrays.get("root/fitter/type")))
    require(fitter_key, "root/fitter/type must name a fitter")
    renames = _FORMAT_2_RENAMES | {"fitter": str(fitter_key)}
    migrated: Arrays = {}
    for old_key, array in arrays.items():
        old_key = re.sub("^scheme/points$", "scheme/point_count", old_key.removeprefix("root/"))
        *parents, name = (renames.get(part, part) for part in old_key.split("/"))
        if name not in ("type", "length"):
            migrated["/".join([*parents, name])] = array
        elif name == "type" and parents:
            for key, value in _FORMAT_2_CONSTANTS.get(parents[-1], {}).items():
                migrated["/".join([*parents, key])] = np.array(value)
    return migrated


_MIGRATIONS: dict[int, Callable[[Arrays], Arrays]] = {1: _migrate_format_1, 2: _migrate_format_2}


def migrate_arrays(arrays: Arrays, version: int) -> Arrays:
    """Convert `arrays` of format `version`, without `format_version`, to the current format."""
    require(version >= 1, f"format_version must be at least 1, got {version}")
    for step in range(version, FORMAT_VERSION):
        arrays = _MIGRATIONS[step](arrays)
    return arrays

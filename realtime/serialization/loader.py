"""Loads and saves models."""

from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from realtime.errors import InputError
from realtime.face_model import FaceModel
from realtime.resources import MODELS_DIRECTORY
from realtime.serialization.archive import read_arrays, write_arrays
from realtime.serialization.codecs import Arrays, FormatError, Scalar, build_tree
from realtime.serialization.migrations import FORMAT_VERSION, migrate_arrays
from realtime.serialization.schema import FACE_MODEL

BUNDLED_MODEL_NAMES = ("fast", "classic")
"""The first is the default."""

ModelChoice = FaceModel | str | PathLike | None


def encode_model(model: FaceModel) -> Arrays:
    return {"format_version": np.array(FORMAT_VERSION), **dict(FACE_MODEL.write_fields(model, ""))}


def decode_model(arrays: Arrays) -> FaceModel:
    """Migrate and validate the arrays of any supported format. Raise FormatError if invalid."""
    arrays = dict(arrays)
    version = Scalar("format_version", int).read(arrays, "", {})
    if version > FORMAT_VERSION:
        raise FormatError(
            f"its format {version} is newer than this release's {FORMAT_VERSION}, "
            "so upgrade realtime-aam"
        )
    return FACE_MODEL.read_fields(build_tree(migrate_arrays(arrays, version)), "")


def _read_model(path: Path) -> FaceModel:
    try:
        return decode_model(read_arrays(path))
    except FormatError as error:
        raise InputError(f"{path} is not a valid realtime-aam model: {error}") from None


@cache
def _read_bundled_model(name: str) -> FaceModel:
    return _read_model(MODELS_DIRECTORY / f"{name}.npz")


def load_model(choice: ModelChoice = None) -> FaceModel:
    """Return the default model, a bundled model by name, or the model in a file."""
    if isinstance(choice, FaceModel):
        return choice
    if choice is None or str(choice) in BUNDLED_MODEL_NAMES:
        return _read_bundled_model(str(choice or BUNDLED_MODEL_NAMES[0]))
    return _read_model(Path(str(choice)))


def save_model(path: str | Path, model: FaceModel, overwrite: bool = True) -> None:
    """Write `model` in the current format. Raise FormatError if it could not be loaded again."""
    arrays = encode_model(model)
    decode_model(arrays)
    write_arrays(path, arrays, overwrite)

"""An edited model is refused, or else runs. A missed check crashes the interpreter."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from realtime.aam.workspace import create_workspace
from realtime.estimators.face_builder import FaceBuilder
from realtime.estimators.history import FaceHistory
from realtime.serialization.archive import read_arrays
from realtime.serialization.codecs import FormatError
from realtime.serialization.loader import decode_model, encode_model, load_model
from support.old_models import DATA_DIRECTORY, IMAGE, run_fitter
from support.strategies import generators

MODELS = [DATA_DIRECTORY / "format2_fast.npz", DATA_DIRECTORY / "format2_classic.npz", "fast"]


@cache
def get_arrays(choice):
    return encode_model(load_model(choice))


def set_element(array, value, rng):
    edited = array.copy()
    if edited.size:
        edited.flat[rng.integers(edited.size)] = np.array(value).astype(array.dtype)
    return edited


def mutate_array(array, rng):
    kind, axis = rng.integers(5), rng.integers(max(array.ndim, 1))
    if kind == 0 and array.ndim:
        return array.take(range(rng.integers(array.shape[axis] + 1)), axis)
    if kind == 1 and array.ndim:
        return np.concatenate([array, array], axis)
    if kind == 2:
        return array + np.array(rng.choice([-8, -1, 1, 8])).astype(array.dtype)
    return set_element(array, rng.choice([-(10**8), -1, 0, 67, 68, 4096, 10**8]), rng)


def assert_refused_or_runs(arrays):
    try:
        model = decode_model(arrays)
    except FormatError as error:
        assert "\n" not in str(error)
        return
    with np.errstate(all="ignore"):
        fit = run_fitter(model)["refine_fit"]
    builder = FaceBuilder(model.estimator, 60, False, create_workspace())
    assert builder.estimate_face(IMAGE, 0, fit, FaceHistory()).landmarks.shape == (68, 2)


@pytest.mark.parametrize("choice", MODELS, ids=["fast", "classic", "bundled"])
def test_mutation_of_each_array_is_refused_or_runs(choice):
    arrays, rng = get_arrays(choice), np.random.default_rng(0)
    for key, array in arrays.items():
        assert_refused_or_runs(arrays | {key: mutate_array(array, rng)})


@settings(max_examples=60)
@given(generators, st.sampled_from(["format1_fast", "format2_classic"]))
def test_mutation_of_old_format_is_refused_or_runs(rng, name):
    arrays = read_arrays(DATA_DIRECTORY / f"{name}.npz")
    key = rng.choice([key for key in arrays if arrays[key].dtype.kind != "U"])
    assert_refused_or_runs(arrays | {key: mutate_array(arrays[key], rng)})


@pytest.mark.parametrize("choice", MODELS[:2], ids=["fast", "classic"])
def test_out_of_range_value_in_any_array_is_refused(choice):
    arrays, rng = get_arrays(choice), np.random.default_rng(0)
    for key, array in arrays.items():
        if array.size and not key.endswith("/weights"):
            value = np.nan if array.dtype.kind == "f" else 100 if array.itemsize == 1 else 10**6
            with pytest.raises(FormatError):
                decode_model(arrays | {key: set_element(array, value, rng)})


@pytest.mark.parametrize(
    ("key", "edit", "message"),
    [
        ("scheme/jaw", np.float32, "scheme/jaw must have dtype int64"),
        ("angles/regressor/weights", lambda array: array[:-1], "weights must have shape"),
        ("eyes/extractor/corners", np.ravel, "corners has the invalid shape"),
        ("eyes/extractor/cells_per_side", lambda array: array + 1, "between 3 and 3"),
        ("eyes/regresor/biases", lambda _: np.zeros(1), "unexpected key 'eyes/regresor'"),
    ],
)
def test_error_names_key(key, edit, message):
    arrays = get_arrays(MODELS[0])
    with pytest.raises(FormatError, match=message):
        decode_model(arrays | {key: np.asarray(edit(arrays.get(key)))})


def test_missing_optional_component_is_none_and_missing_array_is_refused():
    arrays = get_arrays(MODELS[0])
    model = decode_model({key: arrays[key] for key in arrays if not key.startswith("eyes/")})
    assert (model.has_eyes, model.has_angles) == (False, True)
    with pytest.raises(FormatError, match="missing key eyes/anchor_indices"):
        decode_model({key: arrays[key] for key in arrays if key != "eyes/anchor_indices"})


def test_stored_descriptor_constant_changes_fit():
    arrays = get_arrays(MODELS[0])
    edited = arrays | {"fast/cascade/tracking/extractor/min_cosine": np.array(0.2)}
    before, after = (run_fitter(decode_model(each))["fit_box"].shape for each in (arrays, edited))
    assert np.abs(after - before).max() > 0.1

import io
import os
import pickle
import shutil
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given

from realtime.errors import InputError
from realtime.resources import MODELS_DIRECTORY
from realtime.serialization import archive
from realtime.serialization.loader import encode_model, load_model, save_model
from support.old_models import DATA_DIRECTORY, run_fitter
from support.strategies import generators

SMALL_MODEL_PATH = DATA_DIRECTORY / "format2_classic.npz"


@pytest.fixture
def model_path(tmp_path):
    return shutil.copy(SMALL_MODEL_PATH, tmp_path / "modèle 100%.npz")


def assert_models_equal(first, second):
    np.testing.assert_equal(encode_model(first), encode_model(second))


@pytest.mark.parametrize("name", ["fast", "classic"])
def test_saved_model_loads_unchanged(name, model_path):
    save_model(model_path, load_model(name))
    assert_models_equal(load_model(model_path), load_model(name))
    assert list(model_path.parent.iterdir()) == [model_path]


def test_used_model_survives_pickling():
    model = load_model(SMALL_MODEL_PATH)
    expected, content = run_fitter(model)["refine_fit"].shape, pickle.dumps(model)
    del model
    np.testing.assert_array_equal(run_fitter(pickle.loads(content))["refine_fit"].shape, expected)


def test_save_without_overwrite_keeps_existing_file(model_path):
    with pytest.raises(InputError, match="exists"):
        save_model(model_path, load_model(), overwrite=False)
    assert model_path.read_bytes() == SMALL_MODEL_PATH.read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="needs FIFOs and symbolic links")
def test_save_writes_through_fifo_and_link(tmp_path):
    fifo, link, target = (tmp_path / name for name in ("fifo", "link.npz", "target.npz"))
    model = load_model(SMALL_MODEL_PATH)
    os.mkfifo(fifo)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(load_model, fifo)
        save_model(fifo, model)
        assert_models_equal(received.result(), model)
    assert stat.S_ISFIFO(fifo.stat().st_mode)
    target.touch()
    link.symlink_to(target)
    save_model(link, model)
    assert link.is_symlink()
    assert_models_equal(load_model(target), model)


def test_newer_format_is_named(tmp_path):
    np.savez(tmp_path / "new.npz", format_version=99)
    with pytest.raises(InputError, match="format 99 is newer"):
        load_model(tmp_path / "new.npz")


@pytest.mark.parametrize("length", [0, 9999, -30])
def test_truncated_model_is_refused(model_path, length):
    model_path.write_bytes(model_path.read_bytes()[:length])
    with pytest.raises(InputError, match=r"not a complete \.npz archive"):
        load_model(model_path)


@given(generators)
def test_corrupt_bytes_are_refused_or_harmless(tmp_path_factory, rng):
    content = np.fromfile(SMALL_MODEL_PATH, np.uint8)
    content[-rng.integers(1, rng.choice([100, 10_000, len(content)]))] = rng.integers(256)
    path = tmp_path_factory.getbasetemp() / "corrupt.npz"
    content.tofile(path)
    try:
        model = load_model(path)
    except InputError as error:
        assert "not a valid realtime-aam model" in str(error)
    else:
        assert_models_equal(model, load_model(SMALL_MODEL_PATH))


def test_other_archives_and_pickles_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", format_version=1, root=np.array([{}]))
    for path in (tmp_path / "pickled.npz", MODELS_DIRECTORY / "detector.npz"):
        with pytest.raises(InputError, match="not a valid realtime-aam model"):
            load_model(path)


def test_archive_expansion_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 1 << 20)
    np.savez_compressed(tmp_path / "large.npz", zeros=np.zeros(2 << 20, np.uint8))
    with pytest.raises(InputError, match="limit of 1 MB"):
        load_model(tmp_path / "large.npz")


def test_header_with_false_size_allocates_nothing(tmp_path):
    header = io.BytesIO()
    description = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, description)
    with zipfile.ZipFile(tmp_path / "false.npz", "w") as file:
        file.writestr("values.npy", header.getvalue())
    with pytest.raises(InputError, match="size that its header states"):
        load_model(tmp_path / "false.npz")


def test_missing_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.npz: No such file"):
        load_model(tmp_path / "absent.npz")

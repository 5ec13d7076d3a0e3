import re
import sys
from pathlib import Path

import numpy as np
import pytest

import realtime
from realtime.aam.workspace import create_workspace
from realtime.errors import InputError
from realtime.geometry.box import compute_bounding_box
from realtime.geometry.shape_model import compute_relative_error
from realtime.kernels.sampling import as_kernel_image
from realtime.serialization.loader import load_model
from realtime.training.datasets.free_data import FREE_SOURCES, FreeData
from support.faces import generate_samples
from support.free_data import write_free_data

pytest.importorskip("torch")
from realtime.training.recipes.bundled.rebuild import Rebuild

RESTRICTED_SOURCES = [
    "300w",
    "aflw2000",
    "action_units",
    "closed_eyes",
    "gaze_circle",
    "gaze_pursuit",
    "imm",
    "infrared",
    "masks",
    "pets",
    "videos",
    "yawns",
]
STEPS_WITH_TEACHERS = {"demo"}


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    """A tiny run of the recipe, and the paths that it opened or listed."""
    directory = tmp_path_factory.mktemp("rebuild")
    root = write_free_data(directory / "data")
    for name in RESTRICTED_SOURCES:
        (root / name).mkdir()
    rebuild = Rebuild(FreeData([root]), directory / "work", directory / "models", fraction=0.003)
    accessed_paths, is_recording = [], True

    def record_access(event, arguments):
        if is_recording and event in ("open", "os.scandir", "os.listdir"):
            accessed_paths.append(Path(str(arguments[0])))

    sys.addaudithook(record_access)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("realtime.training.recipes.bundled.rebuild.DETECTOR_BATCH_COUNTS", (1, 1))
        rebuild.run_steps([name for name in rebuild.get_steps() if name not in STEPS_WITH_TEACHERS])
    is_recording = False
    return rebuild, accessed_paths


def test_free_list_has_no_restricted_source(tmp_path):
    assert not FREE_SOURCES.intersection(RESTRICTED_SOURCES)
    (tmp_path / "300w").mkdir()
    with pytest.raises(InputError, match="'300w' is not free to train on"):
        FreeData([tmp_path]).get_directory("300w")


def test_recipe_reads_only_free_sources(rebuilt):
    rebuild, paths = rebuilt
    (root,) = rebuild.data.roots
    sources = {path.relative_to(root).parts[0] for path in paths if root in path.parents}
    assert {"fairface", "fairface_images", "london", "panoramas"} <= sources <= FREE_SOURCES


def test_training_code_names_no_restricted_directory():
    pattern = re.compile(rf"""["'/]({"|".join(RESTRICTED_SOURCES)})["'/]""")
    paths = (Path(realtime.__file__).parent / "training").rglob("*.py")
    assert [path.name for path in paths if pattern.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize("name", ["fast", "classic"])
def test_rebuilt_model_fits_generated_faces(rebuilt, name):
    fitter, errors = load_model(rebuilt[0].output_directory / f"{name}.npz").fitter, []
    for image, shape, _ in generate_samples(10, seed=1):
        box = compute_bounding_box(shape)
        box = box.translate(0.08 * box.size, 0)  # 0.2 face radii
        fit = fitter.fit_box(as_kernel_image(image), box, create_workspace())
        errors.append(compute_relative_error(fit.shape, shape))
    assert np.median(errors) < 0.12


def test_run_resumes_after_finished_steps(rebuilt, monkeypatch):
    rebuild, finished = rebuilt[0], []
    monkeypatch.setattr(Rebuild, "_write_demo_clip", lambda _: finished.append("demo"))
    monkeypatch.setattr(Rebuild, "_write_fast_model", lambda _: finished.append("fast"))
    rebuild.run_steps()
    rebuild.run_steps()
    assert finished == ["demo"]


def test_missing_step_result_is_named(tmp_path):
    with pytest.raises(InputError, match="step final_pools has no result"):
        Rebuild(FreeData([tmp_path]), tmp_path, tmp_path).run_steps(["detector"])

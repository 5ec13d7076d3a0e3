import json

import numpy as np
import pytest

from realtime.aam.workspace import create_workspace
from realtime.estimators.face_builder import FaceBuilder
from realtime.estimators.history import FaceHistory
from realtime.serialization.archive import read_arrays
from realtime.serialization.loader import load_model, save_model
from realtime.serialization.migrations import migrate_arrays
from support.old_models import DATA_DIRECTORY, IMAGE, OLD_MODEL_NAMES, run_fitter


def read_expected(name):
    return json.loads((DATA_DIRECTORY / f"{name}.json").read_text())


@pytest.mark.parametrize("name", OLD_MODEL_NAMES)
def test_old_model_gives_recorded_fits_before_and_after_saving(name, tmp_path):
    model, expected = load_model(DATA_DIRECTORY / f"{name}.npz"), read_expected(name)
    save_model(tmp_path / "saved.npz", model)
    for loaded in (model, load_model(tmp_path / "saved.npz")):
        for method, fit in run_fitter(loaded).items():
            np.testing.assert_allclose(fit.shape.ravel(), expected[method]["landmarks"], atol=0.02)
            assert fit.confidence == pytest.approx(expected[method]["confidence"], abs=1e-3)


def test_format_2_estimators_give_recorded_fields():
    model = load_model(DATA_DIRECTORY / "format2_fast.npz")
    builder = FaceBuilder(model.estimator, 60, False, create_workspace())
    face = builder.estimate_face(IMAGE, 0, run_fitter(model)["refine_fit"], FaceHistory())
    for field, expected in read_expected("format2_fast")["face"].items():
        assert getattr(face, field) == pytest.approx(expected, abs=0.02), field
    assert (face.gaze_yaw, face.irises, face.blendshapes, face.visibility) == (None,) * 4


def test_format_1_runs_are_split():
    arrays = read_arrays(DATA_DIRECTORY / "format1_fast.npz")
    arrays["root/fitter/judge/view/mesh/runs"] = np.int32([[5, 0, 3, 19], [6, 19, 3, 8]])
    runs = migrate_arrays(arrays, 1)["fast/confidence_model/extractor/mesh/runs"]
    assert runs.tolist() == [[5, 0, 3, 8], [5, 8, 3, 8], [5, 16, 3, 3], [6, 19, 3, 8]]

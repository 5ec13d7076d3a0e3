import numpy as np
import pytest

from realtime.aam.workspace import create_workspace
from realtime.kernels.sampling import as_kernel_image
from realtime.serialization.loader import load_model
from support.old_models import BOX, DATA_DIRECTORY, IMAGE


@pytest.mark.parametrize("name", ["format2_fast", "format2_classic"])
def test_box_roll_recovers_rotated_face(name):
    fitter, workspace = load_model(DATA_DIRECTORY / f"{name}.npz").fitter, create_workspace()
    x, y = fitter.fit_box(IMAGE, BOX, workspace).shape.T
    last_column = IMAGE.shape[1] - 1
    box = BOX._replace(x=BOX.y, y=last_column - BOX.x, roll=90)
    fit = fitter.fit_box(as_kernel_image(np.rot90(IMAGE)), box, workspace)
    np.testing.assert_allclose(fit.shape, np.column_stack([y, last_column - x]), atol=0.1)


def test_tracking_uses_separate_confidence_extractor():
    fitter, workspace = load_model(DATA_DIRECTORY / "format1_fast.npz").fitter, create_workspace()
    fit = fitter.track_shape(IMAGE, fitter.fit_box(IMAGE, BOX, workspace).shape, workspace)
    expected = fitter.confidence_model.compute_confidence(IMAGE, fit.shape, workspace)
    assert fit.confidence == pytest.approx(expected, abs=1e-5)
    assert expected > 0.9

"""The model files of formats 1 and 2 in tests/data."""

from pathlib import Path

import numpy as np
from skimage import data

from realtime.aam.workspace import create_workspace
from realtime.geometry.box import Box
from realtime.kernels.sampling import as_kernel_image

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
OLD_MODEL_NAMES = ["format1_fast", "format1_classic", "format2_fast", "format2_classic"]
IMAGE = as_kernel_image(np.ascontiguousarray(data.astronaut()[10:230, 125:325, 1]))
BOX = Box(100.0, 118.0, 98.0)


def run_fitter(model):
    """Return the fits of IMAGE by method name. Each starts from the one before."""
    fitter, workspace = model.fitter, create_workspace()
    first = fitter.fit_box(IMAGE, BOX, workspace)
    tracked = fitter.track_shape(IMAGE, first.shape, workspace)
    refined = fitter.refine_fit(IMAGE, tracked, workspace)
    return {"fit_box": first, "track_shape": tracked, "refine_fit": refined}

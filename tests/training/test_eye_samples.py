import cv2
import numpy as np
import pytest

from realtime.training.datasets.eye_labels import EyeClass
from realtime.training.datasets.fairface import read_fairface_labels, read_mesh_model
from realtime.training.datasets.free_data import FreeData
from realtime.training.estimators.eye_samples import EyeSource
from realtime.training.recipes.bundled.eyes import generate_samples


@pytest.fixture
def generate_targets(data, tmp_path):
    """Return a function from an eye class to the closed and visible targets of 120 samples."""
    model = read_mesh_model(FreeData([data]))
    label = next(row for row in read_fairface_labels(FreeData([data]), "val") if row.reliable)
    path = tmp_path / "face.png"
    cv2.imwrite(str(path), np.random.default_rng(0).integers(256, size=(224, 224), dtype=np.uint8))

    def generate(eye_class):
        pools = {eye_class: [EyeSource(path, label, eye_class)]}
        samples = generate_samples(model, pools, 60, np.random.default_rng(0))
        return np.array([(sample.closed, sample.visible) for sample in samples]).swapaxes(0, 1)

    return generate


def test_augmentation_keeps_labelled_classes(generate_targets):
    assert generate_targets(EyeClass.CLOSED)[0].all()
    assert not generate_targets(EyeClass.DOWNCAST)[0].any()
    assert not generate_targets(EyeClass.SUNGLASSES)[1].any()


def test_open_eyes_yield_closures_winks_and_occlusions(generate_targets):
    closed, visible = generate_targets(EyeClass.OPEN)
    assert set(closed.sum(axis=1)) == {0, 1, 2}
    assert 0.02 < (visible == 0).mean() < 0.3
    np.testing.assert_array_equal(generate_targets(EyeClass.OPEN)[1], visible)

import tomllib
from pathlib import Path

import pytest

from realtime.training.datasets import eye_labels


@pytest.mark.parametrize(("split", "image_count"), [("train", 86_744), ("val", 10_954)])
def test_each_labelled_image_exists_and_has_one_class(split, image_count):
    text = Path(eye_labels.__file__).with_suffix(".toml").read_text(encoding="utf-8")
    numbers = [number for numbers in tomllib.loads(text)[split].values() for number in numbers]
    assert len(eye_labels.read_eye_labels(split)) == len(numbers)
    assert 1 <= min(numbers) <= max(numbers) <= image_count


def test_only_late_validation_images_are_test_images():
    names = ["train/9000.jpg", "val/5000.jpg", "val/5001.jpg"]
    assert [eye_labels.is_test_image(name) for name in names] == [False, False, True]

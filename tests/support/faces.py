"""Training samples: the astronaut portrait, deformed, with model-labelled landmarks."""

from functools import cache

import cv2
import numpy as np
from skimage.data import astronaut

import realtime
from realtime.io.images import write_image
from realtime.training.datasets.sample import Sample
from realtime.training.synthesis.augmentation import deform_face


@cache
def _load_portrait_sample():
    gray = cv2.cvtColor(astronaut(), cv2.COLOR_RGB2GRAY)
    return Sample(gray, realtime.fit(gray)[0].landmarks)


def generate_samples(count, seed=0):
    rng = np.random.default_rng(seed)
    return [deform_face(_load_portrait_sample(), rng) for _ in range(count)]


def write_dataset(directory, samples, points=slice(None)):
    directory.mkdir()
    for index, (image, shape, _) in enumerate(samples):
        write_image(directory / f"{index}.png", image)
        np.savetxt(directory / f"{index}.pts", shape[points] + 1, "%.3f")
    return directory

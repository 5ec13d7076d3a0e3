"""Constructed faces and results, for tests that need no model."""

import numpy as np

from realtime.aam.attributes import BLENDSHAPE_NAMES
from realtime.outputs.jsonl import JsonLinesSink
from realtime.outputs.sink import SinkContext
from realtime.results import Face, Result

LANDMARKS = np.arange(136, dtype=np.float32).reshape(68, 2) + 0.1
FACE = Face(3, "front", 0.9, LANDMARKS, 0.0, 0.0, 0.0, (0.0, 0.0, 600.0), (0.8, 0.7), 0.1, False)
FULL_FACE = FACE._replace(
    gaze_yaw=10.0,
    gaze_pitch=-5.0,
    irises=np.array([[70, 40.5], [50, 41.5]], np.float32),
    blendshapes=dict.fromkeys(BLENDSHAPE_NAMES, 0.0) | {"mouthSmileLeft": 0.9, "jawOpen": 0.125},
    visibility=np.linspace(0, 0.67, 68, dtype=np.float32),
)
MINIMAL_FACE = Face(0, None, 0.5, LANDMARKS[:58])
IMAGE = np.zeros((96, 128, 3), np.uint8)


def write_results(path, results):
    with JsonLinesSink(path, SinkContext()) as sink:
        for result in results:
            sink.add(result)
    return path


def make_result(*faces, frame=1, fps=25):
    return Result(frame, (frame - 1) / fps, IMAGE, list(faces))

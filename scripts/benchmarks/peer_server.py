"""The main loop of the peers' process: jobs arrive pickled on stdin, results leave on stdout."""

import os
import pickle
import sys
from contextlib import suppress

import cv2
import numpy as np

from benchmarks.frames import Frames


def receive_frames() -> Frames:
    """A `Source` of the frames that follow the job on stdin, up to a terminating None."""
    while (message := pickle.load(sys.stdin.buffer)) is not None:
        data, shape, timestamp = message  # NumPy 2's pickles do not all load in NumPy 1
        yield np.frombuffer(data, np.uint8).reshape(shape), timestamp


def serve_jobs() -> None:
    cv2.setNumThreads(1)
    # The peers' native code prints to descriptor 1, which would corrupt the pickled results.
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(EOFError):
        while True:
            pickle.dump(pickle.load(sys.stdin.buffer)(), results)
            results.flush()

"""Creates a detector by name."""

from pathlib import Path

from realtime.detection.builtin import BuiltinDetector
from realtime.detection.detector import Detector
from realtime.errors import InputError


def open_detector(name: str, model_path: str | Path | None) -> Detector:
    if name == "mediapipe":
        from realtime.detection.mediapipe import MediaPipeDetector

        return MediaPipeDetector(model_path)
    if name != "builtin":
        raise InputError(f"detector must be builtin or mediapipe, got {name!r}")
    if model_path is not None:
        raise InputError("detector_model requires the mediapipe detector")
    return BuiltinDetector()

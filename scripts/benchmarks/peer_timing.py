"""The peers' time per frame. Runs in their interpreter."""

from itertools import islice
from pathlib import Path

from benchmarks.frames import Source
from benchmarks.peer_inference import convert_to_rgb, load_dlib, open_face_mesh, open_landmarker
from benchmarks.timing import Timing, time_calls


def time_face_mesh(source: Source, is_static: bool, max_faces: int) -> Timing:
    """Time Face Mesh without iris refinement, its fastest configuration."""
    with open_face_mesh(is_static, max_faces, is_refined=False) as face_mesh:
        return time_calls(
            lambda image, _: face_mesh.process(image).multi_face_landmarks or [],
            convert_to_rgb(source),
        )


def time_landmarker(source: Source, is_static: bool, max_faces: int, model_path: Path) -> Timing:
    with open_landmarker(model_path, is_static, max_faces) as detect:
        return time_calls(
            lambda image, timestamp: detect(image, timestamp).face_landmarks, convert_to_rgb(source)
        )


def time_dlib(source: Source, max_faces: int) -> Timing | None:
    """Time the shape predictor alone. Its cost is fixed, so the first frame's boxes are reused."""
    detect, predict = load_dlib()
    first_image, _ = next(convert_to_rgb(source))
    boxes = list(islice(detect(first_image) or detect(first_image, 1), max_faces))
    if not boxes:
        return None
    return time_calls(
        lambda image, _: [predict(image, box) for box in boxes], convert_to_rgb(source)
    )

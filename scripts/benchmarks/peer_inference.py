"""The peers' results on a source. Runs in their interpreter; an edit invalidates their cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from benchmarks.frames import Frames, Source

MAX_FACES_PER_IMAGE = 4


class LandmarkerOutput(NamedTuple):
    mesh: np.ndarray
    """(478, 3) in pixels."""
    transform: np.ndarray
    """(4, 4), from the canonical face to OpenGL camera axes."""
    blendshapes: dict[str, float]


def convert_to_rgb(source: Source) -> Frames:
    return ((cv2.cvtColor(image, cv2.COLOR_BGR2RGB), timestamp) for image, timestamp in source())


def _convert_to_pixels(landmarks: Any, image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    normalized = np.array([(point.x, point.y, point.z) for point in landmarks])
    return (normalized * (width, height, width) - (0.5, 0.5, 0)).astype(np.float32)


def open_face_mesh(is_static: bool, max_faces: int, is_refined: bool) -> Any:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    return FaceMesh(is_static, max_faces, refine_landmarks=is_refined)


@contextmanager
def open_landmarker(
    model_path: Path, is_static: bool, max_faces: int
) -> Iterator[Callable[[np.ndarray, float], Any]]:
    """Yield Face Landmarker, with blendshapes and head pose, as `detect(rgb_image, timestamp)`."""
    from mediapipe import Image, ImageFormat
    from mediapipe.tasks.python import BaseOptions, vision

    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_path=str(model_path)),
        vision.RunningMode.IMAGE if is_static else vision.RunningMode.VIDEO,
        num_faces=max_faces,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    previous_milliseconds = -1

    def detect_faces(image: np.ndarray, timestamp: float) -> Any:
        nonlocal previous_milliseconds
        if is_static:
            return landmarker.detect(Image(ImageFormat.SRGB, image))
        # Its timestamps must be non-negative and strictly increasing.
        previous_milliseconds = max(previous_milliseconds + 1, round(1000 * timestamp))
        return landmarker.detect_for_video(Image(ImageFormat.SRGB, image), previous_milliseconds)

    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        yield detect_faces


@cache
def load_dlib() -> tuple[Any, Any]:
    """Return dlib's face detector and its 68-point shape predictor."""
    import dlib
    from face_recognition_models import pose_predictor_model_location

    return dlib.get_frontal_face_detector(), dlib.shape_predictor(pose_predictor_model_location())


def run_face_mesh(source: Source, is_static: bool) -> list[list[np.ndarray]]:
    """Return, for each frame, its faces as (478, 3) points in pixels."""
    meshes = []
    with open_face_mesh(is_static, MAX_FACES_PER_IMAGE if is_static else 1, True) as face_mesh:
        for image, _ in convert_to_rgb(source):
            faces = face_mesh.process(image).multi_face_landmarks or []
            meshes.append([_convert_to_pixels(face.landmark, image) for face in faces])
    return meshes


def run_landmarker(
    source: Source, is_static: bool, model_path: Path
) -> list[list[LandmarkerOutput]]:
    outputs = []
    with open_landmarker(model_path, is_static, MAX_FACES_PER_IMAGE if is_static else 1) as detect:
        for image, timestamp in convert_to_rgb(source):
            result = detect(image, timestamp)
            meshes = [_convert_to_pixels(face, image) for face in result.face_landmarks]
            blendshapes = [
                {category.category_name: category.score for category in face}
                for face in result.face_blendshapes
            ]
            transforms = result.facial_transformation_matrixes
            outputs.append(list(map(LandmarkerOutput, meshes, transforms, blendshapes)))
    return outputs


def run_dlib(source: Source) -> list[list[np.ndarray]]:
    detect, predict = load_dlib()
    return [
        [
            np.array([(point.x, point.y) for point in predict(image, box).parts()], float)
            for box in detect(image) or detect(image, 1)
        ]
        for image, _ in convert_to_rgb(source)
    ]

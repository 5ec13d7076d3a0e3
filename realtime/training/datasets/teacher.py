"""The teacher networks, run through OpenVINO: MediaPipe's Face Landmarker and Intel's gaze model.

Install OpenVINO with `pip install --no-deps openvino`: its telemetry dependency reports on import.
"""

import tempfile
import zipfile
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from realtime.training.datasets.face_mesh import MeshModel
from realtime.training.datasets.mesh_labels import MeshLabel, encode_rotation

MESH_INPUT_PIXELS = 256
GAZE_INPUT_PIXELS = 60
WINDOW_SCALE = 1.5
"""The side of the mesh network's window, over that of the mesh."""
RECENTERING_COUNT = 2
MAX_MESH_DISAGREEMENT, MIN_PRESENCE = 2.5, 4.0
"""For a reliable label: percent of the eye span, and the teacher's face logit."""
MAX_RELIABLE_DEGREES = 42.0
EYE_LOOK_DEGREES = 17.0
"""The eye rotation for each unit of the signed sum of the `eyeLook` blendshapes."""
EYE_CORNERS = ((33, 133), (263, 362))
"""Outer and inner vertex of the subject's right eye, then of the left one."""
# fmt: off
BLENDSHAPE_INPUT_VERTICES = [
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65, 66,
    67, 70, 78, 80, 81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144,
    145, 146, 148, 149, 150, 152, 153, 154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172, 173,
    176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276, 282, 283, 284,
    285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318, 321, 323, 324, 332,
    334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385, 386,
    387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, *range(468, 478),
]
# fmt: on


def _crop_window(
    image: np.ndarray, center: np.ndarray, side: float, direction: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """A size × size crop whose x axis is `direction`, and the 2×3 matrix back to `image`."""
    cosine, sine = direction / np.linalg.norm(direction) * side / size
    linear = np.array([[cosine, -sine], [sine, cosine]])
    matrix = np.column_stack([linear, center - linear @ np.full(2, (size - 1) / 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(image, matrix, (size, size), None, flags, cv2.BORDER_REPLICATE)
    return crop.astype(np.float32), matrix


def _get_eye_line(points: np.ndarray) -> np.ndarray:
    return points[EYE_CORNERS[1][0], :2] - points[EYE_CORNERS[0][0], :2]


class Teacher:
    def __init__(self, directory: Path, model: MeshModel) -> None:
        import openvino

        core, self._model = openvino.Core(), model
        options = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
        with (
            zipfile.ZipFile(directory / "face_landmarker.task") as task,
            tempfile.TemporaryDirectory() as temporary_directory,
        ):
            self._mesh_network, self._blendshape_network = (
                core.compile_model(task.extract(name, temporary_directory), "CPU", options)
                for name in ("face_landmarks_detector.tflite", "face_blendshapes.tflite")
            )
        gaze_path = directory / "gaze-estimation-adas-0002.xml"
        self._gaze_network = core.compile_model(gaze_path, "CPU", options)

    def label_image(
        self, name: str, image: np.ndarray, center: np.ndarray, side: float
    ) -> MeshLabel:
        """Label the face of a BGR image that lies in about this square window."""
        points, presence = self._run_mesh_network(image, center, side, np.array([1.0, 0.0]))
        for _ in range(RECENTERING_COUNT):
            points, presence = self._refit_mesh(image, points)
        flipped = self._refit_mesh(cv2.flip(image, 1), self._mirror_mesh(points, image))[0]
        flipped = self._mirror_mesh(flipped, image)
        distance = np.linalg.norm((points - flipped)[:, :2], axis=1).mean()
        disagreement = float(100 * distance / np.linalg.norm(_get_eye_line(points)))
        points = (points + flipped) / 2

        model, center = self._model, points.mean(axis=0)
        rigid, mean_rigid = points[model.is_rigid], model.mean_vertices[model.is_rigid]
        rotation = Rotation.align_vectors(
            rigid - rigid.mean(axis=0), mean_rigid - mean_rigid.mean(axis=0)
        )[0].as_matrix()
        scale = float(np.sqrt(rigid.var(axis=0).sum() / mean_rigid.var(axis=0).sum()))
        residual = ((points - center) @ rotation / scale).ravel() - model.mean
        coefficients = model.basis @ residual / np.square(model.basis).sum(axis=1)
        angles = encode_rotation(rotation)
        inputs = points[None, BLENDSHAPE_INPUT_VERTICES, :2].astype(np.float32)
        blendshapes = self._blendshape_network(inputs)[0].ravel()[1:]  # 0 is the neutral shape
        gazes = [self._run_gaze_network(image, points, angles)]
        gazes.append(angles[:2] + EYE_LOOK_DEGREES * self._sum_eye_looks(blendshapes))
        return MeshLabel(
            name,
            disagreement < MAX_MESH_DISAGREEMENT
            and presence > MIN_PRESENCE
            and bool(np.abs(angles[:2]).max() < MAX_RELIABLE_DEGREES),
            np.rint(coefficients).astype(np.int16),
            angles.astype(np.float32),
            center[:2].astype(np.float32),
            scale,
            ((gazes[0] + gazes[1]) / 2).astype(np.float32),
            float(np.linalg.norm(gazes[0] - gazes[1]) / 2),
            disagreement,
            presence,
            np.rint(255 * blendshapes).astype(np.uint8),
        )

    def _mirror_mesh(self, points: np.ndarray, image: np.ndarray) -> np.ndarray:
        return points[self._model.mirror] * [-1, 1, 1] + [image.shape[1] - 1, 0, 0]

    def _refit_mesh(self, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, float]:
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        side = WINDOW_SCALE * float((high - low).max())
        return self._run_mesh_network(image, (low + high) / 2, side, _get_eye_line(points))

    def _run_mesh_network(
        self, image: np.ndarray, center: np.ndarray, side: float, direction: np.ndarray
    ) -> tuple[np.ndarray, float]:
        crop, matrix = _crop_window(image, center, side, direction, MESH_INPUT_PIXELS)
        outputs = self._mesh_network(crop[None, ..., ::-1] / 255)
        points = outputs[0].reshape(-1, 3)
        pixels = (points[:, :2] - 0.5) @ matrix[:, :2].T + matrix[:, 2]
        depths = points[:, 2] * side / MESH_INPUT_PIXELS
        return np.column_stack([pixels, depths]), float(outputs[1].item())

    def _run_gaze_network(
        self, image: np.ndarray, points: np.ndarray, angles: np.ndarray
    ) -> np.ndarray:
        direction = _get_eye_line(points)
        inputs = {"head_pose_angles": np.array([[-angles[0], -angles[1], 0]], np.float32)}
        for name, corners in zip(("left_eye_image", "right_eye_image"), EYE_CORNERS, strict=True):
            outer, inner = points[list(corners), :2]
            side = 1.8 * float(np.linalg.norm(outer - inner))
            crop, _ = _crop_window(image, (outer + inner) / 2, side, direction, GAZE_INPUT_PIXELS)
            inputs[name] = crop.transpose(2, 0, 1)[None]
        right, up, away = self._gaze_network(inputs)[0].ravel()
        across = complex(right, -up) * complex(*direction) / np.linalg.norm(direction)
        yaw = np.arctan2(-across.real, -away)
        return np.degrees([yaw, np.arctan2(-across.imag, np.hypot(across.real, away))])

    def _sum_eye_looks(self, blendshapes: np.ndarray) -> np.ndarray:
        """The signed sums toward the subject's right and upward."""
        values = dict(zip(self._model.blendshape_names, blendshapes, strict=True))

        def sum_values(*names: str) -> float:
            return sum(values[f"eyeLook{name}"] for name in names)

        right = sum_values("OutRight", "InLeft") - sum_values("InRight", "OutLeft")
        up = sum_values("UpLeft", "UpRight") - sum_values("DownLeft", "DownRight")
        return np.array([right, up])

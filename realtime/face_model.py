"""The trained components of one model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from realtime.aam.cascade.fitter import FastFitter
from realtime.aam.classic.fitter import ClassicFitter
from realtime.estimators.eye_network import EyeNetwork
from realtime.estimators.eye_state import EyeModel
from realtime.estimators.face_estimator import FaceEstimator
from realtime.estimators.head_pose import AngleModel
from realtime.estimators.pose_label import Exemplars
from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.shape_model import compute_radius
from realtime.kernels.pinning import Pinned, pin_value
from realtime.kernels.sampling import as_kernel_image
from realtime.kernels.warp import (
    Mesh,
    build_mesh,
    compute_tap_spacing,
    extract_texture,
    texture_to_image,
)

WARPED_RADIUS_PIXELS = 56
"""The face radius in the result of `warp_face`."""


@dataclass(frozen=True)
class FaceModel:
    scheme: LandmarkScheme
    fitter: FastFitter | ClassicFitter
    exemplars: Exemplars | None = None
    angles: AngleModel | None = None
    eyes: EyeModel | None = None
    """The eye estimator of model formats 1 and 2, which gives no gaze."""
    eye_network: EyeNetwork | None = None
    jaw_pitch_degrees: float = 0.0
    """The pitch that the stages add for a `jawOpen` of 1, and that the estimator subtracts."""

    @property
    def has_label(self) -> bool:
        return self.exemplars is not None

    @property
    def has_attributes(self) -> bool:
        """Whether its stages give the head pose, blendshapes and visibility."""
        fitter = self.fitter
        return isinstance(fitter, FastFitter) and fitter.cascade.tracking.attribute_count > 0

    @property
    def has_angles(self) -> bool:
        return self.has_attributes or self.angles is not None

    @property
    def has_eyes(self) -> bool:
        return self.eyes is not None or self.eye_network is not None

    @cached_property
    def estimator(self) -> Pinned:
        """A pinned `FaceEstimator`."""
        return pin_value(
            FaceEstimator(
                mean_shape=self.fitter.shape_model.mean,
                jaw_indices=self.scheme.jaw,
                exemplars=self.exemplars,
                angles=self.angles,
                eyes=self.eyes,
                eye_network=self.eye_network,
                jaw_pitch_degrees=self.jaw_pitch_degrees,
                has_mouth=self.has_eyes,
            )
        )

    @cached_property
    def _mesh(self) -> Mesh:
        mean = self.fitter.shape_model.mean
        reference = (mean - mean.min(axis=0)) * WARPED_RADIUS_PIXELS
        width, height = (reference.max(axis=0).astype(int) + 1).tolist()
        return build_mesh(reference, width, height)

    @property
    def triangles(self) -> np.ndarray:
        """(triangle_count, 3): the Delaunay mesh of the mean shape, as landmark indices."""
        return self._mesh.triangles

    def warp_face(self, image: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """Return the face under `landmarks`, warped into the mean shape, as a gray image."""
        shape = np.array(landmarks, np.float32, order="C")
        spacing = compute_tap_spacing(float(compute_radius(shape)) / WARPED_RADIUS_PIXELS)
        texture = extract_texture(self._mesh, as_kernel_image(image), shape, spacing)
        return texture_to_image(self._mesh, np.rint(texture).astype(np.uint8))

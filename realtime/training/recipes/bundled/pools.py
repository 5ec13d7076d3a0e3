"""Sample pools, synthesized from the corpus by several processes."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import joblib
import numpy as np

from realtime.aam.attributes import (
    ATTRIBUTE_COUNT,
    BLENDSHAPES,
    POINT_COUNT,
    VISIBILITY,
    mirror_attributes,
)
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.geometry.oriented_boxes import place_in_boxes
from realtime.geometry.shape_model import compute_radius, mirror_shape
from realtime.training.datasets.sample import Sample
from realtime.training.datasets.sample_pool import SIDE_PIXELS, AttributedSample, SamplePool
from realtime.training.recipes.bundled.corpus import Corpus, decode_image, select_blendshapes
from realtime.training.synthesis import face_occlusion, face_views
from realtime.training.synthesis.animals import draw_animal_face
from realtime.training.synthesis.camera_effects import apply_camera_effects
from realtime.training.synthesis.negatives import build_negative_images
from realtime.training.synthesis.panoramas import sample_view

TURNED_PROBABILITY, OPEN_JAW_PROBABILITY = 0.27, 0.05
SELF_LABELLED_PROBABILITY = 0.16
CLOSED_EYES_PROBABILITY, FRAME_EDGE_PROBABILITY = 0.1, 0.07
NEW_SURROUNDINGS_PROBABILITY = 0.55
ANIMAL_PROBABILITY = 0.15
"""Of a negative with a shape on the animal's face. Other negatives include animals too."""
RENDERED_WEIGHT, DEGRADED_WEIGHT = 0.7, 0.7
MIN_DETAIL_CORRELATION = 0.7
"""An image whose fine detail correlates less with the original's counts as degraded."""
MIN_VISIBLE_FRACTION = 0.35
BACKGROUND_COUNT = 300
DETECTOR_POOL_DIVISOR = 3
"""The detector adds its own camera effects. It gets one sample in so many without them."""
_MIDDLE = (slice(SIDE_PIXELS // 3, -SIDE_PIXELS // 3),) * 2


class SelfLabelledFace(NamedTuple):
    """A face that the teacher could not label, with the student's fit."""

    encoded_image: bytes
    shape: np.ndarray
    attributes: np.ndarray
    """As in `AttributedSample`."""
    is_tight_crop: bool


class PoolSynthesizer:
    def __init__(
        self, corpus: Corpus, self_labelled: Sequence[SelfLabelledFace], rng: np.random.Generator
    ) -> None:
        self._corpus, self._self_labelled, self._rng = corpus, self_labelled, rng
        self._cumulative_frequencies = np.cumsum([face.frequency for face in corpus.faces])
        self._panoramas = list(map(decode_image, corpus.encoded_panoramas))
        self._backgrounds = [self._draw_panorama_view() for _ in range(BACKGROUND_COUNT)]

    def draw_face(self) -> AttributedSample:
        """A sample without camera effects."""
        rng = self._rng
        if self._self_labelled and rng.random() < SELF_LABELLED_PROBABILITY:
            face = self._self_labelled[int(rng.integers(len(self._self_labelled)))]
            sample = AttributedSample(decode_image(face.encoded_image), *face[1:3], 0.6, 0)
            sample = self._place_face(sample, face.is_tight_crop)
        else:
            sample = self._draw_mesh_view()
        if rng.random() < 0.5:
            sample = sample._replace(
                image=cv2.flip(sample.image, 1),
                shape=mirror_shape(sample.shape, IBUG_68.mirror, SIDE_PIXELS),
                attributes=mirror_attributes(sample.attributes, IBUG_68.mirror, SIDE_PIXELS),
            )
        return face_occlusion.add_occluders(sample, rng)

    def record_face(self, sample: AttributedSample) -> AttributedSample:
        """Apply camera effects, and sometimes the frame's edge."""
        image = apply_camera_effects(sample.image, float(compute_radius(sample.shape)), self._rng)
        recorded, original = (
            cv2.Laplacian(each[_MIDDLE], cv2.CV_32F, ksize=5) for each in (image, sample.image)
        )
        is_degraded = (
            cv2.matchTemplate(recorded, original, cv2.TM_CCOEFF_NORMED).item()
            < MIN_DETAIL_CORRELATION
        )
        weight = sample.label_weight * (DEGRADED_WEIGHT if is_degraded else 1)
        sample = sample._replace(image=image, label_weight=weight)
        if self._rng.random() < FRAME_EDGE_PROBABILITY:
            cut = face_occlusion.cut_at_frame_edge(sample, self._rng)
            if cut.attributes[VISIBILITY:BLENDSHAPES].mean() > MIN_VISIBLE_FRACTION:
                return cut
        return sample

    def draw_negative(self, faces: Sequence[Sample]) -> AttributedSample:
        """An image without a face, and a plausible place for a false fit in it."""
        rng = self._rng
        if rng.random() < ANIMAL_PROBABILITY:
            image, (x, y, size) = draw_animal_face(rng, self._draw_panorama_view())
            box = np.array([x, y, size, 0])
        else:
            image = build_negative_images(self._panoramas, faces, 1, rng)[0]
            box = np.array([*rng.normal(0.5, 0.12, 2), rng.uniform(0.15, 0.6), 0]) * len(image)
            box[3] = rng.uniform(-180, 180) * (rng.random() < 0.5)
        box[:3] *= SIDE_PIXELS / len(image)
        shape = faces[int(rng.integers(len(faces)))].shape
        shape = place_in_boxes((shape - shape.mean(axis=0)) / np.ptp(shape, axis=0).max(), box)
        image = cv2.resize(image, (SIDE_PIXELS, SIDE_PIXELS))
        return AttributedSample(image, shape, np.zeros(ATTRIBUTE_COUNT, np.float32))

    def _draw_panorama_view(self) -> np.ndarray:
        panorama = self._panoramas[int(self._rng.integers(len(self._panoramas)))]
        return sample_view(panorama, self._rng)

    def _place_face(self, sample: AttributedSample, is_tight_crop: bool) -> AttributedSample:
        sample = face_views.center_face(sample, self._rng)
        if self._rng.random() < NEW_SURROUNDINGS_PROBABILITY * (1 if is_tight_crop else 0.5):
            return face_views.replace_surroundings(sample, self._backgrounds, self._rng)
        return sample

    def _draw_mesh_view(self) -> AttributedSample:
        corpus, rng, frequencies = self._corpus, self._rng, self._cumulative_frequencies
        face = corpus.faces[int(frequencies.searchsorted(rng.uniform(0, frequencies[-1])))]
        model, image = corpus.mesh_model, decode_image(face.encoded_image)
        source = model, image, face.build_mesh(model)
        blendshapes = select_blendshapes(model, face.label.blendshapes)
        kind, weight = rng.random(), face.label_weight
        if kind < TURNED_PROBABILITY:
            sample = face_views.render_turned_view(*source, blendshapes, self._backgrounds, rng)
            weight *= RENDERED_WEIGHT
        else:
            if kind < TURNED_PROBABILITY + OPEN_JAW_PROBABILITY:
                jaw = corpus.jaw_displacement
                sample = face_views.render_open_jaw_view(*source, blendshapes, jaw, rng)
            else:
                sample = face_views.label_mesh_view(*source, blendshapes)
            sample = self._place_face(sample, face.is_tight_crop)
        sample = sample._replace(label_weight=weight)
        if face.eyes_hidden:
            is_hidden = np.zeros(POINT_COUNT, bool)
            is_hidden[face_occlusion.EYE_POINTS] = True
            return face_occlusion.hide_points(sample, is_hidden)
        if kind >= TURNED_PROBABILITY and rng.random() < CLOSED_EYES_PROBABILITY:
            return face_occlusion.close_eyes(sample, rng)
        return sample


class Pools(NamedTuple):
    faces: SamplePool
    negatives: SamplePool
    detector_faces: SamplePool
    detector_negatives: SamplePool


def open_pools(directory: Path, writable: bool = False) -> Pools:
    return Pools(*(SamplePool.open(directory / name, writable) for name in Pools._fields))


def _fill_pools(
    corpus_path: Path, self_labelled: Sequence[SelfLabelledFace], directory: Path, part: slice
) -> None:
    cv2.setNumThreads(1)
    corpus = pickle.loads(corpus_path.read_bytes())
    synthesizer = PoolSynthesizer(corpus, self_labelled, np.random.default_rng(part.start))
    pools, drawn = open_pools(directory, writable=True), list[Sample]()
    for pool, clean_pool, draw_sample in (
        (pools.faces, pools.detector_faces, synthesizer.draw_face),
        (pools.negatives, pools.detector_negatives, lambda: synthesizer.draw_negative(drawn)),
    ):
        for index in range(len(pool))[part]:
            sample = draw_sample()
            pool.store(index, synthesizer.record_face(sample))
            if index < len(clean_pool):
                clean_pool.store(index, sample)
                if pool is pools.faces:
                    drawn.append(clean_pool[index])


def write_pools(
    corpus_path: Path,
    self_labelled: Sequence[SelfLabelledFace],
    directory: Path,
    face_count: int,
    worker_count: int,
) -> None:
    """There is a negative for every ten faces."""
    counts = face_count, face_count // 10
    clean_counts = (count // DETECTOR_POOL_DIVISOR for count in counts)
    for name, count in zip(Pools._fields, (*counts, *clean_counts), strict=True):
        SamplePool.create(directory / name, count)
    parts = (slice(first, None, worker_count) for first in range(worker_count))
    fill_pools = joblib.delayed(_fill_pools)
    joblib.Parallel(worker_count, max_nbytes=None)(
        fill_pools(corpus_path, self_labelled, directory, part) for part in parts
    )

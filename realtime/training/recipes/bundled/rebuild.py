"""The steps that rebuild every bundled file. Each stores its result, so that a run can resume."""

import logging
import math
import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import torch

from realtime.aam.cascade.fitter import FastFitter
from realtime.aam.cascade.stage import CascadeStage
from realtime.detection.weights import save_detector_weights
from realtime.errors import InputError
from realtime.face_model import FaceModel
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.serialization.loader import save_model
from realtime.training.aam.stage_network import Schedule
from realtime.training.datasets.fairface import read_mesh_model
from realtime.training.datasets.free_data import FreeData
from realtime.training.datasets.teacher import Teacher
from realtime.training.detector.trainer import train_detector
from realtime.training.recipes.bundled import demo_clip, labelling, stages
from realtime.training.recipes.bundled.classic_model import train_classic_model
from realtime.training.recipes.bundled.corpus import build_corpus
from realtime.training.recipes.bundled.eyes import train_bundled_eye_network
from realtime.training.recipes.bundled.pools import Pools, open_pools, write_pools
from realtime.training.recipes.bundled.self_labelling import label_steep_faces

logger = logging.getLogger(__name__)

STUDENT, FINAL = "student", "final"
"""The student labels the steep poses, and the final round continues from its weights."""
POOL_SIZES = {STUDENT: 36_000, FINAL: 130_000}
BATCH_COUNTS = {
    STUDENT: {"coarse": 9000, "inner": 5000, "whole": 5000, "tracking": 16_000},
    FINAL: {"coarse": 8000, "inner": 4000, "whole": 2200, "tracking": 34_000, "finest": 36_000},
}
PAIR_COUNTS = {STUDENT: 64, FINAL: 96}
LEARNING_RATES = {STUDENT: 3e-3, FINAL: 2e-3}
LANDMARK_POOL_SIZE, LANDMARK_BATCH_COUNT, LANDMARK_LEARNING_RATE = 70_000, 32_000, 1e-3
DETECTOR_BATCH_COUNTS = (8_300, 12_200, 20_000)
"""Learning-rate cycles. Each continues from the weights of the one before."""
RESIDUAL_JAW_PITCH_DEGREES = 2.3
"""Measured on the final tracking stage, in the same way as `corpus.JAW_PITCH_DEGREES`."""
MIN_POOL_SIZE, MIN_BATCH_COUNT = 300, 5


@dataclass(frozen=True)
class Rebuild:
    data: FreeData
    work_directory: Path
    output_directory: Path
    worker_count: int = 1
    fraction: float = 1.0
    """Of the pool sizes and the batch counts."""
    max_seconds: float = math.inf
    """For each network's optimization."""

    def get_steps(self) -> dict[str, Callable[[], object]]:
        """In order. A step reads only the results of earlier ones."""
        steps: dict[str, Callable[[], object]] = {
            "labels": self._label_sources,
            "corpus": lambda: build_corpus(self.data, self._labels_directory),
        }
        for round_name in (STUDENT, FINAL):
            if round_name == FINAL:
                steps["self_labels"] = self._label_steep_faces
            steps[f"{round_name}_pools"] = partial(self._write_pools, round_name)
            for name in BATCH_COUNTS[round_name]:
                steps[f"{round_name}_{name}"] = partial(self._train_stage, round_name, name)
        return steps | {
            "final_landmarks": self._train_landmark_stage,
            "detector": self._write_detector,
            "eyes": lambda: train_bundled_eye_network(
                self.data, self._labels_directory, self.fraction
            ),
            "fast": self._write_fast_model,
            "classic": self._write_classic_model,
            "demo": self._write_demo_clip,
        }

    def run_steps(self, names: Sequence[str] = ()) -> None:
        """Run the named steps, or else every step that has no stored result."""
        steps = self.get_steps()
        if unknown := [name for name in names if name not in steps]:
            raise InputError(f"step must be one of {', '.join(steps)}, got {unknown[0]}")
        for directory in (self._labels_directory, self.output_directory):
            directory.mkdir(parents=True, exist_ok=True)
        cv2.setNumThreads(1)
        torch.set_float32_matmul_precision("high")
        for name in names or [name for name in steps if not self._get_path(name).exists()]:
            start, partial_path = time.monotonic(), self.work_directory / f"{name}.partial"
            partial_path.write_bytes(pickle.dumps(steps[name]()))
            partial_path.replace(self._get_path(name))
            logger.info("%s: %.1f min", name, (time.monotonic() - start) / 60)

    @property
    def _labels_directory(self) -> Path:
        return self.work_directory / "labels"

    @property
    def _device(self) -> str:
        return "cuda" if torch.cuda.is_available() else "cpu"

    def _get_path(self, step: str) -> Path:
        return self.work_directory / f"{step}.pickle"

    def _load_result(self, step: str) -> Any:
        if not self._get_path(step).exists():
            raise InputError(f"step {step} has no result in {self.work_directory}: run it first")
        return pickle.loads(self._get_path(step).read_bytes())

    def _scale_batch_count(self, batch_count: int) -> int:
        return max(MIN_BATCH_COUNT, round(self.fraction * batch_count))

    def _label_sources(self) -> None:
        for source in labelling.IMAGE_SOURCES:
            labelling.label_source(self.data, source, self._labels_directory)

    def _label_steep_faces(self) -> object:
        return list(label_steep_faces(self.data, self._labels_directory, self.load_fitter(STUDENT)))

    def _write_pools(self, round_name: str) -> None:
        write_pools(
            self._get_path("corpus"),
            self._load_result("self_labels") if round_name == FINAL else [],
            self.work_directory / round_name,
            max(MIN_POOL_SIZE, round(self.fraction * POOL_SIZES[round_name])),
            self.worker_count,
        )

    def _open_pools(self, round_name: str = FINAL) -> Pools:
        self._load_result(f"{round_name}_pools")
        return open_pools(self.work_directory / round_name)

    def _train_stage(self, round_name: str, name: str) -> CascadeStage:
        schedule = Schedule(
            self._scale_batch_count(BATCH_COUNTS[round_name][name]),
            self.max_seconds,
            0 if self._device == "cpu" else self.worker_count,
            self._device,
            LEARNING_RATES[round_name],
        )
        is_continued = round_name == FINAL and name in BATCH_COUNTS[STUDENT]
        initial = self._load_result(f"{STUDENT}_{name}") if is_continued else None
        pools = self._open_pools(round_name)
        return stages.train_bundled_stage(name, pools, PAIR_COUNTS[round_name], schedule, initial)

    def _train_landmark_stage(self) -> CascadeStage:
        schedule = Schedule(
            self._scale_batch_count(LANDMARK_BATCH_COUNT),
            self.max_seconds,
            device=self._device,
            learning_rate=LANDMARK_LEARNING_RATE,
        )
        pool, initial = self._open_pools().detector_faces, self._load_result("final_finest")
        sample_count = max(MIN_POOL_SIZE, round(self.fraction * LANDMARK_POOL_SIZE))
        return stages.train_landmark_stage(pool, sample_count, schedule, initial)

    def load_fitter(self, round_name: str) -> FastFitter:
        trained = {
            name: self._load_result(f"{round_name}_{name}") for name in BATCH_COUNTS[round_name]
        }
        if round_name == FINAL:
            trained["landmarks"] = self._load_result("final_landmarks")
        return stages.assemble_fitter(self._open_pools(round_name).faces, trained)

    def _write_detector(self) -> None:
        pools = self._open_pools()
        weights = None
        for batch_count in DETECTOR_BATCH_COUNTS:
            weights = train_detector(
                pools.detector_faces,
                list(pools.detector_negatives.images),
                self._scale_batch_count(batch_count),
                worker_count=self.worker_count,
                device=self._device,
                deadline_seconds=self.max_seconds,
                initial_weights=weights,
            )
        assert weights is not None
        save_detector_weights(self.output_directory / "detector.npz", weights)

    def _write_fast_model(self) -> None:
        fitter = self.load_fitter(FINAL)
        exemplars = stages.collect_exemplars(fitter, self._open_pools().faces)
        model = FaceModel(
            IBUG_68,
            fitter,
            exemplars,
            eye_network=self._load_result("eyes"),
            jaw_pitch_degrees=RESIDUAL_JAW_PITCH_DEGREES,
        )
        save_model(self.output_directory / "fast.npz", model, True)

    def _write_classic_model(self) -> None:
        model = train_classic_model(self._open_pools(), self.fraction)
        save_model(self.output_directory / "classic.npz", model, True)

    def _write_demo_clip(self) -> None:
        from realtime.outputs.video import VideoWriter  # No other step needs PyAV.

        model, rate = read_mesh_model(self.data), demo_clip.FRAMES_PER_SECOND
        teacher = Teacher(self.data.get_directory("teachers"), model)
        with closing(
            VideoWriter(self.output_directory / "demo.mp4", rate, overwrite=True)
        ) as writer:
            for index, frame in enumerate(demo_clip.render_demo_frames(model, teacher)):
                writer.write(frame, index / rate)

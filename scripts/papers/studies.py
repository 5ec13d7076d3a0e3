"""The images of each experiment, and the models that are trained on them."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from realtime.aam.cascade.fitter import Cascade
from realtime.aam.classic.fitter import ClassicFitter, TwoStageAam
from realtime.face_model import FaceModel
from realtime.geometry.landmark_scheme import KNOWN_SCHEMES
from realtime.training.datasets.annotation import Annotation
from realtime.training.datasets.directory import read_dataset
from realtime.training.recipes.custom import (
    TrainingSettings,
    compact_sample,
    train_cascade,
    train_model,
)
from realtime.training.synthesis.augmentation import build_augmented_pool

FOLD_COUNT = 4
KI_PERSON_COUNT = 7
NEUTRAL_VIEW, SMILING_VIEW, SIDE_LIGHT_VIEW = 1, 2, 5
"""View numbers in the file names of imm."""


def get_view_number(annotation: Annotation) -> int:
    return int(annotation.image_path.name[3])


def read_annotations(directory: Path) -> list[Annotation]:
    return sorted(read_dataset(directory), key=lambda annotation: annotation.image_path)


class Study:
    """Both recipes, trained as `aam train` trains them."""

    def __init__(
        self,
        training_set: Sequence[Annotation],
        test_set: Sequence[Annotation],
        settings: TrainingSettings,
    ) -> None:
        self.training_set, self.test_set, self.settings = training_set, test_set, settings
        self.scheme = KNOWN_SCHEMES[len(training_set[0].landmarks.points)]
        self.samples = [compact_sample(annotation.load_sample()) for annotation in training_set]

    @cached_property
    def classic_model(self) -> FaceModel:
        labels = [annotation.label for annotation in self.training_set]
        return train_model(self.samples, labels, self.scheme, self.settings)

    @property
    def two_stage_aam(self) -> TwoStageAam:
        assert isinstance(self.classic_model.fitter, ClassicFitter)
        return self.classic_model.fitter.stages

    @cached_property
    def cascade(self) -> Cascade:
        pool_size = max(self.settings.min_pool_size, 2 * len(self.samples))
        pool = build_augmented_pool(self.samples, self.scheme, pool_size, np.random.default_rng(0))
        return train_cascade(pool, self.scheme, self.settings)


class Studies(NamedTuple):
    as_published: Study
    folds: list[Study]
    """Each person of imm is tested in one fold, and trained on in the others."""
    cluttered: Study


def plan_studies(data_directory: Path, settings: TrainingSettings) -> Studies:
    imm = read_annotations(data_directory / "imm")
    people = sorted({annotation.person for annotation in imm})

    def select_people(names: Collection[str], with_smiles: bool = True) -> list[Annotation]:
        return [
            annotation
            for annotation in imm
            if annotation.person in names
            and (with_smiles or get_view_number(annotation) != SMILING_VIEW)
        ]

    def create_fold(test_people: list[str]) -> Study:
        training_people = set(people) - set(test_people)
        return Study(select_people(training_people), select_people(test_people), settings)

    return Studies(
        Study(
            select_people(people[:KI_PERSON_COUNT], with_smiles=False),
            select_people(people, with_smiles=False),
            settings,
        ),
        [create_fold(people[offset::FOLD_COUNT]) for offset in range(FOLD_COUNT)],
        Study(
            read_annotations(data_directory / "300w" / "train"),
            read_annotations(data_directory / "300w" / "common"),
            settings,
        ),
    )

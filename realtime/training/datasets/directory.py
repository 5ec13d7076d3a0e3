"""A user's data set of images, landmarks and labels. All its text is validated before training."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from realtime.errors import InputError
from realtime.estimators.pose_label import NO_LABEL
from realtime.io.image_suffixes import READABLE_IMAGE_SUFFIXES
from realtime.training.datasets.annotation import Annotation, log_skipped
from realtime.training.datasets.collection_files import COLLECTION_SUFFIXES, read_collection
from realtime.training.datasets.data_files import list_files, normalize_path
from realtime.training.datasets.label_files import LABEL_FILE_NAME, read_labels
from realtime.training.datasets.landmark_files import LANDMARK_SUFFIXES, read_landmarks

logger = logging.getLogger(__name__)


def read_dataset(path: Path, point_count: int | None = None) -> list[Annotation]:
    """Read a directory, or one dlib XML or COCO file.

    Only faces with `point_count` points are kept or, if there are none, those with the most
    common count. They are sorted by their points, so that file names can't change a model.
    """
    if path.suffix.lower() in COLLECTION_SUFFIXES and not path.is_dir():
        annotations = read_collection(path)
        if annotations is None:
            raise InputError(f"{path} is neither dlib's XML nor COCO keypoints")
        # COCO keeps its images beside the directory of annotation files.
        is_nested = path.absolute().parent.name.lower() == "annotations"
        paths = list_files(path.absolute().parent.parent if is_nested else path.parent)
        annotations = _locate_images(annotations, paths)
    else:
        paths = list_files(path)
        annotations = _pair_files(paths) or _read_only_collection(path, paths)
    if not annotations:
        raise InputError(f"{path} has no face with both an image and a complete set of points")
    annotations = _keep_one_point_count(annotations, point_count)
    for label_path in paths:
        if label_path.name.lower() == LABEL_FILE_NAME:
            _apply_labels(label_path, annotations)
    people = {annotation.person for annotation in annotations}
    annotations.sort(key=lambda annotation: annotation.landmarks.points.tolist())
    return [_infer_person(annotation, people) for annotation in annotations]


def split_hold_out(
    annotations: Sequence[Annotation], test_fraction: float, rng: np.random.Generator
) -> tuple[list[Annotation], list[Annotation]]:
    """Return the training and test sets. They share no image, and no person if there are two."""
    has_people = len({annotation.person for annotation in annotations}) > 1
    keys = [(has_people and item.person) or item.image_path for item in annotations]
    groups = list(dict.fromkeys(keys))
    test_count = min(int(np.ceil(test_fraction * len(groups))), len(groups) - 1)
    test_groups = {groups[index] for index in rng.permutation(len(groups))[:test_count]}
    parts: tuple[list[Annotation], list[Annotation]] = [], []
    for annotation, key in zip(annotations, keys, strict=True):
        parts[key in test_groups].append(annotation)
    return parts


def _pair_files(paths: Sequence[Path]) -> list[Annotation]:
    """Pair each image with the landmark file that has its name."""
    images, landmarks = defaultdict(list), defaultdict(list)
    for path in paths:
        if path.suffix.lower() in READABLE_IMAGE_SUFFIXES:
            images[normalize_path(path.with_suffix(""))].append(path)
        elif path.suffix.lower() in LANDMARK_SUFFIXES:
            landmarks[normalize_path(path.with_suffix(""))].append(path)
    paired_keys = [key for key in landmarks if key in images]
    for first, *others in (group[key] for key in paired_keys for group in (images, landmarks)):
        if others:
            raise InputError(f"{first} and {others[0].name} have the same name: keep one")
    if paired_keys:
        unpaired = [group[0] for key, group in images.items() if key not in landmarks]
        log_skipped(unpaired, "images without a .pts or .asf file")
    unpaired = [group[0] for key, group in landmarks.items() if key not in images]
    log_skipped(unpaired, "landmark files without an image")
    return [Annotation(images[key][0], read_landmarks(landmarks[key][0])) for key in paired_keys]


def _read_only_collection(directory: Path, paths: Sequence[Path]) -> list[Annotation]:
    """Several files are refused: they are usually the training and the test set."""
    collections: dict[Path, list[Annotation]] = {}
    for path in paths:
        is_candidate = path.suffix.lower() in COLLECTION_SUFFIXES
        if is_candidate and (annotations := read_collection(path)) is not None:
            collections[path] = annotations
        if len(collections) > 1:
            names = " and ".join(map(str, collections))
            raise InputError(f"{names} both hold annotations: pass the file to use")
    if not collections:
        raise InputError(
            f"{directory} has no image with a .pts or .asf file of the same name, "
            "and no dlib XML or COCO file"
        )
    return _locate_images(collections.popitem()[1], paths)


def _locate_images(annotations: Sequence[Annotation], paths: Sequence[Path]) -> list[Annotation]:
    """Resolve each stated image path from its annotation file, or else among `paths`."""
    paths_by_name = defaultdict(list)
    for path in paths:
        paths_by_name[normalize_path(path.name)].append(path)
    located, missing = [], []
    for annotation in annotations:
        stated_path = annotation.image_path
        candidates = [annotation.landmarks.path.parent / stated_path]
        if not os.path.isfile(candidates[0]):  # noqa: PTH113
            candidates = paths_by_name[normalize_path(stated_path.name)]
            # A file of that name in a differently named directory may show another face.
            parent_name = normalize_path(stated_path.parent.name)
            is_absolute = bool(PureWindowsPath(stated_path).anchor)  # Also true for "/a/b".
            if stated_path.parent.name and (len(candidates) > 1 or not is_absolute):
                candidates = [
                    path
                    for path in candidates
                    if normalize_path(path.absolute().parent.name) == parent_name
                ]
        if len(candidates) > 1:
            raise InputError(
                f"{annotation.landmarks.location}: {stated_path} could be {candidates[0]} "
                f"or {candidates[1]}: give its path from the annotation file"
            )
        if candidates:
            located.append(annotation._replace(image_path=candidates[0]))
        else:
            missing.append(stated_path)
    log_skipped(missing, "faces whose image is missing")
    return located


def _keep_one_point_count(
    annotations: Sequence[Annotation], point_count: int | None
) -> list[Annotation]:
    counts = Counter(len(annotation.landmarks.points) for annotation in annotations)
    if point_count is None or point_count not in counts:
        point_count = max(counts, key=lambda count: (counts[count], count))
    groups = defaultdict(list)
    for annotation in annotations:
        groups[len(annotation.landmarks.points)].append(annotation)
    for count in sorted(groups.keys() - {point_count}):
        locations = [annotation.landmarks.location for annotation in groups[count]]
        log_skipped(locations, f"faces with {count} points instead of {point_count}")
    return groups[point_count]


def _apply_labels(label_path: Path, annotations: list[Annotation]) -> None:
    """A row names an image by its path from the table or, if that is unique, by its name."""
    directory = label_path.absolute().parent
    by_path, by_name = defaultdict(set), defaultdict(set)
    for index, annotation in enumerate(annotations):
        image_path = annotation.image_path.absolute()
        if image_path.is_relative_to(directory):
            for path in (image_path, image_path.with_suffix(""), annotation.landmarks.path):
                by_path[normalize_path(path.absolute())].add(index)
                by_name[normalize_path(path.name)].add(index)
    missing = []
    for location, name, label, person in read_labels(label_path):
        indices = (
            by_path[normalize_path(directory / name)] or by_name[Path(normalize_path(name)).name]
        )
        if len({annotations[index].image_path for index in indices}) > 1:
            raise InputError(f"{location}: several images are named {name}: add the directory")
        if len(indices) > 1:
            raise InputError(f"{location}: {name} has several faces, and a row labels only one")
        if not indices:
            missing.append(name)
        for index in indices:
            if annotations[index].label not in (NO_LABEL, label):
                raise InputError(f"{location}: {name} already has another label")
            annotations[index] = annotations[index]._replace(label=label, person=person)
    log_skipped(missing, f"rows of {label_path} without an annotated image")


def _infer_person(annotation: Annotation, people: Collection[str]) -> Annotation:
    """An image without a row, such as `07-6m.jpg`, belongs to the person its name starts with."""
    prefix = re.split(r"[-_ .]", annotation.image_path.name)[0]
    return annotation._replace(person=annotation.person or (prefix if prefix in people else ""))

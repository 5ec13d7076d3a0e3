"""The bundled eye network: its training images and their proportions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from realtime.estimators.eye_network import EyeNetwork
from realtime.io.images import read_image
from realtime.training.datasets.eye_labels import EyeClass, read_eye_labels
from realtime.training.datasets.face_mesh import MeshModel
from realtime.training.datasets.fairface import read_mesh_model
from realtime.training.datasets.free_data import FreeData
from realtime.training.datasets.mesh_labels import MeshLabel, read_labels, write_labels
from realtime.training.datasets.teacher import Teacher
from realtime.training.estimators.eye_network import extract_training_set, train_eye_network
from realtime.training.estimators.eye_samples import (
    EyeSample,
    EyeSource,
    augment_drowsy_source,
    augment_source,
    compute_mesh_lid_gaps,
)
from realtime.training.recipes.bundled.labelling import FAIRFACE_WINDOW, read_source_labels

SOURCE_COUNT, DROWSY_SOURCE_COUNT, BATCH_COUNT = 50_000, 10_000, 10_000
POOL_WEIGHTS = {
    EyeClass.OPEN: 54,
    EyeClass.SUNGLASSES: 12,
    EyeClass.OCCLUDED: 0.1,
    EyeClass.CLOSED: 11,
    EyeClass.DOWNCAST: 4,
    EyeClass.NARROW: 3,
    "smiling": 4,
    "congress": 6,
    "london": 2,
    "pointing04": 3,
}
MIN_OPEN_LID_GAP, MIN_SMILING_LID_GAP = 0.18, 0.12
"""Eye widths. The teacher leaves gaps up to the first on closed eyes, which seldom smile."""
MIN_SMILE = 0.5
MIN_CLOSED_PITCH_DEGREES = -20.0
"""Below this pitch, most eyes that appear closed in a photograph are looking down."""
MAX_MESH_DISAGREEMENT = 3.0
MIN_SHARPNESS = 0.2
"""The blurriest quarter of FairFace is below it. Its lids and gaze cannot be labelled."""


def _measure_sharpness(path: Path) -> float:
    """The ratio of fine to coarse vertical gradients in the eye band of a FairFace image."""
    band = np.asarray(cv2.imread(str(path), cv2.IMREAD_REDUCED_GRAYSCALE_2))[22:50, 22:90]
    band = band.astype(np.float32)
    coarse = np.abs(band[4:] - band[:-4]).mean() + 1
    return float(np.abs(np.diff(band, 2, axis=0)).mean() / coarse)


def _label_images(data: FreeData, names: Sequence[str], shard: Path) -> list[MeshLabel]:
    """The teacher's labels of these FairFace images, cached in `shard`."""
    labels = {label.image: label for label in read_labels(shard)} if shard.exists() else {}
    if missing_names := [name for name in names if name not in labels]:
        teacher = Teacher(data.get_directory("teachers"), read_mesh_model(data))
        center, side = np.array(FAIRFACE_WINDOW[:2]), FAIRFACE_WINDOW[2]
        for name in missing_names:
            image = read_image(data.get_directory("fairface_images") / name)
            labels[name] = teacher.label_image(name, image, center, side)
        write_labels(shard, list(labels.values()))
    return [labels[name] for name in names]


def _is_usable(label: MeshLabel) -> bool:
    return label.presence > 0 and label.mesh_disagreement < MAX_MESH_DISAGREEMENT


def _is_smiling(model: MeshModel, label: MeshLabel) -> bool:
    is_smile = np.char.startswith(model.blendshape_names, "mouthSmile")
    return label.blendshapes[is_smile].mean() / 255 > MIN_SMILE


def _is_class_usable(eye_class: EyeClass, label: MeshLabel) -> bool:
    if eye_class in (EyeClass.SUNGLASSES, EyeClass.OCCLUDED):
        return label.presence > 0
    if eye_class == EyeClass.CLOSED and label.angles[1] < MIN_CLOSED_PITCH_DEGREES:
        return False
    return eye_class in POOL_WEIGHTS and _is_usable(label)


def _select_pool(model: MeshModel, label: MeshLabel, path: Path) -> str | None:
    """The pool of a FairFace image that has no eye class, if its eyes are certainly open."""
    if not _is_usable(label) or _measure_sharpness(path) < MIN_SHARPNESS:
        return None
    gap = compute_mesh_lid_gaps(model, label.build_mesh(model)).min()
    if gap > MIN_OPEN_LID_GAP:
        return EyeClass.OPEN
    return "smiling" if gap > MIN_SMILING_LID_GAP and _is_smiling(model, label) else None


def build_source_pools(data: FreeData, labels_directory: Path) -> dict[str, list[EyeSource]]:
    """The training images by the keys of POOL_WEIGHTS."""
    model, directory = read_mesh_model(data), data.get_directory("fairface_images")
    classes = read_eye_labels("train")
    labels = read_source_labels(labels_directory, "fairface_images")
    other_names = {name for name, eye_class in classes.items() if eye_class in POOL_WEIGHTS}
    other_names -= {label.image for label in labels}
    other_names = {name for name in other_names if (directory / name).exists()}
    labels += _label_images(data, sorted(other_names), labels_directory / "fairface_eyes.npz")
    pools = defaultdict(list)
    for label in labels:
        path, eye_class = directory / label.image, classes.get(label.image)
        if eye_class is None:
            if pool := _select_pool(model, label, path):
                eye_class = EyeClass.NARROW if pool == "smiling" else EyeClass.OPEN
                pools[pool].append(EyeSource(path, label, eye_class))
        elif _is_class_usable(eye_class, label):
            pools[eye_class].append(EyeSource(path, label, eye_class))
    for source in ("congress", "london", "pointing04"):
        for label in read_source_labels(labels_directory, source):
            if not label.reliable:
                continue
            if source == "congress":  # official portraits look into the lens
                label = label._replace(gaze=np.zeros(2), gaze_disagreement=0)
            path = data.get_directory(source) / label.image
            pools[source].append(EyeSource(path, label, EyeClass.OPEN))
    return pools


def generate_samples(
    model: MeshModel, pools: dict[str, list[EyeSource]], count: int, rng: np.random.Generator
) -> Iterator[EyeSample]:
    names = [name for name in POOL_WEIGHTS if name in pools]
    weights = np.array([POOL_WEIGHTS[name] for name in names])
    for index in rng.choice(len(names), count, p=weights / weights.sum()):
        pool = pools[names[index]]
        yield from augment_source(model, pool[rng.integers(len(pool))], rng)


def generate_drowsy_samples(
    model: MeshModel, sources: Sequence[EyeSource], count: int, rng: np.random.Generator
) -> Iterator[EyeSample]:
    sources = [source for source in sources if not _is_smiling(model, source.label)]
    for index in rng.integers(len(sources), size=count):
        yield from augment_drowsy_source(model, sources[index], rng)


def train_bundled_eye_network(
    data: FreeData, labels_directory: Path, fraction: float = 1
) -> EyeNetwork:
    """`labels_directory` holds the results of `label_source`, and gains one more shard."""
    model, pools = read_mesh_model(data), build_source_pools(data, labels_directory)
    count, drowsy_count = round(fraction * SOURCE_COUNT), round(fraction * DROWSY_SOURCE_COUNT)
    streams = (
        generate_samples(model, pools, count, np.random.default_rng(0)),
        generate_drowsy_samples(
            model, pools[EyeClass.OPEN], drowsy_count, np.random.default_rng(1)
        ),
    )
    features, targets = map(np.concatenate, zip(*map(extract_training_set, streams), strict=True))
    return train_eye_network(features, targets, round(fraction * BATCH_COUNT))

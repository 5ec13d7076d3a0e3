"""Training a model on a user's samples, by either recipe."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from realtime.aam.cascade.fitter import Cascade, FastFitter
from realtime.aam.classic.fitter import ClassicFitter, TwoStageAam
from realtime.aam.workspace import create_workspace
from realtime.errors import InputError
from realtime.estimators.pose_label import FRONT, LABELS, NEIGHBOR_COUNT, NO_LABEL, Exemplars
from realtime.face_model import FaceModel
from realtime.geometry.box import compute_bounding_box, compute_bounding_boxes
from realtime.geometry.landmark_scheme import IBUG_68, LandmarkScheme
from realtime.geometry.shape_model import (
    compute_procrustes_mean,
    compute_radius,
    compute_relative_error,
)
from realtime.kernels.sampling import as_kernel_image
from realtime.training.aam import cascade as fast
from realtime.training.aam import classic
from realtime.training.aam.box_shapes import (
    cluster_shapes,
    normalize_to_bounding_boxes,
    normalize_to_detected_boxes,
)
from realtime.training.aam.confidence import (
    MAX_GOOD_ERROR,
    NegativeSample,
    ShapeFitter,
    draw_negative_samples,
    train_confidence_model,
)
from realtime.training.aam.stage import train_stage
from realtime.training.datasets.sample import Sample, crop_sample, mirror_sample
from realtime.training.estimators.pose_label import MAX_EXEMPLARS, build_exemplars
from realtime.training.synthesis.augmentation import build_augmented_pool, deform_face
from realtime.training.synthesis.negatives import draw_clutter, erase_face

MIN_SAMPLE_COUNT = 5
MAX_SAMPLE_COUNT = 20_000
"""Each sample takes about 0.2 MB during training."""
MAX_RADIUS_PIXELS = 48
"""No stage samples a face at a higher resolution."""
MAX_COMBINED_MODEL_SAMPLES = 1500
"""The cost of a combined model grows with the cube of this count, and its quality hardly at all."""
DEFORMED_SAMPLE_COUNT = 40
"""Deformed copies in a combined model, so that it has modes even if the faces are all alike."""
NEGATIVE_IMAGE_COUNT = 300
MIN_EXEMPLAR_COUNT = 300
"""With fewer, a label would be held too long. Deformed copies make up the count."""
MIN_ASPECT_RATIO = 0.05
"""Width over length, below which the points count as collinear."""

logger = logging.getLogger(__name__)


class TrainingSettings(NamedTuple):
    recipe: str = "classic"
    seed: int = 0
    single_stage: bool = False
    batch_count: int = 0
    """If positive, the cascade's stages and the confidence model are networks."""
    min_pool_size: int = 4000
    """The number of augmented samples."""
    displacement_count: int = 20_000
    """The number of known displacements from which each R is learned."""
    negative_count: int = 1500
    """The confidence model is trained on this many fits without a face, and as many with one."""


def compact_sample(sample: Sample) -> Sample:
    """Return the crop of `sample` that training needs."""
    return crop_sample(sample, 3.5, MAX_RADIUS_PIXELS)


def check_sample_count(count: int, source: object) -> None:
    if not MIN_SAMPLE_COUNT <= count <= MAX_SAMPLE_COUNT:
        raise InputError(
            f"training needs between {MIN_SAMPLE_COUNT} and {MAX_SAMPLE_COUNT} annotated faces, "
            f"but {source} has {count}"
        )


def _check_not_collinear(samples: Sequence[Sample], scheme: LandmarkScheme) -> None:
    mean = compute_procrustes_mean(np.array([sample.shape for sample in samples]))
    for name, points in (("points", mean), ("inner points", mean[scheme.inner])):
        length, width = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        if not width > MIN_ASPECT_RATIO * length:
            raise InputError(f"the {name} are collinear, so they enclose no texture")


def _append_mirror_images(samples: Sequence[Sample], scheme: LandmarkScheme) -> list[Sample]:
    return [*samples, *(mirror_sample(sample, scheme) for sample in samples if len(scheme.mirror))]


def _fit_sample(stages: ShapeFitter, sample: Sample) -> tuple[np.ndarray, float]:
    """Return the fit from the ground truth's box, and its mean error in face radii."""
    box = compute_bounding_box(sample.shape)
    shape = stages.fit_box(as_kernel_image(sample.image), box, create_workspace())
    return shape, compute_relative_error(shape, sample.shape)


def learn_two_stage_aam(
    samples: Sequence[Sample],
    pool: Sequence[Sample],
    scheme: LandmarkScheme,
    settings: TrainingSettings,
) -> TwoStageAam:
    rng = np.random.default_rng(settings.seed)
    model_samples = _append_mirror_images(
        samples[: MAX_COMBINED_MODEL_SAMPLES // (2 if len(scheme.mirror) else 1)], scheme
    )
    initial_shapes = cluster_shapes(normalize_to_bounding_boxes(model_samples))
    model_samples += [
        deform_face(samples[index % len(samples)], rng) for index in range(DEFORMED_SAMPLE_COUNT)
    ]
    logger.info("Learning the whole face")
    whole = classic.learn_aam(
        model_samples, pool, classic.WHOLE_FACE_PLAN, settings.displacement_count, rng
    )
    if settings.single_stage or len(scheme.inner) == scheme.point_count:
        return TwoStageAam(initial_shapes, None, whole)
    logger.info("Learning the inner face")
    inner = classic.learn_inner_stage(
        model_samples, pool, scheme.inner, whole, settings.displacement_count, rng
    )
    return TwoStageAam(initial_shapes, inner, whole)


def train_cascade(
    pool: Sequence[Sample],
    scheme: LandmarkScheme,
    settings: TrainingSettings,
    center_deviation: float = 0,
) -> Cascade:
    """`center_deviation` is that of the points' center within a detected box, in face radii."""
    stages = {}
    for number, (name, plan) in enumerate(fast.STAGE_PLANS.items(), start=1):
        logger.info("Learning stage %d of %d: %s", number, len(fast.STAGE_PLANS), name)
        shift = float(np.hypot(plan.displacement.shift, center_deviation * plan.is_from_box))
        plan = plan._replace(displacement=plan.displacement._replace(shift=shift))
        stages[name] = train_stage(pool, scheme, plan, settings.seed, settings.batch_count)
    return fast.assemble_cascade(pool, scheme, stages)


def _learn_exemplars(
    stages: ShapeFitter,
    labelled: Sequence[tuple[Sample, int]],
    scheme: LandmarkScheme,
    mean: np.ndarray,
    rng: np.random.Generator,
) -> Exemplars:
    """Use fitted shapes, as Wu does, because the exemplars will be compared with fits."""
    shapes, labels = [], []
    for index in range(int(np.clip(len(labelled), MIN_EXEMPLAR_COUNT, MAX_EXEMPLARS))):
        sample, label = labelled[index % len(labelled)]
        sample = sample if index < len(labelled) else deform_face(sample, rng, amount=0.5)
        shape, error = _fit_sample(stages, sample)
        shapes.append(shape if error <= MAX_GOOD_ERROR else sample.shape)
        labels.append(label)
    return build_exemplars(shapes, labels, scheme, mean)


def _select_labelled_samples(
    samples: Sequence[Sample], labels: Sequence[int], scheme: LandmarkScheme
) -> list[tuple[Sample, int]]:
    """Return the labelled samples with their mirror images. Empty if a label is too rare."""
    pairs: list[tuple[Sample, int]] = []
    for sample, label in zip(samples, labels, strict=True):
        if label != NO_LABEL and len(pairs) < MAX_EXEMPLARS:
            variants = _append_mirror_images([sample], scheme)
            pairs += zip(variants, (label, 2 * FRONT - label), strict=False)
    counts, min_count = (
        np.bincount([label for _, label in pairs], minlength=3),
        NEIGHBOR_COUNT // 2 + 1,
    )
    if pairs and not len(scheme.jaw):
        logger.warning("The model will give no label: it is read from the jaw, which --jaw names.")
    elif pairs and counts.min() < min_count:
        rarest_label = LABELS[counts.argmin()]
        logger.warning(
            "The model will give no label: fewer than %d images are labelled %s.",
            min_count,
            rarest_label,
        )
    else:
        return pairs
    return []


def _generate_negative_samples(
    samples: Sequence[Sample], count: int, rng: np.random.Generator
) -> list[NegativeSample]:
    negative_images = [
        erase_face(samples[index % len(samples)], rng) for index in range(NEGATIVE_IMAGE_COUNT)
    ]
    return draw_negative_samples(
        negative_images + [draw_clutter(image, rng) for image in negative_images], count, rng
    )


def train_model(
    samples: Sequence[Sample],
    labels: Sequence[int],
    scheme: LandmarkScheme,
    settings: TrainingSettings,
    extra_negatives: Sequence[NegativeSample] = (),
) -> FaceModel:
    """`samples` come from `compact_sample`. Each of `labels` may be NO_LABEL."""
    _check_not_collinear(samples, scheme)
    rng = np.random.default_rng(settings.seed)
    order = rng.permutation(len(samples))
    samples, labels = [samples[index] for index in order], [labels[index] for index in order]
    labelled = _select_labelled_samples(samples, labels, scheme)

    box_shapes = None
    if not np.array_equal(scheme.mirror, IBUG_68.mirror):
        logger.info("Finding where the points lie in the detector's boxes")
        box_shapes = normalize_to_detected_boxes(_append_mirror_images(samples[:200], scheme))
        if box_shapes is None:
            logger.warning(
                "The detector finds few faces in these images, and so will `fit` and `track`."
            )
    logger.info("Augmenting the images")
    pool = build_augmented_pool(samples, scheme, max(settings.min_pool_size, 2 * len(samples)), rng)

    stages: ShapeFitter
    if settings.recipe == "classic":
        stages = learn_two_stage_aam(samples, pool, scheme, settings)
    else:
        center_deviation = (
            0
            if box_shapes is None
            else compute_bounding_boxes(box_shapes)[0].std(axis=0)
            / compute_radius(box_shapes).mean()
        )
        stages = train_cascade(pool, scheme, settings, float(np.max(center_deviation)))
    errors = [_fit_sample(stages, sample)[1] for sample in samples[:50]]
    if np.median(errors) > 2 * MAX_GOOD_ERROR:
        raise InputError(
            "the model can't fit its own images: check that the points lie on the faces, "
            "in the same order in every file"
        )

    logger.info("Learning the confidence")
    negatives = [
        *_generate_negative_samples(samples, settings.negative_count, rng),
        *extra_negatives,
    ]
    confidence_model = train_confidence_model(stages, pool, negatives, settings.batch_count)
    # During training every box was the square around the scheme's own points.
    fitter: FastFitter | ClassicFitter
    if isinstance(stages, Cascade):
        initial_shape = stages.initial_shape if box_shapes is None else box_shapes.mean(axis=0)
        fitter = FastFitter(replace(stages, initial_shape=initial_shape), confidence_model)
    else:
        initial_shapes = stages.initial_shapes if box_shapes is None else cluster_shapes(box_shapes)
        fitter = ClassicFitter(replace(stages, initial_shapes=initial_shapes), confidence_model)
    if not labelled:
        return FaceModel(scheme, fitter)
    logger.info("Learning the label")
    return FaceModel(
        scheme, fitter, _learn_exemplars(stages, labelled, scheme, fitter.shape_model.mean, rng)
    )

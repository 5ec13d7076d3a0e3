"""Training the confidence model on a fitter's own accurate and failed fits."""

from collections.abc import Iterator, Sequence

import numpy as np

from realtime.aam.cascade.fitter import Cascade
from realtime.aam.classic.fitter import TwoStageAam
from realtime.aam.confidence import AppearanceModel, ConfidenceModel, extract_confidence_features
from realtime.aam.workspace import create_workspace
from realtime.geometry.box import Box, compute_bounding_boxes
from realtime.geometry.shape_model import compute_principal_components, compute_relative_error
from realtime.kernels.orientation_histograms import FEATURES_PER_POINT
from realtime.kernels.pinning import pin_value
from realtime.kernels.quantized_network import Regressor, quantize_layers
from realtime.kernels.sampling import as_kernel_image
from realtime.training.aam.feature_batch import extract_feature_batch
from realtime.training.aam.stage_data import ExtractorPlan, plan_extractor
from realtime.training.datasets.sample import Sample
from realtime.training.synthesis.augmentation import apply_camera_effects

CLASSIC_EXTRACTOR_PLAN = ExtractorPlan(scale=10, mode_count=6, point_count=20, cell_size=3)
"""For the classic recipe, which has no feature extractor of its own."""
APPEARANCE_MODE_COUNT = 32
MAX_GOOD_ERROR, MIN_FAILED_ERROR = 0.13, 0.22
"""Mean errors in face radii. Fits between the two are ambiguous, and are not used."""
BOXES_PER_NEGATIVE_IMAGE = 4
MAX_APPEARANCE_SAMPLES = 4000

ShapeFitter = Cascade | TwoStageAam
NegativeSample = tuple[np.ndarray, float, float, float]
"""An image without a face, and the x, y and size of a false positive box in it."""


def _generate_face_fits(
    fitter: ShapeFitter, pool: Sequence[Sample], count: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    workspace = create_workspace()
    for index in rng.integers(len(pool), size=count):
        kernel_image, ground_truth = as_kernel_image(pool[index].image), pool[index].shape
        center, size = compute_bounding_boxes(ground_truth)
        box_error = rng.normal(0, 0.06 if rng.random() < 0.6 else 0.4, 3)
        x, y = center + box_error[:2] * size
        shape = fitter.fit_box(kernel_image, Box(x, y, size * np.exp(box_error[2])), workspace)
        error = compute_relative_error(shape, ground_truth)
        if not MAX_GOOD_ERROR < error < MIN_FAILED_ERROR:
            yield kernel_image, shape, bool(error <= MAX_GOOD_ERROR)


def _generate_negative_fits(
    fitter: ShapeFitter, negatives: Sequence[NegativeSample], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    workspace = create_workspace()
    for image, x, y, size in negatives:
        kernel_image = as_kernel_image(image)
        shape = fitter.fit_box(kernel_image, Box(x, y, size), workspace)
        for _ in range(rng.choice([0, 2, 8])):  # Tracking finds the most face-like position.
            shape = fitter.tracking.update_shape(kernel_image, shape, workspace)
        yield kernel_image, shape, False


def draw_negative_samples(
    negative_images: Sequence[np.ndarray], count: int, rng: np.random.Generator
) -> list[NegativeSample]:
    negatives = []
    for index in rng.integers(len(negative_images), size=count // BOXES_PER_NEGATIVE_IMAGE):
        image = apply_camera_effects(negative_images[index], 30, rng)
        for _ in range(BOXES_PER_NEGATIVE_IMAGE):
            y, x = rng.uniform(0.15, 0.85, 2) * image.shape
            negatives.append((image, x, y, rng.uniform(0.12, 0.7) * min(image.shape)))
    return negatives


def _fit_logistic_regression(features: np.ndarray, labels: np.ndarray) -> Regressor:
    from sklearn.linear_model import LogisticRegression

    center = features.mean(axis=0)
    gain = 3**0.5  # Divides the penalty by 3; scikit-learn is renaming its option.
    classifier = LogisticRegression(max_iter=200).fit(gain * (features - center), labels)
    return quantize_layers([(gain * classifier.coef_, classifier.intercept_)], center)


def _train_network(features: np.ndarray, labels: np.ndarray, batch_count: int) -> Regressor:
    import torch

    from realtime.training.network import Network, optimize_network

    rng = np.random.default_rng(0)
    network = Network(features[rng.integers(len(features), size=4000)], (32, 1))

    def compute_loss() -> torch.Tensor:
        indices = rng.integers(len(features), size=256)
        noisy = features[indices] + rng.random((256, features.shape[1]), np.float32) * 0.06 - 0.03
        targets = torch.from_numpy(labels[indices]).float()
        return torch.nn.functional.binary_cross_entropy_with_logits(network(noisy)[:, 0], targets)

    optimize_network(network, compute_loss, batch_count, decay=0.5)
    return network.quantize()


def train_confidence_model(
    fitter: ShapeFitter,
    pool: Sequence[Sample],
    negatives: Sequence[NegativeSample],
    batch_count: int = 0,
) -> ConfidenceModel:
    """Train on equally many fits of `pool` and `negatives`. Linear if `batch_count` is 0."""
    rng = np.random.default_rng(0)
    shapes = np.array([sample.shape for sample in pool[:MAX_APPEARANCE_SAMPLES]])
    extractor = (
        fitter.tracking.extractor
        if isinstance(fitter, Cascade)
        else plan_extractor(shapes, CLASSIC_EXTRACTOR_PLAN)
    )
    descriptors = extract_feature_batch(
        extractor, [sample.image for sample in pool[:MAX_APPEARANCE_SAMPLES]], shapes
    ).features
    descriptors[:, len(extractor.corners) * FEATURES_PER_POINT :] = 0
    modes, _ = compute_principal_components(descriptors, APPEARANCE_MODE_COUNT)
    mean = descriptors.mean(axis=0)
    projection = quantize_layers([(modes, np.zeros(len(modes)))], mean)
    appearance = AppearanceModel(mean[: len(extractor.corners) * FEATURES_PER_POINT], projection)

    pinned, workspace = pin_value((extractor, appearance)), create_workspace()
    features, labels = [], []
    for fits in (
        _generate_face_fits(fitter, pool, len(negatives), rng),
        _generate_negative_fits(fitter, negatives, rng),
    ):
        for kernel_image, shape, is_good in fits:
            features.append(extract_confidence_features(pinned, kernel_image, shape, workspace))
            labels.append(is_good)
    training_data = np.array(features), np.array(labels)
    return ConfidenceModel(
        extractor,
        appearance,
        _train_network(*training_data, batch_count)
        if batch_count
        else _fit_logistic_regression(*training_data),
    )

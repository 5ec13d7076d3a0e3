"""Training a stage's network: point corrections and, optionally, the attribute vector."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from realtime.aam import attributes as layout
from realtime.aam.cascade.stage import CascadeStage
from realtime.training.aam.stage_batches import StageBatch, StageBatches
from realtime.training.aam.stage_data import StagePlan
from realtime.training.network import Network, optimize_network

logger = logging.getLogger(__name__)

MAX_VALID_ERROR, VALID_ERROR_SOFTNESS = 0.2, 0.02
"""The mean point error, in face radii, at which the target validity is 0.5, and its scale."""
NEGATIVE_WEIGHT = 2.0
BLENDSHAPE_MARGIN = 1 / 256
"""Keeps the logit of a blendshape finite."""
LOSS_WEIGHTS = {
    "points": 1.0,
    "rotation": 0.25,
    "position": 0.08,
    "validity": 0.06,
    "error": 0.004,
    "visibility": 0.03,
    "blendshapes": 0.025,
}
STATISTICS_SAMPLE_COUNT = 2000
CHAIN_INTERVAL_BATCHES = 3
"""Advancing the negative chains waits for the device, so not every batch does."""


class Schedule(NamedTuple):
    batch_count: int
    max_seconds: float = math.inf
    worker_count: int = 0
    """Processes that compute features. With none, the trainer does."""
    device: str = "cpu"
    learning_rate: float = 3e-3
    weight_decay: float = 0.1


def _compute_norms(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(dim=-1) + 1e-6).sqrt()


def _compute_pair_distance(residuals: Tensor, factors: Tensor) -> Tensor:
    """The mean distance between a face's two results. `residuals` is (2 * pairs, points, 2)."""
    factors = factors.view(2, -1, 1)
    common = torch.view_as_complex(residuals.contiguous()).view(2, factors.shape[1], -1)
    common = common * (factors / factors.abs().mean(dim=0))
    return _compute_norms(torch.view_as_real(common[0] - common[1])).mean()


def _to_blendshape_logits(values: Tensor) -> Tensor:
    return torch.logit((values + BLENDSHAPE_MARGIN) / (1 + 2 * BLENDSHAPE_MARGIN))


def _compute_attribute_losses(
    outputs: Tensor, errors: Tensor, batch: StageBatch, consistency: float
) -> dict[str, Tensor]:
    """`errors` are the mean point errors of the rows that show a face."""
    targets, face_count = batch.attributes, len(batch.attributes)
    faces, factors = outputs[:face_count], batch.scale_rotations[:face_count]
    residuals = (faces - targets)[:, layout.HEAD_X_AXIS : layout.MOUTH_VISIBILITY]
    axes = residuals[:, :6].view(-1, 2, 3)
    depth_differences = axes[: face_count // 2, :, 2] - axes[face_count // 2 :, :, 2]
    spread = _compute_pair_distance(axes[..., :2], factors) + depth_differences.abs().mean()

    validity = torch.zeros_like(outputs[:, layout.VALIDITY])
    validity[: len(errors)] = torch.sigmoid((MAX_VALID_ERROR - errors) / VALID_ERROR_SOFTNESS)
    validity_weights = torch.full_like(validity, NEGATIVE_WEIGHT)
    validity_weights[: len(errors)] = 1
    visibility = slice(layout.MOUTH_VISIBILITY, layout.BLENDSHAPES)
    visibility_losses = binary_cross_entropy_with_logits(
        faces[:, visibility], targets[:, visibility], reduction="none"
    )
    # The first term ranks weak activations, and the second makes strong ones accurate.
    predicted, expected = faces[:, layout.BLENDSHAPES :], targets[:, layout.BLENDSHAPES :]
    blendshapes = 0.5 * smooth_l1_loss(
        predicted, _to_blendshape_logits(expected), reduction="none", beta=0.5
    ) + 6 * smooth_l1_loss(predicted.sigmoid(), expected, reduction="none", beta=0.05)
    return {
        "rotation": _compute_norms(axes).mean() + 0.5 * consistency * spread,
        "position": residuals[:, 6:].abs().sum(dim=1).mean(),
        "validity": binary_cross_entropy_with_logits(
            outputs[:, layout.VALIDITY], validity, validity_weights
        ),
        "error": (outputs[: len(errors), layout.LOG_ERROR] - errors.log()).abs().mean(),
        "visibility": visibility_losses.mean() + 0.2 * visibility_losses[:, 0].mean(),
        "blendshapes": (blendshapes.mean(dim=1) * batch.blendshape_weights).mean(),
    }


def compute_stage_losses(
    outputs: Tensor, batch: StageBatch, pair_count: int, consistency: float
) -> dict[str, Tensor]:
    corrections, face_count = batch.corrections, 2 * pair_count
    value_count = corrections[0].numel()
    residuals = outputs[: len(corrections), :value_count].view(corrections.shape) - corrections
    errors = _compute_norms(residuals).mean(dim=1)
    spread = _compute_pair_distance(residuals[:face_count], batch.scale_rotations[:face_count])
    losses = {"points": errors[:face_count].mean() + consistency * spread}
    if len(batch.attributes):
        attributes = outputs[:, value_count:]
        losses |= _compute_attribute_losses(attributes, errors.detach(), batch, consistency)
    return losses


def _create_network(
    batches: StageBatches, hidden_widths: Sequence[int], extra_output_count: int
) -> Network:
    """With inputs and outputs scaled to the statistics of the first batches."""
    face_count = 2 * batches.pair_count
    sample = [batches[index] for index in range(-(-STATISTICS_SAMPLE_COUNT // face_count))]
    features = torch.cat([batch.features[:face_count] for batch in sample]).float().numpy()
    corrections = torch.cat([batch.corrections[:face_count] for batch in sample]).flatten(1)
    scale = np.full(corrections.shape[1], float(corrections.std()))
    offset = np.zeros_like(scale)
    if extra_output_count:
        scale, offset = (np.pad(each, (0, extra_output_count), "edge") for each in (scale, offset))
    elif len(sample[0].attributes):
        targets = torch.cat([batch.attributes for batch in sample])
        targets[:, layout.BLENDSHAPES :] = _to_blendshape_logits(targets[:, layout.BLENDSHAPES :])
        means, deviations = targets.mean(dim=0).numpy(), np.full(layout.ATTRIBUTE_COUNT, 1.5)
        deviations[layout.HEAD_X_AXIS : layout.ANCHOR] = 0.2
        deviations[layout.ANCHOR : layout.MOUTH_VISIBILITY] = 0.1
        deviations[[layout.VALIDITY, layout.LOG_ERROR]] = 3, 0.5
        means[layout.LOG_ERROR] = np.log(0.08)
        scale, offset = np.append(scale, deviations), np.append(offset, means)
    return Network(features, (*hidden_widths, len(scale)), scale, output_offset=offset)


def load_batches(batches: StageBatches, schedule: Schedule) -> Iterator[StageBatch]:
    """Yield batches on the schedule's device."""
    loader = torch.utils.data.DataLoader(
        batches,
        batch_size=None,
        sampler=count(),
        num_workers=schedule.worker_count,
        pin_memory=schedule.device != "cpu",
        multiprocessing_context="fork" if schedule.worker_count else None,
    )
    for batch in loader:
        yield StageBatch(*(part.to(schedule.device, non_blocking=True) for part in batch))


def _advance_negatives(batches: StageBatches, batch: StageBatch, outputs: Tensor) -> None:
    assert batches.negatives
    first, shapes = len(batch.corrections), batch.negative_shapes
    value_count = 2 * shapes.shape[1]
    corrections = torch.view_as_complex(
        outputs[first:, :value_count].reshape(*shapes.shape, 2).clone()
    )
    shapes = torch.view_as_real(shapes + corrections * batch.scale_rotations[first:])
    validities = outputs[first:, value_count + layout.VALIDITY].sigmoid()
    batches.negatives.advance(
        *(each.cpu().numpy() for each in (batch.negative_indices, shapes, validities))
    )


def train_stage_network(
    batches: StageBatches,
    plan: StagePlan,
    schedule: Schedule,
    initial: CascadeStage | None = None,
    keeps_attributes: bool = False,
) -> CascadeStage:
    """Train from random weights, or from those of `initial`.

    With `keeps_attributes`, only the output weights of the points of `initial` are trained.
    """
    kept_count = initial.attribute_count if initial and keeps_attributes else 0
    network = _create_network(batches, plan.hidden_widths, kept_count)
    if initial:
        network.load_regressor(initial.regressor)
    network.layers[:-1].requires_grad_(not keeps_attributes)
    network.to(schedule.device)
    loaded, recent = enumerate(load_batches(batches, schedule)), list[Tensor]()
    names: list[str] = []

    def compute_loss() -> Tensor:
        index, batch = next(loaded)
        outputs = network(batch.features)
        losses = compute_stage_losses(outputs, batch, batches.pair_count, plan.consistency)
        if batches.negatives and index % CHAIN_INTERVAL_BATCHES == 0:
            _advance_negatives(batches, batch, outputs.detach())
        names[:], recent[:] = losses, [*recent[-99:], torch.stack([*losses.values()]).detach()]
        return sum((LOSS_WEIGHTS[name] * loss for name, loss in losses.items()), start=0)  # type: ignore[return-value]

    optimize_network(
        network,
        compute_loss,
        schedule.batch_count,
        schedule.learning_rate,
        schedule.weight_decay,
        schedule.max_seconds,
    )
    means = zip(names, torch.stack(recent).mean(dim=0).tolist(), strict=True)
    logger.debug("final losses: %s", ", ".join(f"{name} {mean:.4f}" for name, mean in means))
    return CascadeStage(batches.data.extractor, network.quantize())

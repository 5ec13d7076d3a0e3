"""The targets and losses of both networks on a batch of scenes."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from realtime.detection.weights import (
    CELL_ORIGIN_PIXELS,
    CELL_STRIDE_PIXELS,
    CROP_PIXELS,
    CROP_SCALE,
    REFERENCE_FACE_PIXELS,
)
from realtime.training.detector.networks import normalize_contrast
from realtime.training.detector.scenes import (
    TILE_PIXEL_SIZE,
    TILE_PIXELS,
    Boxes,
    Scenes,
    concatenate_boxes,
    create_grid,
    rotate_vectors,
    sample_images,
)

CELL_SIZE = CELL_STRIDE_PIXELS * TILE_PIXEL_SIZE
MAX_NEGATIVE_LOGIT = 4.0
"""A negative above this logit is probably an unlabelled face, and contributes little gradient."""
HARD_CELLS_PER_SCENE = 3


class Predictions(NamedTuple):
    """A network's outputs and targets, indexed (scene, cell or crop, 1)."""

    logits: Tensor
    residuals: Tensor
    """Predicted minus expected x, y, log size, cosine and sine, along a new first axis."""
    positive_weights: Tensor
    is_negative: Tensor
    has_box_target: Tensor


def _compute_residuals(outputs: Tensor, *targets: Tensor) -> Tensor:
    """`targets` are the offsets, the log size and the angle."""
    x, y, log_size, angle = torch.broadcast_tensors(*targets)
    return outputs[1:] - torch.stack([x, y, log_size, angle.cos(), angle.sin()])


def predict_proposals(network: nn.Module, scenes: Scenes) -> tuple[Predictions, Boxes]:
    """Return the predictions for every cell, and the boxes that they decode to."""
    tiles = normalize_contrast(functional.avg_pool2d(scenes.images[:, None], 2))
    # Tiles are joined two by two, or else every cell would see the zero padding.
    mosaics = tiles.view(-1, 2, 2, TILE_PIXELS, TILE_PIXELS).transpose(2, 3)
    cells = network(mosaics.reshape(-1, 1, 2 * TILE_PIXELS, 2 * TILE_PIXELS))
    side = cells.shape[-1] // 2
    cells = cells.reshape(len(cells), -1, 2, side, 2, side).permute(1, 0, 2, 4, 3, 5)
    outputs = cells.reshape(-1, len(tiles), side * side, 1)
    ticks = torch.arange(side, device=cells.device) * CELL_SIZE
    ticks = ticks + (CELL_ORIGIN_PIXELS * TILE_PIXEL_SIZE - 1)
    x, y = (axis.reshape(1, -1, 1) for axis in torch.meshgrid(ticks, ticks, indexing="xy"))
    offset_x, offset_y = (offset / CELL_SIZE for offset in scenes.compute_face_offsets(x, y))
    distance, size = torch.maximum(offset_x.abs(), offset_y.abs()), scenes.boxes.size / CELL_SIZE
    is_positive = scenes.has_face & (distance <= (0.14 * size).clamp(min=0.52))
    reference_size = REFERENCE_FACE_PIXELS * TILE_PIXEL_SIZE
    log_size = (scenes.boxes.size / reference_size).log()
    predictions = Predictions(
        outputs[0],
        _compute_residuals(outputs, offset_x, offset_y, log_size, scenes.boxes.angle),
        is_positive / is_positive.sum(dim=1, keepdim=True).clamp(min=1),
        ~scenes.has_face | (distance > 0.6 + 0.2 * size),
        scenes.has_face & (distance <= 0.45 + 0.15 * size),
    )
    _, right, down, log_size, cosine, sine = outputs.detach()
    size = log_size.clamp(-1, 1).exp() * reference_size
    return predictions, Boxes(x + right * CELL_SIZE, y + down * CELL_SIZE, size, sine.atan2(cosine))


def _perturb_boxes(boxes: Boxes, shift: float, log_scale: float, angle: float) -> Boxes:
    """Add Gaussian errors with these standard deviations."""
    noise = torch.randn(4, *boxes.x.shape, device=boxes.x.device)
    return Boxes(
        boxes.x + noise[0] * shift * boxes.size,
        boxes.y + noise[1] * shift * boxes.size,
        boxes.size * (noise[2] * log_scale).exp(),
        boxes.angle + noise[3] * angle,
    )


def select_crops(
    scenes: Scenes, predictions: Predictions, proposals: Boxes
) -> tuple[Tensor, Boxes]:
    """Return scene indices and boxes: false proposals, true ones, and perturbed true boxes."""
    logits, count = predictions.logits.detach(), len(scenes.images) // 12

    def select_best_cells(scores: Tensor, indices: Tensor) -> Boxes:
        cells = scores[indices].argmax(dim=1, keepdim=True)
        boxes = Boxes(*(value[indices].gather(1, cells) for value in proposals))
        return _perturb_boxes(boxes, 0.04, 0.08, 0.15)

    false_logits = logits - 100 * ~predictions.is_negative
    noise = torch.rand(len(logits), device=logits.device)
    false_indices = (false_logits.amax(dim=(1, 2)) + noise).topk(3 * count).indices
    # Without easy negatives, the network would meet noise only around dim faces.
    empty_indices = (noise - 2 * scenes.has_face.flatten()).topk(count).indices
    # Most faces that are refined at run time have a high resolution, as the larger ones here do.
    priorities = (2 * scenes.has_face + 0.3 * scenes.boxes.size).flatten() + noise
    face_indices = priorities.topk(6 * count).indices
    true_indices, near_indices, far_indices = (face_indices[i::3] for i in range(3))
    groups = [
        select_best_cells(false_logits, torch.cat([false_indices, empty_indices])),
        select_best_cells(logits + 100 * predictions.has_box_target, true_indices),
        _perturb_boxes(Boxes(*(value[near_indices] for value in scenes.boxes)), 0.06, 0.1, 0.25),
        _perturb_boxes(Boxes(*(value[far_indices] for value in scenes.boxes)), 0.18, 0.3, 0.8),
    ]
    indices = torch.cat([false_indices, empty_indices, true_indices, near_indices, far_indices])
    return indices, concatenate_boxes(groups)


def predict_refinements(network: nn.Module, scenes: Scenes, boxes: Boxes) -> Predictions:
    """Return the predictions for one crop of each scene."""
    u, v = (axis * (CROP_SCALE / 2) for axis in create_grid(CROP_PIXELS, boxes.x.device))
    crops = sample_images(scenes.images, *boxes.to_scene(u, v))
    outputs = network(normalize_contrast(crops[:, None]))
    outputs = outputs.flatten(1).T.reshape(-1, *boxes.x.shape)
    offset_x, offset_y = scenes.compute_face_offsets(boxes.x, boxes.y)
    right, down = rotate_vectors(offset_x / boxes.size, offset_y / boxes.size, -boxes.angle)
    log_size, angle = (scenes.boxes.size / boxes.size).log(), scenes.boxes.angle - boxes.angle
    distance = (offset_x.square() + offset_y.square()).sqrt() / scenes.boxes.size
    error = torch.maximum(distance / 0.3, log_size.abs() / 0.4)
    # A crop that is far from upright only has to score enough to be rotated and cropped again.
    positive_weights = (scenes.has_face & (error < 1)) * torch.where(angle.cos() > 0.7, 1, 0.3)
    return Predictions(
        outputs[0],
        _compute_residuals(outputs, right, down, log_size, angle),
        positive_weights,
        ~scenes.has_face | (error > 1.9),
        scenes.has_face & (error < 1.6),
    )


def compute_negative_losses(predictions: Predictions) -> Tensor:
    excess = (predictions.logits - MAX_NEGATIVE_LOGIT).relu()
    return functional.softplus(predictions.logits - 0.8 * excess) * predictions.is_negative


def _compute_face_loss(predictions: Predictions, offset_weight: float) -> Tensor:
    """Sum the classification loss of the positives, and each scene's mean regression loss."""
    errors = functional.smooth_l1_loss(
        predictions.residuals, torch.zeros_like(predictions.residuals), reduction="none", beta=0.03
    )
    errors = offset_weight * (errors[0] + errors[1]) + 2 * errors[2] + (errors[3] + errors[4])
    weights = predictions.has_box_target
    regression = (errors * weights / weights.sum(dim=1, keepdim=True).clamp(min=1)).sum()
    return (
        regression + (functional.softplus(-predictions.logits) * predictions.positive_weights).sum()
    )


def compute_loss(proposals: Predictions, refinements: Predictions) -> Tensor:
    scene_count = len(proposals.logits)
    cell_losses = compute_negative_losses(proposals).flatten()
    hard_cell_losses = cell_losses.topk(HARD_CELLS_PER_SCENE * scene_count, sorted=False).values
    proposal_loss = _compute_face_loss(proposals, 0.5) + 0.5 * hard_cell_losses.sum()
    refinement_loss = (
        _compute_face_loss(refinements, 2) + compute_negative_losses(refinements).sum()
    )
    return proposal_loss / scene_count + refinement_loss / len(refinements.logits)


def summarize_predictions(predictions: Predictions) -> str:
    """Describe recall, false positives per scene and median box errors, for the log."""
    is_positive = predictions.positive_weights > 0
    best_logits = predictions.logits.masked_fill(~is_positive, -math.inf).amax(dim=1)
    best_logits = best_logits[is_positive.any(dim=1)]
    negative_logits = predictions.logits[predictions.is_negative]
    rates = ", ".join(
        f"{(best_logits > logit).float().mean():.3f} and "
        f"{(negative_logits > logit).sum() / len(is_positive):.4f} at logit {logit}"
        for logit in (-2, -1, 0, 2)
    )
    x, _, log_size, _, sine = predictions.residuals[:, is_positive].abs()
    return (
        f"recall and false positives per input: {rates}; median errors: x {x.median():.3f}, "
        f"log size {log_size.median():.3f}, sine of roll {sine.median():.3f}"
    )

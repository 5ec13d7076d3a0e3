"""Joint training of the proposal network and of the refinement network on its proposals."""

import copy
import logging
import math
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from realtime.detection.weights import DetectorWeights, save_detector_weights
from realtime.training.datasets.sample import Sample
from realtime.training.detector.image_banks import ImageBanks, build_image_banks
from realtime.training.detector.losses import (
    Predictions,
    compute_loss,
    compute_negative_losses,
    predict_proposals,
    predict_refinements,
    select_crops,
    summarize_predictions,
)
from realtime.training.detector.networks import (
    PROPOSAL_LAYERS,
    REFINEMENT_LAYERS,
    ConvolutionalNetwork,
)
from realtime.training.detector.scenes import (
    SCENE_PIXELS,
    SceneGenerator,
    Scenes,
    concatenate_scenes,
)

logger = logging.getLogger(__name__)

GPU_SCENE_COUNT, CPU_SCENE_COUNT = 768, 32
"""New scenes in a batch. Twice as many are earlier ones, mirrored or rotated."""
LEARNING_RATE, WEIGHT_DECAY, WARMUP_FRACTION = 6e-3, 0.04, 0.02
MAX_LOADING_FRACTION, TRAINING_FRACTION = 0.2, 0.98
"""The fractions of `deadline_seconds` at which loading and training end."""
VALIDATION_FRACTION, VALIDATION_BATCH_COUNT = 0.02, 8
REUSE_BATCH_COUNT = 50
"""The age, in batches, at which a scene is used for the last time."""
REPLAY_BATCH_COUNT = 1000
"""The number of batches for which a hard negative scene can be replayed."""
LOG_INTERVAL_BATCHES = 1000


class HardNegativeReplay:
    """A ring buffer of the scenes without a face that had the highest loss."""

    def __init__(self, scene_count: int, device: torch.device) -> None:
        self._stored_count, self._replayed_count = max(1, scene_count // 32), scene_count // 8
        capacity = REPLAY_BATCH_COUNT * self._stored_count
        self._images = torch.zeros(capacity, SCENE_PIXELS, SCENE_PIXELS, device=device)
        self._total_count = 0

    def store_hardest(self, scenes: Scenes, losses: Tensor) -> None:
        """`losses` has one value for each scene."""
        hardest = (losses - 100 * scenes.has_face.flatten()).topk(self._stored_count).indices
        start = self._total_count % len(self._images)
        self._images[start : start + self._stored_count] = scenes.images[hardest]
        self._total_count += self._stored_count

    def replay_into(self, scenes: Scenes) -> None:
        """Overwrite the last scenes with stored ones, shifted by up to one cell."""
        count, available_count = self._replayed_count, min(self._total_count, len(self._images))
        if available_count:
            indices = torch.randint(available_count, (count,), device=self._images.device)
            shifts = torch.randint(-8, 9, (2,)).tolist()
            scenes.images[-count:] = self._images[indices].roll(shifts, (1, 2))
            scenes.has_face[-count:].fill_(False)


class DetectorNetworks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.proposal = ConvolutionalNetwork(PROPOSAL_LAYERS)
        self.refinement = ConvolutionalNetwork(REFINEMENT_LAYERS)

    def forward(self, scenes: Scenes) -> tuple[Predictions, Predictions, Tensor]:
        """Return both networks' predictions, and the scene index of each crop."""
        proposals, proposed_boxes = predict_proposals(self.proposal, scenes)
        indices, crop_boxes = select_crops(scenes, proposals, proposed_boxes)
        refinements = predict_refinements(self.refinement, scenes.select(indices), crop_boxes)
        return proposals, refinements, indices

    def export_weights(self) -> DetectorWeights:
        networks = copy.deepcopy(self).eval()
        return DetectorWeights(
            networks.proposal.export_layers(), networks.refinement.export_layers()
        )


def _split_banks(banks: ImageBanks) -> tuple[ImageBanks, ImageBanks]:
    """Return the training and the validation part of each bank."""
    counts = [math.ceil(len(bank) * VALIDATION_FRACTION) for bank in banks]
    parts = [(bank[count:], bank[:count]) for bank, count in zip(banks, counts, strict=True)]
    training, validation = zip(*parts, strict=True)
    return ImageBanks(*training), ImageBanks(*validation)


def _optimize_networks(
    networks: DetectorNetworks,
    generator: SceneGenerator,
    replay: HardNegativeReplay,
    batch_count: int,
    deadline: float,
    checkpoint_path: Path | None,
) -> None:
    """The learning rate reaches zero at `batch_count` or at the monotonic time `deadline`."""
    optimizer = torch.optim.AdamW(networks.parameters(), weight_decay=WEIGHT_DECAY)
    start, history = time.monotonic(), deque[Scenes](maxlen=REUSE_BATCH_COUNT)
    for index in range(batch_count):
        elapsed = time.monotonic() - start
        progress = max((index + 0.5) / batch_count, elapsed / max(deadline - start, 1e-9))
        if progress >= 1:
            break
        warmup = min(progress / WARMUP_FRACTION, (index + 1) / min(100, batch_count / 10))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(warmup, 1, 1.4 * (1 - progress))
        history.append(generator.generate_scenes())
        replay.replay_into(history[-1])
        reused = [history[len(history) // 2].mirror(), history[0].rotate(1 + index % 3)]
        scenes = concatenate_scenes([history[-1], *reused])
        proposals, refinements, crop_indices = networks(scenes)
        loss = compute_loss(proposals, refinements)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(networks.parameters(), 5)
        optimizer.step()
        crop_losses = compute_negative_losses(refinements).detach().flatten()
        replay.store_hardest(scenes.select(crop_indices), crop_losses)
        if index % LOG_INTERVAL_BATCHES == 0:
            logger.info("detector: batch %d, %.0f s, loss %.3f", index, elapsed, loss.item())
            if checkpoint_path:
                save_detector_weights(checkpoint_path, networks.export_weights())


@torch.no_grad()
def _log_validation(networks: DetectorNetworks, generator: SceneGenerator) -> None:
    batches = [networks(generator.generate_scenes())[:2] for _ in range(VALIDATION_BATCH_COUNT)]
    for name, parts in zip(("proposal", "refinement"), zip(*batches, strict=True), strict=True):
        merged = Predictions(*(torch.cat(field, dim=-3) for field in zip(*parts, strict=True)))
        logger.info("detector: %s validation: %s", name, summarize_predictions(merged))


def train_detector(
    samples: Sequence[Sample],
    negative_images: Sequence[np.ndarray],
    batch_count: int,
    *,
    worker_count: int,
    device: str,
    deadline_seconds: float | None = None,
    checkpoint_path: Path | None = None,
    initial_weights: DetectorWeights | None = None,
) -> DetectorWeights:
    """Train on gray 68-point `samples`, and on gray `negative_images` that contain no face.

    Training ends after `batch_count` batches or `deadline_seconds` from the call, whichever is
    first. `worker_count` threads crop the samples; all augmentation runs on `device`. The interim
    weights are written to `checkpoint_path` whenever progress is logged, and training can
    continue from them as `initial_weights`, with a new schedule.
    """
    start, duration = time.monotonic(), deadline_seconds or math.inf
    torch.manual_seed(0 if initial_weights is None else 1)
    target = torch.device(device)
    scene_count = CPU_SCENE_COUNT if target.type == "cpu" else GPU_SCENE_COUNT
    training, validation = _split_banks(
        build_image_banks(samples, negative_images, worker_count, MAX_LOADING_FRACTION * duration)
    )
    logger.info("detector: %d faces in %.0f s", len(training.faces), time.monotonic() - start)
    networks = DetectorNetworks().to(target, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if initial_weights:
        networks.proposal.load_layers(initial_weights.proposal)
        networks.refinement.load_layers(initial_weights.refinement)
    generator = SceneGenerator(training, scene_count, target)
    replay = HardNegativeReplay(scene_count, target)
    _optimize_networks(
        networks,
        generator,
        replay,
        batch_count,
        start + TRAINING_FRACTION * duration,
        checkpoint_path,
    )
    networks.eval()
    _log_validation(networks, SceneGenerator(validation, scene_count, target))
    return networks.export_weights()

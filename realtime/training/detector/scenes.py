"""Training scenes, composed on the training device without synchronizing with the host.

Coordinates are those of `grid_sample`: -1 to 1 across a scene. Tensors are indexed
(scene, row, column), and a value for each scene has the shape (scene_count, 1, 1).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from realtime.detection.weights import MAX_FACE_PIXELS, MIN_FACE_PIXELS
from realtime.training.detector.image_banks import BACKGROUND_PIXELS, PATCH_SCALE, ImageBanks
from realtime.training.detector.networks import create_blur_matrix

TILE_PIXELS = 56
"""The side of a scene as the proposal network receives it."""
SCENE_PIXELS = 2 * TILE_PIXELS
"""The rendered side: the refinement network samples a finer pyramid level."""
TILE_PIXEL_SIZE = 2 / TILE_PIXELS
FACE_FRACTION = 0.72
PACKED_FRACTION = 0.1
OCCLUDED_FRACTION = 0.15
NO_REPEAT_PERIOD = 100.0
"""A period, in box sizes, that puts every repetition outside the scene."""


class Boxes(NamedTuple):
    x: Tensor
    y: Tensor
    size: Tensor
    angle: Tensor
    """Radians, clockwise in the image."""

    def to_local(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Convert scene coordinates to box sizes along the axes of the box."""
        return rotate_vectors((x - self.x) / self.size, (y - self.y) / self.size, -self.angle)

    def to_scene(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        x, y = rotate_vectors(u * self.size, v * self.size, self.angle)
        return x + self.x, y + self.y


class Scenes(NamedTuple):
    images: Tensor
    """(scene_count, SCENE_PIXELS, SCENE_PIXELS) gray levels from 0 to 255."""
    has_face: Tensor
    boxes: Boxes
    period: Tensor
    """The face repeats on a square grid of this many box sizes."""

    def compute_face_offsets(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Return the vectors from the points (`x`, `y`) to the nearest face center."""
        u, v = (_wrap(value, self.period) for value in self.boxes.to_local(x, y))
        return rotate_vectors(-u * self.boxes.size, -v * self.boxes.size, self.boxes.angle)

    def select(self, indices: Tensor) -> "Scenes":
        boxes = Boxes(*(value[indices] for value in self.boxes))
        return Scenes(self.images[indices], self.has_face[indices], boxes, self.period[indices])

    def mirror(self) -> "Scenes":
        boxes = self.boxes._replace(x=-self.boxes.x, angle=-self.boxes.angle)
        return self._replace(images=self.images.flip(2), boxes=boxes)

    def rotate(self, quarter_turns: int) -> "Scenes":
        """Rotate clockwise."""
        angle = torch.full_like(self.period, quarter_turns * math.pi / 2)
        x, y = rotate_vectors(self.boxes.x, self.boxes.y, angle)
        boxes = Boxes(x, y, self.boxes.size, self.boxes.angle + angle)
        return self._replace(images=self.images.rot90(-quarter_turns, (1, 2)), boxes=boxes)


def concatenate_boxes(parts: Sequence[Boxes]) -> Boxes:
    return Boxes(*map(torch.cat, zip(*parts, strict=True)))


def concatenate_scenes(parts: Sequence[Scenes]) -> Scenes:
    images, has_face, boxes, period = zip(*parts, strict=True)
    return Scenes(
        torch.cat(images), torch.cat(has_face), concatenate_boxes(boxes), torch.cat(period)
    )


def rotate_vectors(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    cosine, sine = angle.cos(), angle.sin()
    return cosine * x - sine * y, sine * x + cosine * y


def _wrap(value: Tensor, period: Tensor) -> Tensor:
    return value - period * (value / period).round()


def create_grid(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the x and y of a square's pixel centers, to be broadcast against each other."""
    ticks = (torch.arange(side, device=device) + 0.5) * (2 / side) - 1
    return ticks[None, None, :], ticks[None, :, None]


def sample_images(images: Tensor, x: Tensor, y: Tensor, padding: str = "border") -> Tensor:
    grid = torch.stack([x, y], dim=-1)
    return functional.grid_sample(images[:, None].float(), grid, "bilinear", padding, False)[:, 0]


class SceneGenerator:
    """Layers a background, a face or a distractor, an occluder, and the effects of a camera."""

    def __init__(self, banks: ImageBanks, scene_count: int, device: torch.device) -> None:
        self._faces, self._distractors, self._backgrounds = (
            torch.from_numpy(bank).to(device) for bank in banks
        )
        self._count, self._device = scene_count, device
        self._x, self._y = create_grid(SCENE_PIXELS, device)
        self._noise = torch.randn(512, SCENE_PIXELS, SCENE_PIXELS, device=device)
        self._motion_blur = create_blur_matrix(SCENE_PIXELS, 5, device).T
        self._defocus_blur = create_blur_matrix(SCENE_PIXELS, 3, device)
        identity = torch.eye(6, device=device)[None]
        self._light_interpolation = functional.interpolate(identity, SCENE_PIXELS, mode="linear")[0]

    def generate_scenes(self) -> Scenes:
        has_face, is_packed = self._draw_flags(FACE_FRACTION), self._draw_flags(PACKED_FRACTION)
        size = self._draw_log_uniform(MIN_FACE_PIXELS * 0.92, MAX_FACE_PIXELS) * TILE_PIXEL_SIZE
        x, y = (self._draw_uniform(-1, 1) * (1 - 0.33 * size) - 0.05 for _ in range(2))
        boxes = Boxes(x, y, size, self._draw_angles())
        period = torch.where(is_packed, self._draw_uniform(1.05, PATCH_SCALE), NO_REPEAT_PERIOD)
        u, v = (_wrap(value, period) for value in boxes.to_local(self._x, self._y))
        patches = torch.where(
            has_face, self._draw_images(self._faces), self._draw_images(self._distractors)
        )
        stretch = self._draw_log_uniform(0.9, 1.1) * torch.where(self._draw_flags(0.5), -1, 1)
        patch = sample_images(patches, u * (stretch * 2 / PATCH_SCALE), v * (2 / PATCH_SCALE))
        background = self._render_background()
        # Real faces have no seam: half of the backgrounds take the patch's level, and some patches
        # continue across the whole scene.
        level_offset = (patch - background).mean(dim=(1, 2), keepdim=True)
        background = (background + level_offset * self._draw_flags(0.5)).clamp(0, 255)
        fills_scene = is_packed | self._draw_flags(0.12)
        alpha = torch.maximum(self._compute_patch_alpha(u, v), fills_scene.float())
        images = torch.lerp(background, patch * self._draw_log_uniform(0.6, 1.3), alpha)
        self._add_occluders(images, background, u, v)
        return Scenes(self._apply_camera_effects(images), has_face, boxes, period)

    def _draw_uniform(self, low: float, high: float) -> Tensor:
        return torch.empty(self._count, 1, 1, device=self._device).uniform_(low, high)

    def _draw_log_uniform(self, low: float, high: float) -> Tensor:
        return self._draw_uniform(math.log(low), math.log(high)).exp()

    def _draw_flags(self, probability: float) -> Tensor:
        return self._draw_uniform(0, 1) < probability

    def _draw_angles(self) -> Tensor:
        """Most are near upright, and the rest are uniform."""
        angles = self._draw_uniform(-math.pi, math.pi)
        return torch.where(self._draw_flags(0.4), angles, torch.randn_like(angles) * 0.25)

    def _draw_images(self, bank: Tensor) -> Tensor:
        return bank[torch.randint(len(bank), (self._count,), device=self._device)]

    def _render_background(self) -> Tensor:
        scale = self._draw_log_uniform(0.4, 2) * (SCENE_PIXELS / BACKGROUND_PIXELS)
        x, y = (self._draw_uniform(-1, 1) * (1 - scale) for _ in range(2))
        mirrored_x = self._x * torch.where(self._draw_flags(0.5), -1, 1)
        grid = Boxes(x, y, scale, self._draw_angles()).to_scene(mirrored_x, self._y)
        images = sample_images(self._draw_images(self._backgrounds), *grid, "reflection")
        flatness = torch.where(self._draw_flags(0.12), self._draw_uniform(0.8, 1), 0)
        return torch.lerp(images, self._draw_uniform(0, 255), flatness)

    def _compute_patch_alpha(self, u: Tensor, v: Tensor) -> Tensor:
        """A soft superellipse that is off-center, so that its outline does not reveal the box."""
        squares = []
        for value in (u, v):
            low, high = self._draw_uniform(0.6, 1.1), self._draw_uniform(0.6, 1.1)
            squares.append((value - (high - low) / 2).mul_(2 / (high + low)).square_())
        distance = torch.lerp(
            squares[0] + squares[1], torch.maximum(*squares), self._draw_uniform(0.1, 0.9)
        )
        return (1 - distance).mul_(self._draw_log_uniform(1.5, 10)).add_(0.5).clamp_(0, 1)

    def _add_occluders(self, images: Tensor, background: Tensor, u: Tensor, v: Tensor) -> None:
        """In the first scenes, cover the lower face or a random part of the box with an ellipse."""
        count = round(OCCLUDED_FRACTION * self._count)

        def draw(low: float, high: float) -> Tensor:
            return self._draw_uniform(low, high)[:count]

        is_mask = draw(0, 1) < 0.45
        center_u = draw(-0.6, 0.6) * torch.where(is_mask, 0.15, 1)
        center_v = torch.where(is_mask, draw(0.2, 0.35), draw(-0.6, 0.6))
        radius_u, radius_v = torch.where(is_mask, draw(0.4, 0.55), draw(0.1, 0.3)), draw(0.25, 0.42)
        distance = ((u[:count] - center_u) / radius_u).square()
        distance += ((v[:count] - center_v) / radius_v).square()
        texture = torch.lerp(background[:count].flip(1), draw(0, 255), draw(0.3, 1))
        images[:count].lerp_(texture, ((1 - distance) * 6).clamp(0, 1))

    def _apply_camera_effects(self, images: Tensor) -> Tensor:
        light = torch.randn(self._count, 6, 6, device=self._device)
        light = self._light_interpolation.T @ light @ self._light_interpolation
        has_shadow = self._draw_flags(0.2)
        light = (light * torch.where(has_shadow, 8, 1)).clamp_(-1.5, 0.8)
        light *= self._draw_uniform(-0.3, 0.5).clamp(min=0)
        images = (images / 255).clamp_(min=1e-4).log_()
        images = light.addcmul_(images, self._draw_log_uniform(0.6, 1.6)).exp_()
        images[1::8] = images[1::8] @ self._motion_blur
        images[3::8] = self._defocus_blur @ images[3::8] @ self._defocus_blur.T
        haze = self._draw_uniform(-2, 0.6).clamp(min=0)
        is_dim = self._draw_flags(0.2)
        gain = torch.where(is_dim, self._draw_log_uniform(8, 70), self._draw_uniform(130, 320))
        max_noise = torch.where(is_dim, (0.08 * gain).clamp(max=3.5), 6 * self._draw_flags(0.5))
        images.mul_(gain * (1 - haze)).add_(gain * haze * self._draw_uniform(0, 1))
        noise_levels = self._draw_uniform(0, 1) * max_noise * (1 - haze)
        images.addcmul_(self._draw_images(self._noise), noise_levels).clamp_(0, 255)
        images[::3].round_()
        return images

"""Approximations of FACS action units, from blendshapes."""

from collections.abc import Mapping
from typing import NamedTuple

MAX_INTENSITY = 5.0
"""The upper end of OpenFace's scale."""


class ActionUnit(NamedTuple):
    number: int
    blendshapes: tuple[str, ...]
    """The activation is the mean of these."""
    presence_threshold: float
    """Midway between the median and the 99th percentile of the activation on FairFace."""
    full_scale: float
    """The activation that gives MAX_INTENSITY: its 99.9th percentile on FairFace."""

    def compute_activation(self, values: Mapping[str, float]) -> float:
        return sum([values[name] for name in self.blendshapes]) / len(self.blendshapes)


def _name_sides(stem: str) -> tuple[str, str]:
    return f"{stem}Left", f"{stem}Right"


ACTION_UNITS = (
    ActionUnit(1, ("browInnerUp",), 0.45, 0.96),
    ActionUnit(2, _name_sides("browOuterUp"), 0.48, 0.95),
    ActionUnit(5, _name_sides("eyeWide"), 0.11, 0.42),
    ActionUnit(6, _name_sides("eyeSquint"), 0.57, 0.86),
    ActionUnit(7, _name_sides("eyeSquint"), 0.57, 0.86),
    ActionUnit(12, _name_sides("mouthSmile"), 0.52, 0.98),
    ActionUnit(15, _name_sides("mouthFrown"), 0.09, 0.40),
    ActionUnit(16, _name_sides("mouthLowerDown"), 0.38, 0.91),
    ActionUnit(17, ("mouthShrugLower",), 0.35, 0.93),
    ActionUnit(20, _name_sides("mouthStretch"), 0.25, 0.76),
    ActionUnit(25, _name_sides("mouthLowerDown"), 0.38, 0.91),
    ActionUnit(26, ("jawOpen",), 0.21, 0.67),
    ActionUnit(27, ("jawOpen",), 0.42, 0.67),  # Wider than AU26: from the 99th percentile.
    ActionUnit(45, _name_sides("eyeBlink"), 0.40, 0.80),
)
"""A unit belongs here only if its AUC in the benchmark is at least 0.8."""
ACTION_UNIT_COLUMNS = tuple(
    f"AU{unit.number:02}_{suffix}" for suffix in "rc" for unit in ACTION_UNITS
)


def compute_action_units(blendshapes: Mapping[str, float] | None) -> tuple[float, ...] | None:
    """Return the values of ACTION_UNIT_COLUMNS, or None if a blendshape is missing."""
    intensities, presences = [], []
    try:
        for unit in ACTION_UNITS:
            activation = unit.compute_activation(blendshapes or {})
            intensities.append(MAX_INTENSITY * min(1.0, activation / unit.full_scale))
            presences.append(activation >= unit.presence_threshold)
    except KeyError:
        return None
    return (*intensities, *presences)

"""Jitter, lag and drift: one real frame, translated by known amounts under sensor noise."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import frames
from benchmarks.context import BenchmarkContext
from benchmarks.frames import FRAME_RATE
from benchmarks.ground_truth import Detections
from benchmarks.tables import Table, format_mean
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.training.evaluation.metrics import compute_percent_error

EYE_SPANS_PIXELS = {"webcam_talk.mp4": 66.5, "long_talk.mp4": 80, "head_turns.avi": 108}
"""As measured by Face Mesh. They scale the motion, which must be equal for every library."""
FRAME_NUMBER = 10
NOISE_LEVELS = 4.0
AMPLITUDE_EYE_SPANS = 0.4
DRIFT_EYE_SPANS_PER_FRAME = 0.001
SETTLING_FRAME_COUNT = FRAME_RATE // 2
STATIC_FRAME_COUNT = 2 * FRAME_RATE
_STEPS = np.arange(1, 4 * FRAME_RATE + 1)
MOTIONS_EYE_SPANS = {
    "lag": AMPLITUDE_EYE_SPANS * np.sin(2 * np.pi * _STEPS[: 2 * FRAME_RATE] / FRAME_RATE),
    "drift": DRIFT_EYE_SPANS_PER_FRAME * _STEPS,
}


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    errors = compute_errors(context)
    yield Table(
        "Stability",
        f"One frame is repeated {FRAME_RATE} times a second with new noise of {NOISE_LEVELS:g} "
        "levels. Each figure is the mean distance of the points from their expected position "
        "(their static mean plus the motion), in percent of the eye span. Jitter: no motion. "
        f"Lag: a 1 Hz oscillation of ±{AMPLITUDE_EYE_SPANS} eye spans. Drift: "
        f"{DRIFT_EYE_SPANS_PER_FRAME} eye spans per frame. In parentheses: one frame each of "
        f"{', '.join(EYE_SPANS_PIXELS)}.",
        ["measure", "ours", "Face Mesh"],
        [
            [measure, *(_format_errors(errors[measure, column]) for column in (0, 1))]
            for measure in ("jitter", *MOTIONS_EYE_SPANS)
        ],
    )


def compute_errors(context: BenchmarkContext) -> dict[tuple[str, int], list[float]]:
    """Map each measure and column (0 for ours, 1 for Face Mesh) to its error on each clip."""
    errors: dict[tuple[str, int], list[float]] = defaultdict(list)
    for name, eye_span in context.sample_evenly(list(EYE_SPANS_PIXELS.items())):
        clip = partial(frames.read_clip, context.data_directory / "videos" / name, FRAME_NUMBER)
        for measure, motion in MOTIONS_EYE_SPANS.items():
            shifts = np.pad(eye_span * motion[: context.limit], (STATIC_FRAME_COUNT, 0))
            held = partial(frames.hold_last_frame, clip, len(shifts))
            shifted = partial(frames.shift_frames, held, shifts.tolist())
            comparison = context.track_frames(partial(frames.add_noise, shifted, NOISE_LEVELS))
            for column, detections in enumerate(comparison):
                if detections is not None:
                    static_error, moving_error = compute_deviations(detections, shifts)
                    errors[measure, column].append(moving_error)
                    if measure == "lag":  # both motions start with the same static frames
                        errors["jitter", column].append(static_error)
    return errors


def compute_deviations(detections: Detections, shifts: np.ndarray) -> tuple[float, float]:
    """Return the errors of the static and of the moving frames; infinite if the face was lost."""
    settled = detections[SETTLING_FRAME_COUNT:]
    if not all(settled):
        return np.inf, np.inf
    shapes = np.array([faces[0].landmarks for faces in settled], float)
    shapes[:, :, 0] -= shifts[SETTLING_FRAME_COUNT:, None]
    static, moving = np.split(shapes, [STATIC_FRAME_COUNT - SETTLING_FRAME_COUNT])
    reference = static.mean(axis=0)
    return (
        compute_percent_error(static, reference, IBUG_68),
        compute_percent_error(moving, reference, IBUG_68),
    )


def _format_errors(errors: list[float]) -> str:
    if np.isinf(errors).any():
        return "lost the face"
    return f"{format_mean(errors, 3)} ({', '.join(f'{e:.2f}' for e in errors)})" if errors else ""

"""Frames tracked in very low light with sensor noise, by skin tone."""

from collections.abc import Iterator
from functools import partial

from benchmarks import frames, ground_truth
from benchmarks.context import BenchmarkContext, Comparison
from benchmarks.tables import Table, format_percentage
from realtime.training.datasets import splits

GAIN = 0.06
NOISE_LEVELS = 3
FRAME_COUNT = 15
GROUPS = ("black", "white")
CASE_NAMES = ("low_light_dark_skin.mp4", "low_light_light_skin.mp4")


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    comparisons = {f"london, {group}": track_portraits(context, group) for group in GROUPS}
    for name in CASE_NAMES:
        comparisons[name] = context.track_frames(context.get_clip(context.cases_directory / name))
    yield Table(
        "Very low light",
        f"Frames with a face. Each front view of london's test people is held for {FRAME_COUNT} "
        f"frames at {GAIN:.0%} of its brightness, with new noise of {NOISE_LEVELS} levels in each "
        "channel of each frame. Tracking starts in the dark.",
        ["input", "frames", "ours", "Face Mesh"],
        [
            [name, str(len(comparison.ours)), *comparison.format_cells(format_percentage)]
            for name, comparison in comparisons.items()
        ],
    )


def track_portraits(context: BenchmarkContext, group: str) -> Comparison:
    directory = context.data_directory / "london"
    rows = splits.split_london(directory, test=True)
    rows = [row for row in rows if row["group"] == group and row["view"] == "front"]
    ours, face_mesh = [], []
    for row in context.sample_evenly(rows):
        portrait = ground_truth.create_row_source(directory, [row])
        clip = partial(frames.hold_last_frame, portrait, FRAME_COUNT)
        comparison = context.track_frames(partial(frames.add_noise, clip, NOISE_LEVELS, GAIN))
        ours += comparison.ours
        face_mesh += comparison.mediapipe or []
    return Comparison(ours, face_mesh if len(face_mesh) == len(ours) else None)

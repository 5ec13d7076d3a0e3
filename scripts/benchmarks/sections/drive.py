"""The driver monitor on clips, on dimmed clips and on held images, as `aam drive` runs it."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2

import realtime
from benchmarks import frames, ground_truth
from benchmarks.context import MAX_CLIP_FRAMES, BenchmarkContext
from benchmarks.mesh_converter import THRESHOLD_FIT_IMAGE_COUNT
from benchmarks.tables import Table, format_percentage
from realtime.attention.states import State
from realtime.attention.timeline import StateInterval, Timeline
from realtime.cli.drive import DEFAULT_MAX_FACES
from realtime.sources.freeze_detector import FreezeDetector
from realtime.training.datasets.eye_labels import EyeClass, is_test_image, read_eye_labels

CLIP_CONTENTS = {
    "eyes_closing.mp4": "acted sleep",
    "profiles.mp4": "acted distraction",
    "face_then_none.mov": "the face leaves",
    "webcam_talk.mp4": "talking",
    "glasses_expressions.mp4": "strong expressions",
    "light_switch.wmv": "a change of light",
    "long_talk.mp4": "talking, with glances down",
}
DIM_GAIN = 0.12
NOISE_LEVELS = 3
HELD_FPS = 10
CLOSED_SECONDS, SUNGLASSES_SECONDS = 1.4, 8
MAX_HELD_IMAGE_COUNT = 200
FAIRFACE_PADDING_PIXELS = 56
SLEEP_STATES = {State.MICROSLEEP, State.ASLEEP}


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield _measure_clips(context)
    yield _measure_held_images(context)


def _measure_clips(context: BenchmarkContext) -> Table:
    rows = []
    for name, content in CLIP_CONTENTS.items():
        clip = partial(_convert_to_gray, context.get_clip(name))
        cells = (
            ", ".join(f"{item.state} {item.start:.1f}" for item in _run_monitor(context, source))
            for source in (clip, partial(frames.add_noise, clip, NOISE_LEVELS, DIM_GAIN))
        )
        rows.append([name, content, *cells])
    return Table(
        "Driver states",
        f"Each change of state and its time in seconds, over up to {MAX_CLIP_FRAMES} frames. "
        f"Dimmed is {DIM_GAIN:.0%} of the brightness, with noise of {NOISE_LEVELS} gray levels.",
        ["clip", "content", "states", "dimmed"],
        rows,
    )


def _measure_held_images(context: BenchmarkContext) -> Table:
    closed_paths = ground_truth.list_images(context.data_directory / "closed_eyes")
    sunglasses_paths = [
        context.fairface_directory / name
        for name, eye_class in read_eye_labels("val").items()
        if eye_class == EyeClass.SUNGLASSES and is_test_image(name)
    ]
    image_sets = [
        (
            "closed_eyes",
            closed_paths[THRESHOLD_FIT_IMAGE_COUNT:],
            ground_truth.CLOSED_EYES_PADDING_PIXELS,
            CLOSED_SECONDS,
        ),
        ("FairFace, sunglasses", sunglasses_paths, FAIRFACE_PADDING_PIXELS, SUNGLASSES_SECONDS),
    ]
    rows = []
    for name, paths, padding, seconds in image_sets:
        paths = context.sample_evenly(paths, MAX_HELD_IMAGE_COUNT)
        runs = [_collect_held_states(context, path, padding, seconds) for path in paths]
        found = [states for states in runs if states - {State.STARTING, State.NO_FACE}]
        alarm_cell = format_percentage(states & SLEEP_STATES for states in found)
        rows.append([name, f"{seconds:g}", f"{len(found)} of {len(runs)}", alarm_cell])
    return Table(
        "Sleep alarms on held images",
        f"Each test image is held at {HELD_FPS} frames a second, with new noise of {NOISE_LEVELS} "
        "gray levels in each frame. The percentage is of the faces found. FairFace's sunglasses "
        "are model-labelled.",
        ["images", "seconds", "faces found", "`microsleep` or `asleep`"],
        rows,
    )


def _collect_held_states(
    context: BenchmarkContext, path: Path, padding: int, seconds: float
) -> set[State]:
    image = partial(frames.pad_frames, ground_truth.create_image_source([path]), padding)
    frame_count = round(seconds * HELD_FPS) + 1
    clip = partial(frames.hold_last_frame, partial(_convert_to_gray, image), frame_count, HELD_FPS)
    intervals = _run_monitor(context, partial(frames.add_noise, clip, NOISE_LEVELS))
    return {interval.state for interval in intervals}


def _convert_to_gray(source: frames.Source) -> frames.Frames:
    return ((cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), timestamp) for image, timestamp in source())


def _run_monitor(context: BenchmarkContext, source: frames.Source) -> Iterable[StateInterval]:
    monitor, freeze_detector, timeline = realtime.AttentionMonitor(), FreezeDetector(), Timeline()
    with closing(realtime.Tracker(context.model, max_faces=DEFAULT_MAX_FACES)) as tracker:
        for image, timestamp in source():
            faces = tracker.update(image, timestamp)
            is_frozen = bool(faces) and freeze_detector.update(image)
            timeline.add(monitor.update(faces, timestamp, frozen=is_frozen), timestamp)
    return timeline.get_intervals()

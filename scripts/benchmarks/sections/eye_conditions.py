"""Eye state with sunglasses, in infrared, in a wink, in the dark and by FairFace group."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks import frames, ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.ground_truth import Detections, get_first_faces
from benchmarks.tables import Table, format_percentage
from realtime.training.datasets import splits
from realtime.training.datasets.eye_labels import EyeClass, is_test_image, read_eye_labels

FAIRFACE_PADDING_PIXELS = 56
GROUP_IMAGE_COUNT = 150
HELD_IMAGE_COUNT, HELD_FRAME_COUNT, HELD_FPS = 60, 14, 10
HELD_GAINS = (1.0, 0.12, 0.06)
NOISE_LEVELS = 3
STATES = {"open": False, "closed": True, "unknown": None}


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    classes = read_eye_labels("val")
    yield _measure_conditions(context, classes)
    yield _measure_held_images(context)
    yield _measure_groups(context, classes)


def _format_states(detections: Detections) -> list[str]:
    """The number of faces found, and the percentage of them in each of STATES."""
    faces = list(filter(None, get_first_faces(detections)))
    cells = (format_percentage(f.eyes_closed is state for f in faces) for state in STATES.values())
    return [f"{len(faces)} of {len(detections)}", *cells]


def _create_fairface_source(context: BenchmarkContext, names: Iterable[str]) -> frames.Source:
    source = ground_truth.create_image_source(context.fairface_directory / name for name in names)
    return partial(frames.pad_frames, source, FAIRFACE_PADDING_PIXELS)


def _measure_conditions(context: BenchmarkContext, classes: dict[str, EyeClass]) -> Table:
    def select_images(eye_class: EyeClass, is_test: bool) -> frames.Source:
        names = [n for n in classes if classes[n] == eye_class and is_test_image(n) == is_test]
        return _create_fairface_source(context, context.sample_evenly(names))

    sources = {
        "FairFace, sunglasses (test)": select_images(EyeClass.SUNGLASSES, True),
        **{
            f"FairFace, {each}": select_images(each, False)
            for each in (EyeClass.SUNGLASSES, EyeClass.CLOSED, EyeClass.DOWNCAST, EyeClass.NARROW)
        },
    }
    for name in ("sleepy", "alert"):
        paths = sorted((context.data_directory / "infrared").glob(f"{name}_*.jpg"))
        sources[f"infrared, {name}"] = ground_truth.create_image_source(
            context.sample_evenly(paths)
        )
    rows = [[name, *_format_states(context.run_ours(sources[name], True))] for name in sources]
    for name in ("sunglasses.mp4", "distracted_at_night.mp4"):
        clip = context.get_clip(context.cases_directory / name)
        rows.append([name, *_format_states(context.run_ours(clip, False))])
    wink_source = ground_truth.create_image_source([context.cases_directory / "wink.jpg"])
    (wink,) = get_first_faces(context.run_ours(wink_source, True))
    openness = wink and wink.eye_openness and "({:.2f}, {:.2f})".format(*wink.eye_openness)
    return Table(
        "Eye state by condition",
        "`eyes_closed` for the faces found. FairFace's rows are validation images, padded with "
        f"{FAIRFACE_PADDING_PIXELS} replicated pixels. Their classes are model-labelled, and only "
        "the test row was kept out of the choice of thresholds. `downcast` and `narrow` are open "
        f"eyes, selected for resembling closed ones. In wink.jpg, `eye_openness` is {openness}.",
        ["input", "faces", *STATES],
        rows,
    )


def _build_held_row(
    context: BenchmarkContext, name: str, paths: Sequence[Path], padding: int, gain: float
) -> list[str]:
    last_frames, is_steady = [], []
    for path in context.sample_evenly(paths, HELD_IMAGE_COUNT):
        image = partial(frames.pad_frames, ground_truth.create_image_source([path]), padding)
        clip = partial(frames.hold_last_frame, image, HELD_FRAME_COUNT, HELD_FPS)
        detections = context.run_ours(partial(frames.add_noise, clip, NOISE_LEVELS, gain), False)
        last_frames.append(detections[-1])
        if states := [faces[0].eyes_closed for faces in detections if faces]:
            is_steady.append(sum(before != after for before, after in pairwise(states)) <= 1)
    return [f"{name}, {gain:.0%} light", *_format_states(last_frames), format_percentage(is_steady)]


def _measure_held_images(context: BenchmarkContext) -> Table:
    london = context.data_directory / "london"
    portraits = [row for row in splits.split_london(london, test=True) if row["view"] == "front"]
    closed_paths = ground_truth.list_images(context.data_directory / "closed_eyes")
    image_sets = [
        ("closed_eyes", closed_paths, ground_truth.CLOSED_EYES_PADDING_PIXELS),
        ("london, open", [london / row["file"] for row in portraits], 0),
    ]
    return Table(
        "Eye state on held images",
        f"Each image is tracked for {HELD_FRAME_COUNT} frames at {HELD_FPS} frames a second, with "
        f"new noise of {NOISE_LEVELS} levels in each frame. The state is that of the last frame. A "
        "clip is steady if its state changes at most once.",
        ["input", "faces", *STATES, "steady"],
        [_build_held_row(context, *each, gain) for each in image_sets for gain in HELD_GAINS],
    )


def _measure_groups(context: BenchmarkContext, classes: dict[str, EyeClass]) -> Table:
    with (context.fairface_directory / "val_labels.csv").open(newline="", encoding="utf-8") as file:
        labels = [row for row in csv.DictReader(file) if is_test_image(row["file"])]
    labels = [row for row in labels if classes.get(row["file"]) != EyeClass.SUNGLASSES]
    rows = []
    for race in sorted({row["race"] for row in labels}):
        names = [row["file"] for row in labels if row["race"] == race]
        source = _create_fairface_source(context, context.sample_evenly(names, GROUP_IMAGE_COUNT))
        rows.append([race, *_format_states(context.run_ours(source, True))])
    return Table(
        "Eye state by group",
        "`eyes_closed` in FairFace's validation images after the first 5,000, without sunglasses. "
        "They have no ground truth: a few percent have closed or downcast eyes, and many are "
        "profiles or blurred, where the state is unknown.",
        ["group", "faces", *STATES],
        rows,
        is_in_model_card=True,
    )

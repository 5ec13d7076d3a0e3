"""Ids: crossings, replacements and returns of london's test people, and the ids on real clips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

import realtime
from benchmarks import frames
from benchmarks.context import BenchmarkContext
from benchmarks.frames import FRAME_RATE
from benchmarks.tables import Table
from realtime.training.datasets.splits import split_london

FRAME_WIDTH, FRAME_HEIGHT, PORTRAIT_PIXELS = 640, 240, 240
HEAD_AXES_PIXELS = (58, 84)
NOISE_RANGE_LEVELS = 8
CROSSING_FRAME_COUNTS = (20, 45, 70)
SEATED_FRAME_COUNT = 20
GAPS_SECONDS = (0, 1, 5)

Portraits = tuple[np.ndarray, np.ndarray]
"""One person's frontal portraits: neutral, then smiling."""
Placement = tuple[np.ndarray, float]
"""A portrait, and the x of its center."""


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    people = load_people(context, is_test=True)
    yield Table(
        "Ids in generated scenes",
        "Heads cut from london's test portraits, on one background with noise. In a crossing one "
        f"head passes behind another within {CROSSING_FRAME_COUNTS} frames. A person who returns "
        "is shown smiling, and at the same position. All portraits share one studio and pose.",
        ["scene", "correct", "new id", "another person's id", "not tracked"],
        list(generate_scene_rows(context, people)),
    )
    paths = [context.cases_directory / "replaced_person.mp4"]
    paths += [context.data_directory / "videos" / name for name in context.list_clip_names()]
    rows = []
    for path in paths:
        with realtime.Tracker(context.model, max_faces=4) as tracker:
            clip = partial(frames.read_clip, path, context.limit or 600)
            ids = Counter(face.id for frame in clip() for face in tracker.update(*frame))
        rows.append([path.name, ", ".join(map(str, ids.values()))])
    yield Table(
        "Ids on real clips",
        "The number of frames that each id has, in the first 600 frames.",
        ["clip", "frames for each id"],
        rows,
    )


def load_people(context: BenchmarkContext, is_test: bool) -> list[Portraits]:
    directory = context.data_directory / "london"
    portraits: dict[str, list[np.ndarray]] = {}
    for row in split_london(directory, is_test):
        if row["view"] == "front":
            image = cv2.cvtColor(frames.read_image(directory / row["file"]), cv2.COLOR_BGR2GRAY)
            size = PORTRAIT_PIXELS, PORTRAIT_PIXELS
            resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            portraits.setdefault(row["person"], []).append(resized)
    return [(images[0], images[-1]) for images in portraits.values()][: context.limit]


def generate_scene_rows(
    context: BenchmarkContext, people: Sequence[Portraits]
) -> Iterator[list[str]]:
    outcomes: dict[str, Counter[str]] = {}
    for index, (first, second) in enumerate(pairwise(people)):
        frame_count = CROSSING_FRAME_COUNTS[index % len(CROSSING_FRAME_COUNTS)]
        gap = GAPS_SECONDS[index % len(GAPS_SECONDS)]
        for name, results in (
            ("crossing, both heads", _run_crossing(context, first[0], second[0], frame_count)),
            (
                "crossing, one face requested",
                [_run_single_crossing(context, first[0], second[0], frame_count)],
            ),
            ("a stranger takes the seat", [_run_change(context, first[0], second[0], gap, False)]),
            ("the person returns", [_run_change(context, *first, max(gap, 1), True)]),
        ):
            outcomes.setdefault(name, Counter()).update(results)
    for name, counts in outcomes.items():
        yield [name, *(str(counts[key]) for key in ("correct", "new", "swapped", "lost"))]


def _render_frame(placements: Sequence[Placement], rng: np.random.Generator) -> np.ndarray:
    """Draw the heads from back to front."""
    frame = np.full((FRAME_HEIGHT, FRAME_WIDTH), 170, np.uint8)
    for portrait, x in placements:
        matrix = np.array([[1, 0, x - PORTRAIT_PIXELS / 2], [0, 1, 0]])
        mask = np.zeros_like(frame)
        cv2.ellipse(mask, (round(x), FRAME_HEIGHT // 2), HEAD_AXES_PIXELS, 0, 0, 360, 255, -1)
        cv2.copyTo(cv2.warpAffine(portrait, matrix, (FRAME_WIDTH, FRAME_HEIGHT)), mask, frame)
    return cv2.add(frame, rng.integers(NOISE_RANGE_LEVELS, size=frame.shape, dtype=np.uint8))


def _find_id(faces: Sequence[realtime.Face], x: float) -> int | None:
    is_near = (abs(face.landmarks[:, 0].mean() - x) < HEAD_AXES_PIXELS[0] / 2 for face in faces)
    return next((face.id for face, near in zip(faces, is_near, strict=True) if near), None)


def _compute_positions(frame_count: int) -> np.ndarray:
    """Return the back head's x in each frame. Both heads rest before and after crossing."""
    return np.pad(np.linspace(170, FRAME_WIDTH - 170, frame_count), (10, 15), "edge")


def _run_crossing(
    context: BenchmarkContext, back: np.ndarray, front: np.ndarray, frame_count: int
) -> list[str]:
    rng = np.random.default_rng(0)
    positions = _compute_positions(frame_count)
    ids = []
    with realtime.Tracker(context.model, max_faces=2) as tracker:
        for number, x in enumerate(positions):
            frame = _render_frame([(back, x), (front, FRAME_WIDTH - x)], rng)
            faces = tracker.update(frame, number / FRAME_RATE)
            ids.append((_find_id(faces, x), _find_id(faces, FRAME_WIDTH - x)))
    before, after = ids[9], ids[-1]
    return [
        "lost"
        if None in (old, new)
        else "correct"
        if new == old
        else "swapped"
        if new in before
        else "new"
        for old, new in zip(before, after, strict=True)
    ]


def _run_single_crossing(
    context: BenchmarkContext, back: np.ndarray, front: np.ndarray, frame_count: int
) -> str:
    """The tracker starts on the back head. It may end on the front one, with a new id."""
    rng, positions = np.random.default_rng(0), _compute_positions(frame_count)
    with realtime.Tracker(context.model) as tracker:
        for number, x in enumerate(positions):
            placements = [(back, x), (front, FRAME_WIDTH - x)][: 1 if number < 5 else 2]
            faces = tracker.update(_render_frame(placements, rng), number / FRAME_RATE)
    back_id, front_id = _find_id(faces, x), _find_id(faces, FRAME_WIDTH - x)
    if front_id is not None:
        return "swapped" if front_id == 0 else "correct"
    return "lost" if back_id is None else "correct" if back_id == 0 else "new"


def _run_change(
    context: BenchmarkContext, first: np.ndarray, second: np.ndarray, gap: float, is_same: bool
) -> str:
    rng, x, ids = np.random.default_rng(0), FRAME_WIDTH / 2, []
    with realtime.Tracker(context.model) as tracker:
        for start, portrait in ((0, first), (SEATED_FRAME_COUNT / FRAME_RATE + gap, second)):
            if start and gap:
                tracker.update(_render_frame([], rng), start - gap)
            for number in range(SEATED_FRAME_COUNT):
                frame = _render_frame([(portrait, x)], rng)
                faces = tracker.update(frame, start + number / FRAME_RATE)
            ids.append(_find_id(faces, x))
    if None in ids:
        return "lost"
    if (ids[0] == ids[1]) == is_same:
        return "correct"
    return "new" if is_same else "swapped"

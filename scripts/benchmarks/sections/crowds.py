"""Many faces at once: the frames needed to track all of them, and the faces found in an image."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import cycle, islice

import cv2
import numpy as np

import realtime
from benchmarks import frames, ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.frames import Source
from benchmarks.tables import Table
from realtime.geometry.box import compute_bounding_box

MAX_FRAME_COUNT = 90
GALLERY_FACE_COUNT = 9
FACE_PIXELS = 40
SPACED_CELL_PIXELS, PACKED_CELL_PIXELS = 80, 52
EMPTY_FRAME_COUNT = 10
"""Before the crowd appears: a tracker searches its first frame more thoroughly than later ones."""


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    gallery = context.get_clip(context.cases_directory / "gallery.mp4", MAX_FRAME_COUNT)
    crowd = _build_grid(context, 8, SPACED_CELL_PIXELS)
    rows = [_build_tracking_row(context, "gallery.mp4", gallery, GALLERY_FACE_COUNT)]
    for name, empty_count in (("", 0), (", after a cut", EMPTY_FRAME_COUNT)):
        source = partial(_generate_crowd_frames, crowd, empty_count)
        name = f"faces of {FACE_PIXELS} px in 1080p{name}"
        rows.append(_build_tracking_row(context, name, source, 64, empty_count))
    yield Table(
        "Crowds in video",
        "The first frame in which every face is tracked, counted from 1, with `max_faces` set to "
        "their number. The small faces are from 300w/common.",
        ["input", "faces", "frame"],
        rows,
    )
    column_count = min(context.limit or 32, 32)
    yield Table(
        "Crowds in an image",
        f"The faces that `fit` finds in a grid of {FACE_PIXELS} px faces from 300w/common. "
        "Some of the wider cells show a bystander too.",
        ["distance between faces", "faces", "found"],
        [
            [f"{cell} px", str(column_count**2), str(len(realtime.fit(grid, context.model)))]
            for cell in (SPACED_CELL_PIXELS, PACKED_CELL_PIXELS)
            for grid in [_build_grid(context, column_count, cell)]
        ],
    )


def _build_grid(context: BenchmarkContext, column_count: int, cell_pixels: int) -> np.ndarray:
    paths = ground_truth.list_images(context.data_directory / "300w/common")
    paths = context.sample_evenly(paths, 64)
    cells = []
    for path, shape in zip(paths, ground_truth.read_300w_shapes(paths), strict=True):
        box = compute_bounding_box(shape)
        side = round(box.size * cell_pixels / FACE_PIXELS)
        crop = cv2.getRectSubPix(frames.read_image(path), (side, side), (box.x, box.y))
        cells.append(cv2.resize(crop, (cell_pixels, cell_pixels), interpolation=cv2.INTER_AREA))
    repeated = cycle(cells)
    return np.vstack([np.hstack(list(islice(repeated, column_count))) for _ in range(column_count)])


def _generate_crowd_frames(crowd: np.ndarray, empty_count: int) -> frames.Frames:
    frame = np.full((*frames.FULL_HD_SIZE[::-1], 3), 128, np.uint8)
    for index in range(empty_count + MAX_FRAME_COUNT):
        if index == empty_count:
            frame[200 : 200 + len(crowd), 600 : 600 + len(crowd)] = crowd
        yield frame, index / frames.FRAME_RATE


def _build_tracking_row(
    context: BenchmarkContext, name: str, source: Source, face_count: int, start_index: int = 0
) -> list[str]:
    max_count = 0
    with closing(realtime.Tracker(context.model, max_faces=face_count)) as tracker:
        for number, frame in enumerate(source(), start=1 - start_index):
            max_count = max(max_count, len(tracker.update(*frame)))
            if max_count == face_count:
                return [name, str(face_count), str(number)]
    return [name, str(face_count), f"never: at most {max_count} faces"]

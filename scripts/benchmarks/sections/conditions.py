"""Landmark error by face size and in dim light; small faces in 1080p."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import frames, ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.frames import Source
from benchmarks.sections.landmarks import load_300w
from benchmarks.tables import Table, format_mean_and_coverage

IMAGE_COUNT = 150
FULL_HD_IMAGE_COUNT = 25
FACE_SIZES_PIXELS = (30, 40, 60, 100)
FULL_HD_FACE_SIZES_PIXELS = (40, 60, 100, 200)
DIM_GAIN = 0.2
DIM_NOISE_LEVELS = 2.0


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    yield Table(
        "Face size and light",
        "The error on images of 300w/common, and the percentage found. Ours is without the point "
        f"map, and Face Mesh's is with it. Dim light is {DIM_GAIN:.0%} of the brightness, with "
        f"noise of {DIM_NOISE_LEVELS:g} levels. For 1080p the image is pasted at a random "
        "position on a frame of no_face.mp4.",
        ["condition", "images", "ours", "Face Mesh"],
        [_build_row(context, *condition) for condition in _generate_conditions(context)],
    )


def _generate_conditions(
    context: BenchmarkContext,
) -> Iterator[tuple[str, Source, list[np.ndarray]]]:
    source, shapes = load_300w(context, "common", IMAGE_COUNT)
    yield "unchanged", source, shapes
    yield "dim light", partial(frames.add_noise, source, DIM_NOISE_LEVELS, DIM_GAIN), shapes
    for size in FACE_SIZES_PIXELS:
        yield f"{size} px face", *_scale_faces(source, shapes, size)
    source, shapes = load_300w(context, "common", FULL_HD_IMAGE_COUNT)
    background = context.get_clip("no_face.mp4", 1)
    for size in FULL_HD_FACE_SIZES_PIXELS:
        scaled_source, scaled_shapes = _scale_faces(source, shapes, size)
        max_corner = np.subtract(frames.FULL_HD_SIZE, 3 * size)
        corners = np.random.default_rng(size).integers(0, max_corner, (len(shapes), 2))
        pasted = partial(frames.paste_frames, scaled_source, background, corners.tolist())
        yield f"{size} px face in 1080p", pasted, list(scaled_shapes + corners[:, None])


def _scale_faces(
    source: Source, shapes: list[np.ndarray], size: int
) -> tuple[Source, list[np.ndarray]]:
    scales = [size / ground_truth.compute_face_size(shape) for shape in shapes]
    scaled = [(shape + 0.5) * scale - 0.5 for shape, scale in zip(shapes, scales, strict=True)]
    return partial(frames.scale_frames, source, scales), scaled


def _build_row(
    context: BenchmarkContext, name: str, source: Source, shapes: list[np.ndarray]
) -> list[str]:
    cells = context.fit_images(source).format_cells(
        lambda detections: format_mean_and_coverage(ground_truth.compute_errors(detections, shapes))
    )
    return [name, str(len(shapes)), *cells]

"""`Tracker.update` on every clip, at five sizes and with four faces; `fit` at three sizes."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import realtime
from benchmarks import frames, ground_truth, peer_timing
from benchmarks.context import BenchmarkContext
from benchmarks.encoding import encode_clip
from benchmarks.frames import Frames, Source
from benchmarks.tables import Table
from benchmarks.timing import Timing, time_calls

PeerJob = Callable[[], Timing | None]

MAX_TIMED_FRAMES = 320
"""Covers all of profiles.mp4, whose losses and re-detections come late."""
MAX_LARGE_FRAMES = 60
WARM_UP_FRAME_COUNT = 5
ROUND_COUNT = 3
"""Each round times every library in turn. The round with the median ratio is reported."""
HEADLINE_CLIP_NAMES = ("webcam_talk.mp4", "head_turns.avi")
IMAGE_CASES = (("96×96", 96, 30), ("400×400", 400, 30), ("24 megapixels", 4900, 3))
"""Name, side in pixels and image count."""


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_tracking(context, Path(directory))
    yield Table(
        "Speed on single images",
        "The mean `realtime.fit` on resized portraits of london, against Face Mesh in static mode.",
        _build_header(["image"], ["Face Mesh"]),
        [_build_image_row(context, *case) for case in IMAGE_CASES],
    )


def _measure_tracking(context: BenchmarkContext, directory: Path) -> Iterator[Table]:
    def enlarge_clip(name: str, size: tuple[int, int], max_frames: int) -> tuple[str, Source]:
        path = directory / f"{size[0]}.mp4"
        encode_clip(context.get_clip(name, max_frames), size, path)
        return f"{name}, enlarged", partial(frames.read_clip, path)

    clips = {name: context.get_clip(name, MAX_TIMED_FRAMES) for name in context.list_clip_names()}
    headline_cases = [(name, clips.pop(name)) for name in HEADLINE_CLIP_NAMES]
    headline_cases.append(enlarge_clip("eyes_closing.mp4", (720, 1280), MAX_TIMED_FRAMES))
    yield Table(
        "Speed of tracking",
        f"The mean `Tracker.update` over up to {MAX_TIMED_FRAMES} frames, with every field "
        "computed and detections included. Face Mesh is unrefined; Face Landmarker computes "
        "blendshapes and head pose; dlib is its shape predictor alone, with the box given. "
        "Decoding and the peers' conversion to RGB are not timed. Each row is the median of "
        f"{ROUND_COUNT} rounds by ratio.",
        _build_header(["clip", "size"], ["Face Mesh", "Face Landmarker", "dlib"]),
        [_build_tracking_row(context, *case, use_all_peers=True) for case in headline_cases],
    )
    cases = list(clips.items()) + [
        enlarge_clip("hand_over_face.mp4", size, MAX_LARGE_FRAMES)
        for size in (frames.FULL_HD_SIZE, (3840, 2160))
    ]
    tiled = partial(frames.tile_frames, clips["long_talk.mp4"])
    yield Table(
        "Speed on the other clips",
        "The same method. The last two columns give the mean number of faces per frame.",
        _build_header(["clip", "size"], ["Face Mesh"]),
        [
            *(_build_tracking_row(context, *case) for case in cases),
            _build_tracking_row(context, "long_talk.mp4, tiled 2×2", tiled, max_faces=4),
        ],
    )


def _build_tracking_row(
    context: BenchmarkContext,
    name: str,
    source: Source,
    max_faces: int = 1,
    use_all_peers: bool = False,
) -> list[str]:
    def time_tracker(images: Frames) -> Timing:
        with closing(realtime.Tracker(context.model, max_faces=max_faces)) as tracker:
            return time_calls(tracker.update, images)

    jobs: list[PeerJob] = [partial(peer_timing.time_face_mesh, source, False, max_faces)]
    if use_all_peers:
        model_path = context.landmarker_path
        jobs.append(partial(peer_timing.time_landmarker, source, False, max_faces, model_path))
        jobs.append(partial(peer_timing.time_dlib, source, max_faces))
    time_tracker(islice(source(), WARM_UP_FRAME_COUNT))
    height, width = next(source())[0].shape[:2]
    return [
        name,
        f"{width}×{height}",
        *_compare_timings(context, lambda: time_tracker(source()), jobs),
    ]


def _build_image_row(
    context: BenchmarkContext, name: str, side: int, image_count: int
) -> list[str]:
    paths = sorted((context.data_directory / "london").glob("*_03.jpg"))
    portraits = ground_truth.create_image_source(context.sample_evenly(paths, image_count))
    source = partial(frames.resize_frames, portraits, (side, side))
    realtime.fit(frames.read_image(paths[0]), context.model)

    def time_fit() -> Timing:
        return time_calls(lambda image, _: realtime.fit(image, context.model), source())

    job = partial(peer_timing.time_face_mesh, source, True, 1)
    return [name, *_compare_timings(context, time_fit, [job])]


def _build_header(first_columns: list[str], peer_names: list[str]) -> list[str]:
    peer_columns = [column for name in peer_names for column in (f"{name}, ms", "speedup")]
    return [*first_columns, "ours, ms", *peer_columns, "faces, ours", "faces, Face Mesh"]


def _compare_timings(
    context: BenchmarkContext, time_ours: Callable[[], Timing], jobs: Sequence[PeerJob]
) -> list[str]:
    """Return the cells of the round whose ratio to the first of `jobs` is the median."""
    rounds = [(time_ours(), list(map(context.peers.run_job, jobs))) for _ in range(ROUND_COUNT)]
    rounds.sort(key=lambda r: (r[1][0].milliseconds if r[1][0] else 1) / r[0].milliseconds)
    ours, peers = rounds[ROUND_COUNT // 2]
    cells = [f"{ours.milliseconds:.3f}"]
    for peer in peers:
        speedup = peer and peer.milliseconds / ours.milliseconds
        cells += [f"{peer.milliseconds:.2f}", f"{speedup:.1f}×"] if peer else ["", ""]
    return [*cells, f"{ours.face_count:.2f}", f"{peers[0].face_count:.2f}" if peers[0] else ""]

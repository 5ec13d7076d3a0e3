"""The throughput of two trackers in two threads, relative to one."""

import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import realtime
from benchmarks.context import BenchmarkContext
from benchmarks.frames import FRAME_RATE
from benchmarks.processes import use_two_cores
from benchmarks.tables import Table
from benchmarks.timing import time_function

CLIP_NAME = "head_turns.avi"
FRAME_COUNT = 100
PASS_COUNT = 30
ROUND_COUNT = 5


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    images = [image for image, _ in context.get_clip(CLIP_NAME, FRAME_COUNT)()]
    images = (images + images[::-1]) * (1 if context.limit else PASS_COUNT // 2)

    def track_images(_: int) -> None:
        with realtime.Tracker(context.model) as tracker:
            for index, image in enumerate(images):
                tracker.update(image, index / FRAME_RATE)

    def measure_rate(thread_count: int) -> float:
        with ThreadPoolExecutor(thread_count) as pool:
            seconds = time_function(lambda: list(pool.map(track_images, range(thread_count))))
        return thread_count * len(images) / seconds

    track_images(0)
    with use_two_cores():
        rounds = [(measure_rate(1), measure_rate(2)) for _ in range(ROUND_COUNT)]
    one, two = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    yield Table(
        "Threads",
        f"Frames per second on two cores, with {CLIP_NAME} already decoded, played forward and "
        f"backward. Each thread has its own tracker. Medians of {ROUND_COUNT} rounds.",
        ["one thread", "two threads", "ratio"],
        [[f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}×"]],
    )

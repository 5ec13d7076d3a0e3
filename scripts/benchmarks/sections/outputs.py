"""The time per frame of `aam track` and `aam drive` with each output, against decoding alone."""

import socket
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.context import BenchmarkContext
from benchmarks.encoding import encode_clip
from benchmarks.frames import FRAME_RATE, Frames
from benchmarks.processes import AAM_COMMAND, time_command, use_two_cores
from benchmarks.tables import Table

CLIP_NAME = "hand_over_face.mp4"
FRAME_SIZE = (1280, 720)
ROUND_COUNT = 3
REPEAT_COUNT = 2
"""Lengthens the clip, so that variation in the startup time matters less."""
_DECODE_PROGRAM = (
    "import sys, cv2\nvideo = cv2.VideoCapture(sys.argv[1])\nwhile video.read()[0]: pass"
)


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as directory, use_two_cores():
        rows = list(_generate_rows(context, Path(directory)))
    yield Table(
        "Outputs",
        f"Milliseconds per frame without a window, on two cores, for {CLIP_NAME} as "
        f"{FRAME_SIZE[0]}×{FRAME_SIZE[1]} H.264. Each command runs as a process of its own, and "
        "its time on a one-frame clip is subtracted as startup. The ratio is to reading the "
        f"frames with OpenCV in the same rounds. Medians of {ROUND_COUNT} rounds.",
        ["command", "ms per frame", "ratio to decoding"],
        rows,
    )


def _generate_rows(context: BenchmarkContext, directory: Path) -> Iterator[list[str]]:
    long_path, short_path = directory / "long.mp4", directory / "short.mp4"

    def repeat_clip() -> Frames:
        images = (image for _ in range(REPEAT_COUNT) for image, _ in context.get_clip(CLIP_NAME)())
        return ((image, index / FRAME_RATE) for index, image in enumerate(images))

    frame_count = encode_clip(repeat_clip, FRAME_SIZE, long_path)
    frame_count -= encode_clip(context.get_clip(CLIP_NAME, 1), FRAME_SIZE, short_path)

    def time_frame(command: Sequence[object]) -> float:
        seconds = time_command(*command, long_path) - time_command(*command, short_path)
        return 1000 * seconds / frame_count

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        variants: list[list[object]] = [
            ["track", "--csv", directory / "out.csv"],
            ["track", "--jsonl", directory / "out.jsonl"],
            ["track", "--opentrack", address],
            ["track", "--vmc", address],
            ["track", "--video", directory / "out.mp4"],
            ["drive", "--events", directory / "events.jsonl"],
        ]
        options = ["--no-window", "--overwrite", *context.model_arguments]
        commands: dict[str, Sequence[object]] = {
            "OpenCV's decoding alone": [sys.executable, "-c", _DECODE_PROGRAM],
            **{f"`aam {each[0]} {each[1]}`": [*AAM_COMMAND, *each, *options] for each in variants},
        }
        time_command(*AAM_COMMAND, "track", short_path, *options)  # fills the compile cache
        rounds = range(1 if context.limit else ROUND_COUNT)
        times = np.array([[time_frame(command) for command in commands.values()] for _ in rounds])
    medians, ratios = np.median(times, axis=0), np.median(times / times[:, :1], axis=0)
    for name, milliseconds, ratio in zip(commands, medians, ratios, strict=True):
        yield [name, f"{milliseconds:.2f}", f"{ratio:.2f}"]

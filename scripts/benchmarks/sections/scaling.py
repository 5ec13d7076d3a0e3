"""Saved results, `score`, VMC, the overlay, `train` and `evaluate` at a usual size and at 10×."""

import json
import shutil
import socket
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import realtime
from benchmarks import frames, ground_truth
from benchmarks.context import BenchmarkContext
from benchmarks.processes import AAM_COMMAND, time_command
from benchmarks.tables import Table
from benchmarks.timing import time_function
from realtime.drawing.face_overlay import FaceOverlay
from realtime.drawing.signal_panel import PANEL_HEIGHT_UNITS, PANEL_WIDTH_UNITS, SignalPanel
from realtime.outputs.registry import OUTPUT_KINDS
from realtime.outputs.sink import SinkContext
from realtime.results import Result

SCALE_FACTOR = 10
CLIP_NAME = "hand_over_face.mp4"
CLIP_FRAME_COUNT = 90
FRAME_SIZE = (1280, 720)
SAVED_FRAME_COUNT = 6 * 60 * frames.FRAME_RATE
ALARM_COUNT = 1000
SENT_FRAME_COUNT = 30 * frames.FRAME_RATE
DRAWN_FRAME_COUNT = 5 * frames.FRAME_RATE
TRAINING_IMAGE_COUNT = 24
EVALUATION_IMAGE_COUNT = 29


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as directory:
        workloads = _Workloads(context, Path(directory))
        cases: list[tuple[str, int, str, Callable[[int], float]]] = [
            ("`json.loads` on each line", SAVED_FRAME_COUNT, "frames", workloads.time_json),
            ("`read_results`", SAVED_FRAME_COUNT, "frames", workloads.time_reading),
            ("`aam drive` on JSON Lines", SAVED_FRAME_COUNT, "frames", workloads.time_replay),
            ("`aam score`", ALARM_COUNT, "alarms", workloads.time_scoring),
            ("sending VMC", SENT_FRAME_COUNT, "frames", workloads.time_vmc),
            ("the overlay and its panel", DRAWN_FRAME_COUNT, "frames", workloads.time_overlay),
            ("`aam train` on imm", TRAINING_IMAGE_COUNT, "images", workloads.time_training),
            ("`aam evaluate`", EVALUATION_IMAGE_COUNT, "images", workloads.time_evaluation),
        ]
        rows = []
        for name, count, unit, time_workload in cases:
            count = min(count, context.limit or count)
            usual, scaled = time_workload(count), time_workload(SCALE_FACTOR * count)
            cells = [f"{usual:.2f}", f"{scaled:.2f}", f"{scaled / usual:.1f}"]
            rows.append([name, f"{count:,} {unit}", *cells])
    yield Table(
        "Scaling",
        f"Seconds at a usual size and at {SCALE_FACTOR} times that size, in one run each. The "
        f"`aam` commands include their startup. The frames repeat the results of {CLIP_NAME} at "
        f"{FRAME_SIZE[0]}×{FRAME_SIZE[1]}; {SCALE_FACTOR * SAVED_FRAME_COUNT:,} frames are one "
        "hour. `aam train` uses the classic recipe, and `aam evaluate` reads 300w/indoor.",
        ["operation", "usual size", "seconds", f"seconds at {SCALE_FACTOR}×", "ratio"],
        rows,
    )


def _exhaust_iterator(items: Iterable[object]) -> None:
    deque(items, maxlen=0)


class _Workloads:
    """Each `time_` method prepares an input of `count` items, and returns the seconds it takes."""

    def __init__(self, context: BenchmarkContext, directory: Path) -> None:
        self._context, self._directory = context, directory
        images = frames.resize_frames(context.get_clip(CLIP_NAME, CLIP_FRAME_COUNT), FRAME_SIZE)
        with closing(realtime.Tracker(context.model)) as tracker:
            self._results = [Result(0, t, image, tracker.update(image, t)) for image, t in images]

    def time_json(self, count: int) -> float:
        with self._save_results(count).open(encoding="utf-8") as lines:
            return time_function(_exhaust_iterator, map(json.loads, lines))

    def time_reading(self, count: int) -> float:
        return time_function(_exhaust_iterator, realtime.read_results(self._save_results(count)))

    def time_replay(self, count: int) -> float:
        return time_command(*AAM_COMMAND, "drive", self._save_results(count), "--no-window")

    def time_scoring(self, count: int) -> float:
        alarms_path, annotations_path = (self._directory / f"{n}.csv" for n in ("alarms", "labels"))
        starts = range(0, 10 * count, 10)
        alarms = (f"trip.mp4,distracted,,{start + 1},{start + 4},3\n" for start in starts)
        alarms_path.write_text("source,state,cause,start,end,duration\n" + "".join(alarms))
        annotations = (f"trip.mp4,distracted,{start},{start + 3}\n" for start in starts)
        annotations_path.write_text("source,state,start,end\n" + "".join(annotations))
        return time_command(*AAM_COMMAND, "score", alarms_path, annotations_path)

    def time_vmc(self, count: int) -> float:
        with socket.socket(type=socket.SOCK_DGRAM) as listener:
            listener.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            with closing(OUTPUT_KINDS["vmc"].open_sink(address, SinkContext())) as sink:
                return time_function(_exhaust_iterator, map(sink.add, self._repeat_results(count)))

    def time_overlay(self, count: int) -> float:
        overlay, panel, height = FaceOverlay(self._context.model), SignalPanel(), FRAME_SIZE[1]

        def draw_result(result: Result) -> None:
            overlay.render(result)
            panel.add(result.timestamp, result.faces)
            panel.render(round(PANEL_WIDTH_UNITS * height / PANEL_HEIGHT_UNITS), height)

        draw_result(self._results[0])  # loads the drawing kernels
        return time_function(_exhaust_iterator, map(draw_result, self._repeat_results(count)))

    def time_training(self, count: int) -> float:
        directory = self._copy_images("imm", max(count, TRAINING_IMAGE_COUNT))
        return time_command(*AAM_COMMAND, "train", directory, "--out", directory / "model.npz")

    def time_evaluation(self, count: int) -> float:
        directory = self._copy_images("300w/indoor", count)
        return time_command(*AAM_COMMAND, "evaluate", directory, *self._context.model_arguments)

    def _repeat_results(self, count: int) -> Iterator[Result]:
        for index, result in enumerate(islice(cycle(self._results), count)):
            yield result._replace(frame=index + 1, timestamp=index / frames.FRAME_RATE)

    def _save_results(self, count: int) -> Path:
        path = self._directory / f"{count}.jsonl"
        if not path.exists():
            with closing(OUTPUT_KINDS["jsonl"].open_sink(path, SinkContext())) as sink:
                _exhaust_iterator(map(sink.add, self._repeat_results(count)))
        return path

    def _copy_images(self, data_set: str, count: int) -> Path:
        directory = Path(tempfile.mkdtemp(dir=self._directory))
        for image_path in ground_truth.list_images(self._context.data_directory / data_set)[:count]:
            for path in image_path.parent.glob(f"{image_path.stem}.*"):
                shutil.copy(path, directory)
        return directory

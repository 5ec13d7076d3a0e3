"""Landmark error after `aam train --init` on 300w/train. Trains a model, so it is slow."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.context import BenchmarkContext
from benchmarks.processes import AAM_COMMAND, time_command
from benchmarks.sections.landmarks import MEASURES, TEST_SETS, format_scores, load_300w
from benchmarks.tables import Table


def measure_section(context: BenchmarkContext) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as directory:
        model_path = Path(directory) / "fine_tuned.npz"
        options = ["--init", context.model_path or "fast", "--out", model_path, "--hold-out", 0]
        time_command(*AAM_COMMAND, "train", context.data_directory / "300w/train", *options)
        tuned = BenchmarkContext(
            context.data_directory, str(model_path), context.peers, context.limit
        )
        rows = []
        for name in TEST_SETS:
            source, shapes = load_300w(tuned, name)
            rows.append([name, *format_scores(tuned.run_ours(source, is_static=True), shapes)])
    yield Table(
        "Fine-tuned on 300w/train",
        "The landmark error without a point map, after `aam train 300w/train --init fast "
        "--hold-out 0`. 300-W is for research only, so that model is not distributed.",
        ["300w", *MEASURES],
        rows,
    )

"""The tables of `aam track`: gestures, and a summary of each face."""

from collections.abc import Iterator, Mapping, Sequence

from realtime.app.hook import CommandHook, RunContext
from realtime.gestures.facial import find_blinks, find_smiles, find_yawns
from realtime.gestures.signals import SignalRecorder
from realtime.gestures.statistics import (
    LABEL_COLUMNS,
    SUMMARY_COLUMNS,
    sum_label_seconds,
    summarize_signals,
)
from realtime.outputs.table import Row
from realtime.results import Result

GESTURE_TABLE_COLUMNS = ("face_id", "gesture", "start", "end", "duration")
SUMMARY_TABLE_COLUMNS = ("face_id", "first_seen", "last_seen", *SUMMARY_COLUMNS, *LABEL_COLUMNS)


class TrackHook(CommandHook):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._recorder = SignalRecorder()

    def process_result(self, result: Result) -> None:
        if not result.stalled:
            self._recorder.add(result.timestamp, {face.id: face for face in result.faces})

    def get_table_rows(self) -> Mapping[str, Sequence[Row]]:
        builders = {"gestures": self._build_gesture_rows, "summary": self._build_summary_rows}
        return {kind: list(builders[kind]()) for kind in self.context.table_kinds}

    def _build_gesture_rows(self) -> Iterator[Row]:
        from realtime.gestures.head import find_head_shakes, find_nods  # SciPy is slow to import.

        finders = {
            "blink": find_blinks,
            "smile": find_smiles,
            "yawn": find_yawns,
            "nod": find_nods,
            "head_shake": find_head_shakes,
        }
        gestures = []
        for face_id in self._recorder.keys:
            signals = self._recorder.get_signals(face_id)
            for name, find_intervals in finders.items():
                gestures += [(start, end, face_id, name) for start, end in find_intervals(signals)]
        for start, end, face_id, name in sorted(gestures):
            values = face_id, name, start, end, end - start
            yield dict(zip(GESTURE_TABLE_COLUMNS, values, strict=True))

    def _build_summary_rows(self) -> Iterator[Row]:
        if not self._recorder.keys:  # A source without faces still gets a row.
            yield summarize_signals(self._recorder.get_signals(0))
        for face_id in self._recorder.keys:
            signals = self._recorder.get_signals(face_id)
            yield {
                "face_id": face_id,
                "first_seen": float(signals.timestamps[0]),
                "last_seen": float(signals.timestamps[-1]),
                **summarize_signals(signals),
                **sum_label_seconds(signals),
            }

"""The attention monitor in the tracking loop, and the outputs of `aam drive`."""

import json
import logging
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import ClassVar

from realtime.app.alarm_clips import AlarmClipWriter
from realtime.app.gui.sound import AlarmSound
from realtime.app.hook import CommandHook, RunContext
from realtime.attention.monitor import AttentionMonitor
from realtime.attention.states import Attention, State
from realtime.attention.timeline import StateInterval, Timeline
from realtime.drawing.attention_overlay import draw_attention
from realtime.drawing.canvas import DrawCallback
from realtime.drawing.face_overlay import FaceOverlay
from realtime.drawing.text_format import format_count, format_time
from realtime.errors import InputError
from realtime.gestures.signals import SignalRecorder
from realtime.gestures.statistics import SUMMARY_COLUMNS, summarize_signals
from realtime.io.line_writer import LineWriter
from realtime.outputs.sink import FrameValues
from realtime.outputs.table import Row
from realtime.results import Result

ALARM_COLUMNS = ("state", "cause", "start", "end", "duration")
DRIVE_SUMMARY_COLUMNS = (*SUMMARY_COLUMNS, "alarm_count", *(f"{state}_seconds" for state in State))
_DRIVER_KEY = 0
"""The driver is one person in the summary, whatever the ids of the tracks."""

logger = logging.getLogger(__name__)


class DriveHook(CommandHook):
    """`context.command_settings` is the source's `Thresholds`."""

    keys: ClassVar[Mapping[str, str]] = {"n": "set neutral", "click": "select driver"}
    prints_labels = False
    has_alarms = True
    frame_columns = ("state", "driver_id")

    def __init__(self, context: RunContext, clips_directory: Path | None = None) -> None:
        super().__init__(context)
        model = context.model
        if model and not (model.has_angles and model.has_eyes):
            raise InputError(
                "drive needs a model that gives head angles and eyes, like the bundled one"
            )
        self.monitor = AttentionMonitor(context.command_settings)
        self.timeline = Timeline()
        self._signals = SignalRecorder() if "summary" in context.table_kinds else None
        self._events = self._report = self._sound = self._clips = None
        with ExitStack() as stack:
            if clips_directory and model:
                overlay = FaceOverlay(model, context.mirrored)
                clips = AlarmClipWriter(clips_directory, context, overlay)
                self._clips = stack.enter_context(closing(clips))
            if path := context.output_paths.get("events"):
                self._events = stack.enter_context(LineWriter(path, context.overwrite))
            if path := context.output_paths.get("report"):
                # Matplotlib is slow to import.
                from realtime.drawing.attention_report import AttentionReport

                name = context.source_name if context.is_live else Path(context.source_name).name
                self._report = AttentionReport(name, self.monitor.thresholds)
                stack.callback(self._report.write, path, self.timeline, context.overwrite)
            if context.is_live or context.has_window:
                self._sound = stack.enter_context(closing(AlarmSound()))
            self._outputs = stack.pop_all()

    def process_result(self, result: Result) -> None:
        monitor, timestamp = self.monitor, result.timestamp
        attention = monitor.update_from_result(result)
        if self._sound and attention.state.is_alarm:
            self._sound.play()
        if timestamp <= self.timeline.latest_timestamp:  # Saved results may be out of order.
            return
        for gap_timestamp, gap_attention in monitor.gap_changes:
            self._record_state(gap_attention, gap_timestamp)
        self._record_state(attention, timestamp)
        if self._clips:
            self._clips.add(result, self.get_draw_callback())
        if self._report:
            self._report.add(timestamp, monitor.driver, monitor.neutral, monitor.neutral_gaze)
        if self._signals and not result.stalled:
            self._signals.add(timestamp, {_DRIVER_KEY: monitor.driver} if monitor.driver else {})

    def get_frame_values(self) -> FrameValues:
        return {"state": self.monitor.attention.state.value, "driver_id": self.monitor.driver_id}

    def get_draw_callback(self) -> DrawCallback:
        region = self.monitor.thresholds.driver_region
        return partial(draw_attention, status=self.monitor.get_status(), driver_region=region)

    def get_alarms(self) -> list[StateInterval]:
        return self.timeline.get_alarms()

    def handle_key(self, key: str) -> None:
        if self.monitor.set_neutral():
            yaw, pitch = self.monitor.neutral
            logger.info(f"neutral is now yaw {yaw:+z.0f}°, pitch {pitch:+z.0f}°")
        else:
            logger.info("neutral is unchanged: there is no driver in view")

    def handle_click(self, x: float, y: float) -> None:
        if self.monitor.select_driver(x, y):
            logger.info("the driver is now face %s", self.monitor.driver_id)

    def close(self) -> None:
        self._outputs.close()

    def get_summary_lines(self) -> list[str]:
        lines = [
            f"{state}: {format_time(seconds)} ({fraction:.0%}), {format_count(count, 'time')}"
            for state, seconds, fraction, count in self.timeline.get_totals()
        ]
        if self._clips:
            lines.append(f"wrote {format_count(self._clips.clip_count, 'clip')}")
        return lines

    def get_table_rows(self) -> dict[str, list[Row]]:
        alarms = self.timeline.get_alarms()
        tables: dict[str, list[Row]] = {
            "alarms": [alarm._asdict() | {"duration": alarm.end - alarm.start} for alarm in alarms]
        }
        if self._signals:
            seconds = {total.state: total.seconds for total in self.timeline.get_totals()}
            row = summarize_signals(self._signals.get_signals(_DRIVER_KEY))
            row |= {f"{state}_seconds": seconds.get(state, 0.0) for state in State}
            tables["summary"] = [row | {"alarm_count": len(alarms)}]
        return tables

    def _record_state(self, attention: Attention, timestamp: float) -> None:
        if not self.timeline.add(attention, timestamp):
            return
        state, cause = attention
        if self._clips:
            self._clips.change_state(state, timestamp)
        if self._events:
            event = {"timestamp": round(timestamp, 6), "state": state, "cause": cause}
            self._events.write(json.dumps(event))
        if not self.context.is_batch and not self.context.has_window:
            logger.info("%8s  %s: %s", format_time(timestamp), state, cause)

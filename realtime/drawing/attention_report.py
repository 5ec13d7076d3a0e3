"""One drive as a figure: states, head and gaze directions, eyes and mouth over time."""

import math
from array import array
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from realtime.attention.states import Direction, State
from realtime.attention.thresholds import Thresholds
from realtime.attention.timeline import Timeline
from realtime.drawing.colors import STATE_COLORS
from realtime.drawing.figures import MATPLOTLIB_LOCK, save_figure
from realtime.drawing.text_format import format_count, format_time
from realtime.results import Face

SAMPLE_INTERVAL_SECONDS = 0.06
"""Short enough to show a blink. Ten hours take 40 MB."""
_COLUMNS = ("time", "yaw", "pitch", "gaze_yaw", "gaze_pitch", "eyes", "mouth", "closed")
_LINE_COLOR, _GAZE_COLOR, _GRID_COLOR = "#1f2937", "#0ea5e9", "#9ca3af"


class AttentionReport:
    def __init__(self, name: str, thresholds: Thresholds) -> None:
        self._name = name.encode(errors="replace").decode()
        self._thresholds = thresholds
        self._samples = array("d")
        self._next_timestamp = -math.inf

    def add(
        self, timestamp: float, driver: Face | None, neutral: Direction, neutral_gaze: Direction
    ) -> None:
        """Record one frame. Angles are stored relative to `neutral` and `neutral_gaze`."""
        if timestamp < self._next_timestamp:
            return
        self._next_timestamp = timestamp + SAMPLE_INTERVAL_SECONDS
        values = np.full(len(_COLUMNS) - 1, np.nan)
        if driver:
            openness = None if driver.eyes_closed is None else driver.eye_openness
            angles = driver.yaw, driver.pitch, driver.gaze_yaw, driver.gaze_pitch
            eyes = sum(openness) / 2 if openness else None
            values = np.array([*angles, eyes, driver.mouth_openness, driver.eyes_closed], float)
            values[:4] -= (*neutral, *neutral_gaze)
        self._samples.extend([timestamp, *values])

    def write(self, path: Path, timeline: Timeline, overwrite: bool) -> None:
        with MATPLOTLIB_LOCK:
            save_figure(self.plot_figure(timeline), path, overwrite)

    def plot_figure(self, timeline: Timeline) -> Figure:
        thresholds = self._thresholds
        table = np.array(self._samples).reshape(-1, len(_COLUMNS))
        time, yaw, pitch, gaze_yaw, gaze_pitch, eyes, mouth, closed = table.T
        figure = Figure(figsize=(12, 8), layout="constrained")
        figure.suptitle(f"Driver attention: {self._name}", weight="bold", parse_math=False)
        note = "An uncertified prototype. Angles are relative to the neutral direction."
        figure.supxlabel(note, size="small", color="#6b7280")
        panels = figure.subplots(5, sharex=True, height_ratios=[1.2, 1, 1, 0.7, 0.7])
        state_axes, yaw_axes, pitch_axes, eye_axes, mouth_axes = panels
        _plot_states(state_axes, timeline)

        for axes, head, gaze, low, high in (
            (yaw_axes, yaw, gaze_yaw, -thresholds.yaw_degrees, thresholds.yaw_degrees),
            (pitch_axes, pitch, gaze_pitch, -thresholds.down_degrees, thresholds.up_degrees),
        ):
            axes.axhspan(
                low, high, color=_get_rgb(State.ATTENTIVE), alpha=0.25, lw=0, label="on the road"
            )
            if np.isfinite(gaze).any():
                axes.plot(time, gaze, color=_GAZE_COLOR, lw=1, label="gaze")
            axes.plot(time, head, color=_LINE_COLOR, lw=1, label="head")
        shading = {"color": _get_rgb(State.ASLEEP), "alpha": 0.3, "lw": 0, "label": "closed"}
        eye_axes.fill_between(time, 0, closed == 1, step="post", **shading)
        mouth_axes.axhline(thresholds.yawn_openness, color=_GRID_COLOR, ls="--", lw=1, label="yawn")
        for axes, openness in ((eye_axes, eyes), (mouth_axes, mouth)):
            axes.plot(time, openness, color=_LINE_COLOR, lw=1)
            axes.set_ylim(-0.05, 1.05)
        labels = "yaw, °\n(+ right)", "pitch, °\n(+ up)", "eyes\nopen", "mouth\nopen"
        for axes, label in zip(panels[1:], labels, strict=True):
            axes.set_ylabel(label)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        for axes in panels:
            axes.margins(x=0)
            axes.grid(axis="x", color=_GRID_COLOR, alpha=0.3)
            axes.spines[["top", "right"]].set_visible(False)
        formatter = FuncFormatter(lambda seconds, _: format_time(max(0, seconds)))
        mouth_axes.xaxis.set_major_formatter(formatter)
        mouth_axes.set_xlabel("minutes:seconds")
        return figure


def _get_rgb(state: State) -> tuple[float, float, float]:
    blue, green, red = STATE_COLORS[state]
    return red / 255, green / 255, blue / 255


def _plot_states(axes: Axes, timeline: Timeline) -> None:
    totals, intervals = timeline.get_totals(), timeline.get_intervals()
    for row, (state, seconds, fraction, count) in enumerate(totals):
        bars = [
            (interval.start, interval.end - interval.start)
            for interval in intervals
            if interval.state == state
        ]
        # The outline keeps a one-second alarm visible in an hour's drive.
        axes.broken_barh(bars, (row - 0.35, 0.7), color=_get_rgb(state), lw=1)
        total = f"{format_time(seconds)}  ({fraction:.0%}),  {format_count(count, 'time')}"
        axes.text(1.01, row, total, va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(totals)), [total.state for total in totals])
    axes.set_ylim(max(len(totals), 1) - 0.5, -0.5)

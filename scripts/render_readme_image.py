"""Render docs/images/demo.jpg: tracked frames of the demo clip, and the signal panel."""

import argparse
from pathlib import Path

import numpy as np

import realtime
from realtime.drawing.canvas import Canvas
from realtime.drawing.face_overlay import FaceOverlay
from realtime.drawing.signal_panel import PANEL_HEIGHT_UNITS, PANEL_WIDTH_UNITS, SignalPanel
from realtime.io.images import write_image
from realtime.resources import MODELS_DIRECTORY
from realtime.results import Result
from realtime.serialization.loader import load_model

ROOT = Path(__file__).resolve().parents[1]
HEIGHT_PIXELS = 640
TILE_WIDTH_PIXELS = 560


def select_results(results: list[Result]) -> list[Result]:
    """Return the frames turned farthest right and left and, between them, the widest glance."""

    def get_yaw(result: Result) -> float:
        return result.faces[0].yaw or 0

    def score_glance(result: Result) -> float:
        gaze_yaw, yaw = result.faces[0].gaze_yaw, get_yaw(result)
        return (0 if gaze_yaw is None else abs(gaze_yaw - yaw)) - abs(yaw)

    return [max(results, key=get_yaw), max(results, key=score_glance), min(results, key=get_yaw)]


def render_tile(result: Result) -> np.ndarray:
    height, width = result.image.shape[:2]
    canvas = Canvas.create_blank(round(width * HEIGHT_PIXELS / height), HEIGHT_PIXELS)
    canvas.paste_frame(result.image)
    # The first frame has no tracking time, which would describe only this machine.
    FaceOverlay(load_model()).draw(canvas, result._replace(frame=1))
    center_x = canvas.to_canvas_points(result.faces[0].landmarks)[:, 0].mean()
    left = int(np.clip(center_x - TILE_WIDTH_PIXELS / 2, 0, canvas.width - TILE_WIDTH_PIXELS))
    return canvas.image[:, left : left + TILE_WIDTH_PIXELS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, nargs="+", help="the timestamps to show")
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "images" / "demo.jpg")
    arguments = parser.parse_args()
    results = [result for result in realtime.track(MODELS_DIRECTORY / "demo.mp4") if result.faces]
    timestamps = np.array([result.timestamp for result in results])
    selected = [results[abs(timestamps - seconds).argmin()] for seconds in arguments.seconds or []]
    selected = selected or select_results(results)
    panel = SignalPanel()
    for result in results:
        if result.timestamp <= selected[-1].timestamp:
            panel.add(result.timestamp, result.faces)
    panel_width = HEIGHT_PIXELS * PANEL_WIDTH_UNITS // PANEL_HEIGHT_UNITS
    tiles = [*map(render_tile, selected), panel.render(panel_width, HEIGHT_PIXELS)]
    write_image(arguments.out, np.hstack(tiles), overwrite=True)


if __name__ == "__main__":
    main()

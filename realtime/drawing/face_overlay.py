"""The complete overlay of one result: faces, labels, the status line and a command's additions."""

from collections import deque
from functools import cached_property
from statistics import median_low
from typing import TYPE_CHECKING

import cv2
import numpy as np

from realtime.drawing.canvas import MARGIN_UNITS, Canvas, DrawCallback, resize_image
from realtime.drawing.colors import AMBER, DARK
from realtime.drawing.face_graphics import FaceGraphics
from realtime.drawing.face_labels import draw_face_labels
from realtime.results import Result

if TYPE_CHECKING:
    from realtime.face_model import FaceModel

INSET_SIZE_UNITS = 130
TIMING_FRAME_COUNT = 30
"""The tracking time shown is the median of this many frames, so that it can be read."""


class FaceOverlay:
    """`mirrored` means that the frames arrive flipped."""

    def __init__(self, model: "FaceModel", mirrored: bool = False) -> None:
        self.shows_mesh = False
        self.mirrored = mirrored
        self._model = model
        self._graphics = FaceGraphics(model.scheme.point_count, model.scheme.contours, mirrored)
        self._tracking_times: deque[float] = deque(maxlen=TIMING_FRAME_COUNT)

    def render(self, result: Result, draw_callback: DrawCallback | None = None) -> np.ndarray:
        """Return an annotated BGR copy of `result.image`."""
        canvas = Canvas(result.image.copy())
        canvas.animation_seconds = result.timestamp
        self.draw(canvas, result, draw_callback)
        return canvas.image

    def draw(
        self, canvas: Canvas, result: Result, draw_callback: DrawCallback | None = None
    ) -> None:
        """Annotate a `canvas` that already shows `result.image`."""
        for face in result.faces:
            self._graphics.draw(canvas, face, self._mesh_edges if self.shows_mesh else None)
        if draw_callback:  # Before the labels, because it may reduce the text area.
            draw_callback(canvas, result)
        if not canvas.shows_text:
            return
        if self.shows_mesh and result.faces:
            self._draw_warped_face(canvas, result)
        draw_face_labels(canvas, result.faces)
        self._draw_status(canvas, result)

    @cached_property
    def _mesh_edges(self) -> np.ndarray:
        edges = self._model.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        return np.unique(np.sort(edges), axis=0).astype(int, order="C")

    def _draw_warped_face(self, canvas: Canvas, result: Result) -> None:
        warped = self._model.warp_face(result.image, result.faces[0].landmarks)
        scale = INSET_SIZE_UNITS * canvas.unit / max(warped.shape)
        height, width = (max(1, round(scale * length)) for length in warped.shape)
        inset = resize_image(cv2.cvtColor(warped, cv2.COLOR_GRAY2BGR), width, height)
        margin = round(MARGIN_UNITS * canvas.unit)
        top = round(canvas.text_area.bottom) - margin - height
        canvas.paste_image(inset[:, ::-1] if canvas.is_mirrored else inset, margin, top)
        canvas.draw_label("warped face", margin, top - 2 * canvas.unit, anchor=(0, 1))

    def _draw_status(self, canvas: Canvas, result: Result) -> None:
        margin = MARGIN_UNITS * canvas.unit
        top = canvas.text_area.top + margin
        if result.stalled:
            canvas.draw_label("no frames from the camera: reconnecting", margin, top, DARK, AMBER)
            return
        if result.frame > 1:  # The first frame's time includes loading the kernels.
            self._tracking_times.append(result.tracking_time)
            status = f"{1000 * median_low(self._tracking_times):.2f} ms per frame"
            if result.delay is not None:
                status += f"   delay {1000 * result.delay:.0f} ms"
            canvas.draw_label(status, margin, top)
        if not result.faces:
            top += canvas.get_line_height() + margin / 2
            canvas.draw_label("searching for a face", margin, top, DARK, AMBER)

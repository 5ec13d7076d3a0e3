"""The geometry drawn on one face: mesh, contours, landmarks, irises, gaze rays and head axes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from realtime.drawing.canvas import Canvas, Rectangle
from realtime.drawing.colors import AMBER, BLUE, CYAN, GREEN, RED, WHITE, Color
from realtime.geometry.rotation import angles_to_matrix
from realtime.results import Face

LABEL_COLORS = {"front": GREEN, "left": BLUE, "right": AMBER}
AXIS_COLORS = (RED, GREEN, BLUE)
"""Of the axes toward the subject's left, up and forward."""
GAZE_COLOR = CYAN
HIDDEN_OPACITY = 0.2
"""Of a landmark whose visibility is 0."""
MIN_DETAILED_FACE_PIXELS = 90
"""On a smaller face, dots and the mesh would hide the contours."""
MIN_IRIS_EYE_OPENNESS = 0.2
"""An eye that is less open shows no iris, as in a wink."""

# Lengths in face sizes: the longer side of the landmarks' bounding box.
_IRIS_RADIUS = 0.038
_GAZE_RAY_LENGTH = 1.5
_AXES = np.array([[0, 0, 0], [0.16, 0, 0], [0, -0.16, 0], [0, 0, -0.3]])
_NOSE_TIP_INDEX = 30
"""In the 68-point scheme, the only one whose models give angles."""
_SPLINE_STEPS = 3
_BEAM_WIDTHS, _BEAM_OPACITY = np.array([0.9, 1.8]), np.array([0.7, 0.3])
"""At the iris and at the tip. The widths are in iris radii."""
_GAZE_CORE_COLOR = (255, 250, 200)
_CIRCLE_ANGLES = np.linspace(0, 2 * np.pi, 17)
_CIRCLE_POINTS = np.column_stack([np.cos(_CIRCLE_ANGLES), np.sin(_CIRCLE_ANGLES)])
_EYE_SEGMENTS = np.array([(0, 1), *pairwise(range(2, 2 + len(_CIRCLE_POINTS)))])
"""The ray's two ends, followed by the points of the iris circle."""
_ONE_SEGMENT = np.array([[0, 1]])


def get_face_color(face: Face) -> Color:
    return LABEL_COLORS.get(face.label or "", GREEN)


class FaceGraphics:
    """Draws the faces of one landmark scheme. `mirrored` means that the frames arrive flipped."""

    def __init__(
        self, point_count: int, contours: Sequence[np.ndarray], mirrored: bool = False
    ) -> None:
        self._spline_weights, self._spline_segments = build_splines(point_count, contours)
        self._mirrored = mirrored

    def draw(self, canvas: Canvas, face: Face, mesh_edges: np.ndarray | None = None) -> None:
        points = canvas.to_canvas_points(face.landmarks)
        size = min(Rectangle.from_points(points).size, 2 * max(canvas.width, canvas.height))
        line_width = max(1.0, (size / 130) ** 0.75)
        color = get_face_color(face)
        opacity = np.ones(len(points))
        if face.visibility is not None:
            opacity = HIDDEN_OPACITY + (1 - HIDDEN_OPACITY) * face.visibility
        is_detailed = size >= MIN_DETAILED_FACE_PIXELS
        if mesh_edges is not None:
            canvas.draw_segments(points, mesh_edges, WHITE, 0.55 * line_width, 0.4 * opacity)
        curve, curve_opacity = self._spline_weights @ points, self._spline_weights @ opacity
        segments = self._spline_segments
        canvas.draw_segments(curve, segments, color, 1.45 * line_width, curve_opacity)
        if is_detailed or not len(segments):
            canvas.draw_dots(points, WHITE, 2.2 * line_width, opacity)
        x_sign = -1 if canvas.is_mirrored != self._mirrored else 1
        if face.yaw is not None and face.pitch is not None and face.roll is not None:
            axes = (_AXES @ angles_to_matrix(face.yaw, face.pitch, face.roll).T)[:, :2]
            axes = points[_NOSE_TIP_INDEX] + axes * (x_sign * size, size)
            for index, axis_color in enumerate(AXIS_COLORS, start=1):
                canvas.draw_segments(axes, index * _ONE_SEGMENT, axis_color, 1.5 * line_width)
        if face.irises is None or face.gaze_yaw is None or face.gaze_pitch is None:
            return
        # In a sideways image the gaze, like the head angles, excludes whole quarter turns.
        image_roll = 90 * round((face.roll or 0) / 90)
        direction = -angles_to_matrix(face.gaze_yaw, face.gaze_pitch, image_roll)[:2, 2]
        ray = _GAZE_RAY_LENGTH * direction * (x_sign * size, size)
        irises = canvas.to_canvas_points(face.irises)
        for iris, openness in zip(irises, face.eye_openness or (1, 1), strict=True):
            if openness >= MIN_IRIS_EYE_OPENNESS:
                eye_opacity = opacity[np.square(points - iris).sum(axis=1).argmin()]
                _draw_eye(canvas, iris, ray, _IRIS_RADIUS * size, line_width, eye_opacity)


def _draw_eye(
    canvas: Canvas,
    iris: np.ndarray,
    ray: np.ndarray,
    radius: float,
    line_width: float,
    opacity: float,
) -> None:
    ends = np.array([iris, iris + ray])
    beam_widths, beam_opacity = radius * _BEAM_WIDTHS, opacity * _BEAM_OPACITY
    canvas.draw_segments(ends, _ONE_SEGMENT, GAZE_COLOR, beam_widths, beam_opacity, radius + 1)
    points = np.concatenate([ends, iris + radius * _CIRCLE_POINTS])
    canvas.draw_segments(points, _EYE_SEGMENTS, _GAZE_CORE_COLOR, line_width, opacity)
    canvas.draw_dots(ends[1:], _GAZE_CORE_COLOR, 4 * line_width, opacity)


def build_splines(
    point_count: int, contours: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return Catmull-Rom splines through `contours`, as weights and segments.

    `weights @ landmarks` gives the vertices that `segments` index. A closed contour, an eye or
    a lip, is split into two halves so that its corners stay sharp.
    """
    t = np.arange(_SPLINE_STEPS)[:, None] / _SPLINE_STEPS
    basis = t ** np.arange(4) @ [[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]] / 2
    weights: list[np.ndarray] = []
    segments: list[tuple[int, int]] = []
    for contour in contours:
        middle = len(contour) // 2
        is_closed = len(contour) > 2 and contour[0] == contour[-1]
        for path in (contour[: middle + 1], contour[middle:]) if is_closed else (contour,):
            if len(path) < 2:
                continue
            knots = (path[:, None] == np.arange(point_count)).astype(float)
            padded = np.pad(knots, ((1, 1), (0, 0)), "reflect", reflect_type="odd")
            first_vertex = len(weights)
            for index in range(len(path) - 1):
                weights.extend(basis @ padded[index : index + 4])
            weights.append(knots[-1])
            segments.extend(pairwise(range(first_vertex, len(weights))))
    return np.reshape(weights, (-1, point_count)), np.array(segments, int).reshape(-1, 2)

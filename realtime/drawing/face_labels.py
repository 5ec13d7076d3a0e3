"""The text under each face."""

from collections.abc import Sequence

from realtime.drawing.canvas import FONT_SIZE_UNITS, MARGIN_UNITS, Canvas, Rectangle
from realtime.drawing.colors import DARK
from realtime.drawing.face_graphics import get_face_color
from realtime.results import Face

MIN_DETAILED_GROUP_FACE_UNITS = 110
"""In a group, the details of a smaller face would hide its neighbors."""
_EYE_STATE_NAMES = {True: "eyes closed", False: "eyes open", None: "eyes unseen"}


def draw_face_labels(canvas: Canvas, faces: Sequence[Face]) -> None:
    spacing, area = round(2 * canvas.unit), canvas.text_area
    for face in faces:
        bounds = Rectangle.from_points(canvas.to_canvas_points(face.landmarks))
        title = f"{face.label or 'face'}  {face.confidence:.0%}"
        details = format_face_details(face)
        if len(faces) > 1:
            title = f"#{face.id}  {title}"
            if bounds.size < MIN_DETAILED_GROUP_FACE_UNITS * canvas.unit:
                details = []
        height = canvas.get_line_height(FONT_SIZE_UNITS)
        height += len(details) * (canvas.get_line_height() + spacing)
        margin = 1.5 * MARGIN_UNITS * canvas.unit
        x, y, anchor = (bounds.left + bounds.right) / 2, bounds.bottom + margin, (0.5, 0.0)
        if y + height > area.bottom + margin:  # No room under the chin: use the wider side.
            is_left = bounds.left - area.left > area.right - bounds.right
            x = bounds.left - margin if is_left else bounds.right + margin
            anchor = (float(is_left), 0.0)
        y = min(y, area.bottom - height - spacing)
        color = get_face_color(face)
        y = canvas.draw_label(title, x, y, DARK, color, FONT_SIZE_UNITS, anchor).bottom
        for line in details:
            y = canvas.draw_label(line, x, y + spacing, anchor=anchor).bottom


def format_face_details(face: Face) -> list[str]:
    lines = []
    if face.yaw is not None:
        lines.append(f"yaw {face.yaw:+z.0f}°  pitch {face.pitch:+z.0f}°  roll {face.roll:+z.0f}°")
    if face.mouth_openness is not None:
        eyes = _EYE_STATE_NAMES[face.eyes_closed]
        if face.gaze_yaw is not None:
            eyes = f"gaze {face.gaze_yaw:+z.0f}° {face.gaze_pitch:+z.0f}°"
        lines.append(f"{eyes}  mouth {face.mouth_openness:.0%}")
    return lines

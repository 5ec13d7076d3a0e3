"""A constructed 68-point face with known geometry, and a search for colors in an image."""

import numpy as np

from realtime.results import Face

IRISES = np.array([[360, 200], [280, 200]], np.float32)
"""The subject's left eye, then the right."""
BLACK_FRAME = np.zeros((480, 640, 3), np.uint8)
BLACK_FRAME.setflags(write=False)


def create_face(offset=(0, 0), **fields):
    """Return an upright face, 200 pixels wide, whose nose tip is at (320, 250) plus `offset`."""

    def create_arc(x, y, width, height, first_degrees, last_degrees, count):
        angles = np.radians(np.linspace(first_degrees, last_degrees, count))
        return np.column_stack([x + width * np.cos(angles), y + height * np.sin(angles)])

    landmarks = np.concatenate(
        [
            create_arc(320, 200, 100, 150, 180, 0, 17),
            create_arc(275, 180, 30, 10, 180, 360, 5),
            create_arc(365, 180, 30, 10, 180, 360, 5),
            np.linspace((320, 200), (320, 250), 4),
            create_arc(320, 262, 20, 5, 180, 0, 5),
            create_arc(280, 200, 22, 12, 180, 480, 6),
            create_arc(360, 200, 22, 12, 180, 480, 6),
            create_arc(320, 300, 40, 15, 180, 510, 12),
            create_arc(320, 300, 30, 6, 180, 495, 8),
        ]
    )
    return Face(0, "front", 1.0, (landmarks + offset).astype(np.float32))._replace(**fields)


def find_color(image, color):
    """Return the (n, 2) x and y of the pixels that have exactly `color`."""
    return np.argwhere((image == color).all(axis=2))[:, ::-1]

"""Frames made from the astronaut portrait, with known landmark positions."""

import cv2
import numpy as np
from skimage import data

HEAD = np.ascontiguousarray(data.astronaut()[10:230, 125:325, ::-1])
PUPILS, MOUTH_CENTER = np.array([[78.0, 91], [122, 93]]), np.array([98.0, 136])
"""In the pixels of HEAD."""


def render_scene(*heads, size=(640, 480), head_image=HEAD):
    """Return a BGR background with a head at each (left, top, scale)."""
    frame = cv2.resize(data.coffee()[..., ::-1], size)
    for left, top, scale in heads:
        head = cv2.resize(head_image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        frame[top : top + head.shape[0], left : left + head.shape[1]] = head
    return frame


def assert_fitted(face, left, top, scale, tolerance=4):
    points = (face.landmarks - [left, top]) / scale
    np.testing.assert_allclose(points[36:48].reshape(2, 6, 2).mean(axis=1), PUPILS, atol=tolerance)
    np.testing.assert_allclose(points[48:].mean(axis=0), MOUTH_CENTER, atol=tolerance)


def track_frames(tracker, frames, start=0):
    return [tracker.update(frame, start + i / 30) for i, frame in enumerate(frames)]

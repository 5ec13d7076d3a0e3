"""Shapes, boxes, rotations and the camera model."""

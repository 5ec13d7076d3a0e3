"""Estimators: from an image and its landmarks to face attributes."""

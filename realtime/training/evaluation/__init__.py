"""Accuracy metrics and their plots."""

"""Gestures and totals, computed from the tracked faces of a whole run."""

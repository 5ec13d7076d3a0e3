"""Detectors, the tracker and its smoothing."""

"""Trainers of the fitters and of the confidence model."""

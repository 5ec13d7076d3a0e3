"""Trainers of the attribute estimators."""

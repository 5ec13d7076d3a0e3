"""Augmentation and synthetic training images."""

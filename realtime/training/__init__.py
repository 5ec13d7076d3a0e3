"""Data sets, augmentation, recipes and evaluation."""

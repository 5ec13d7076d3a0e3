"""Face detectors: from an image to boxes."""

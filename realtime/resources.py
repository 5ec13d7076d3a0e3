"""The location of the bundled models and the demo clip."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
MODELS_DIRECTORY = (_PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent) / "models"
"""Inside the package in a wheel, and next to the package in a clone."""

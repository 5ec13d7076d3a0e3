"""Writing Matplotlib figures to image files."""

import io
import threading
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from realtime.io.files import open_output, translate_os_error

FIGURE_DPI = 110
MATPLOTLIB_LOCK = threading.RLock()
"""Matplotlib is not thread-safe, and with --jobs reports are written in threads."""


def save_figure(figure: Figure, path: Path, overwrite: bool) -> None:
    """Write `figure` as a PNG. The file is opened only after rendering has succeeded."""
    buffer = io.BytesIO()
    with MATPLOTLIB_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # File names in any script.
        figure.savefig(buffer, format="png", dpi=FIGURE_DPI)
    with translate_os_error("write", path), open_output(path, overwrite) as file:
        file.write(buffer.getvalue())

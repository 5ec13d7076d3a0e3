"""Access to the data that the bundled models may be trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from realtime.errors import InputError

FREE_SOURCES = frozenset(
    {"congress", "fairface", "fairface_images", "london", "panoramas", "pointing04", "teachers"}
)
"""The sources whose terms permit any use of the trained weights. The model card credits each."""


@dataclass(frozen=True)
class FreeData:
    """The only way in which a bundled recipe locates its input."""

    roots: Sequence[Path]
    """Directories that hold a subdirectory for each source. The first match is used."""

    def get_directory(self, source: str) -> Path:
        if source not in FREE_SOURCES:
            raise InputError(f"source {source!r} is not free to train on")
        for root in self.roots:
            if (root / source).is_dir():
                return root / source
        raise InputError(f"no directory {source!r} in {', '.join(map(str, self.roots))}")

"""Suppression of the messages that native libraries print without a logging interface."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STDERR_DESCRIPTOR = 2


@contextmanager
def suppress_native_stderr() -> Iterator[None]:
    """Discard what any thread writes to the standard error descriptor within the block."""
    original_descriptor = os.dup(STDERR_DESCRIPTOR)
    try:
        with Path(os.devnull).open("wb") as null_device:
            os.dup2(null_device.fileno(), STDERR_DESCRIPTOR)
        yield
    finally:
        os.dup2(original_descriptor, STDERR_DESCRIPTOR)
        os.close(original_descriptor)

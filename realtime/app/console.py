"""Terminal output, and the logging handler that produces it."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from realtime.io.files import translate_stream_error

logger = logging.getLogger(__name__)


def print_message(line: str, to_stderr: bool = False) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    try:
        with translate_stream_error("to the terminal"):
            print(f"{line}\n", end="", file=stream, flush=True)  # One write: threads share it.
    except BrokenPipeError:  # The reader has exited, but the output files must be finished.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_error(error: Exception | str) -> None:
    print_message(f"aam: {error}", to_stderr=True)


class ConsoleHandler(logging.Handler):
    """Prints INFO records of `realtime.app` to standard output, and the rest to standard error."""

    def __init__(self, stdout_is_reserved: bool) -> None:
        super().__init__()
        self._stdout_is_reserved = stdout_is_reserved

    def emit(self, record: logging.LogRecord) -> None:
        is_report = record.name.startswith("realtime.app.") and record.levelno == logging.INFO
        print_message(record.getMessage(), to_stderr=self._stdout_is_reserved or not is_report)


@contextmanager
def log_to_console(stdout_is_reserved: bool = False) -> Iterator[None]:
    """Print the package's log records. `stdout_is_reserved` sends all of them to standard error."""
    package_logger = logging.getLogger("realtime")
    previous_handlers, previous_level = package_logger.handlers, package_logger.level
    package_logger.handlers = [ConsoleHandler(stdout_is_reserved)]
    package_logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        package_logger.handlers = previous_handlers
        package_logger.setLevel(previous_level)


def enable_compile_notice() -> None:
    """Log a notice when the first kernel is compiled."""
    from realtime.kernels.jit import register_compile_callback

    register_compile_callback(
        lambda: logger.warning("Compiling for this processor; this happens once.")
    )

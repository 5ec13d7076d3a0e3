"""Converts Ctrl-C and SIGTERM into a request to stop between two frames."""

import signal
import time
from typing import Any, Self

MIN_FORCE_DELAY_SECONDS = 1.0
"""A second signal after this delay stops at once. An earlier one is a wrapper's forwarded copy."""


class StopRequest:
    """Handles the signals for the duration of a `with` block."""

    def __init__(self) -> None:
        self.is_requested = False
        self.exit_status = 0
        """128 plus the signal's number, as a shell reports it."""
        self._request_time = 0.0
        self._previous_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        numbers = [signal.SIGINT, signal.SIGTERM]
        hang_up = getattr(signal, "SIGHUP", None)  # Sent when the terminal closes. Not on Windows.
        if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN:
            numbers.append(hang_up)
        self._previous_handlers = {
            number: signal.signal(number, self._handle_signal) for number in numbers
        }
        return self

    def __exit__(self, *_error: object) -> None:
        for number, handler in self._previous_handlers.items():
            signal.signal(number, handler)

    def _handle_signal(self, number: int, _frame: object) -> None:
        if not self.is_requested:
            self.is_requested, self.exit_status = True, 128 + number
            self._request_time = time.monotonic()
        elif time.monotonic() - self._request_time > MIN_FORCE_DELAY_SECONDS:
            raise KeyboardInterrupt

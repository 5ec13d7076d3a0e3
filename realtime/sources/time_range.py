"""The part of a source that is processed."""

import math
from numbers import Real

from realtime.errors import InputError


def parse_time_range(start: float | None, end: float | None) -> tuple[float, float]:
    """Validate `start` and `end`, and replace None with 0 and with infinity."""
    start, end = 0.0 if start is None else start, math.inf if end is None else end
    if not (isinstance(start, Real) and 0 <= start < math.inf):
        raise InputError(f"start must be a number of seconds from 0, got {start!r}")
    if not (isinstance(end, Real) and end > start):
        raise InputError(f"end must be a number of seconds above start ({start:g}), got {end!r}")
    return float(start), float(end)

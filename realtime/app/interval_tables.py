"""Reading of the alarm, annotation and summary tables that `aam score` compares."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from realtime.attention.scoring import SourceInterval
from realtime.attention.states import State
from realtime.errors import InputError
from realtime.io.spreadsheet import read_records
from realtime.outputs.table import unescape_text

MAX_SECONDS = 1e7
"""Over 100 days. A larger value is a date or in another unit."""
_UNIT_PATTERN = r"\s*(?:s|secs?|seconds)"
_HEADER_UNIT = re.compile(rf"\s*[(\[_ ]{_UNIT_PATTERN}[)\]]?$")
_TIME = re.compile(
    rf"\+?(?:(?:(\d{{1,4}}):)?(\d{{1,4}}):)?([\d.,]{{1,30}}(?:e[-+]?\d{{1,2}})?)(?:{_UNIT_PATTERN})?"
)
_MAY_BE_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")

LocatedRow = tuple[str, list[str]]


def read_intervals(path: Path) -> list[SourceInterval]:
    """Read a table with the columns `source`, `state`, `start` and `end`."""
    rows = _read_columns(path, ("source", "state", "start", "end"))
    separator = _find_decimal_separator(cell for _, cells in rows for cell in cells[2:])
    intervals = []
    for location, (source, state, start_text, end_text) in rows:
        start = _parse_seconds(start_text, separator, f"{location}: start")
        end = _parse_seconds(end_text, separator, f"{location}: end")
        if end < start:
            raise InputError(f"{location}: end ({end_text}) is before start ({start_text})")
        intervals.append(SourceInterval(source, _parse_state(state, location), start, end))
    return intervals


def read_durations(path: Path) -> dict[str, float]:
    """Read the duration of each source from a `--summary` table."""
    rows = _read_columns(path, ("source", "duration"))
    separator = _find_decimal_separator(duration for _, (_, duration) in rows)
    return {
        source: _parse_seconds(duration, separator, f"{location}: duration")
        for location, (source, duration) in rows
    }


def _read_columns(path: Path, columns: Sequence[str]) -> list[LocatedRow]:
    """Return the cells of `columns`, the first of which is `source`. Titles are skipped."""
    records = read_records(path, header_word=columns[0])
    for location, cells in records:
        header = _normalize_header(cells)
        if set(columns) <= set(header):
            if repeated := [column for column in columns if header.count(column) > 1]:
                raise InputError(f"{location}: the header has more than one {repeated[0]} column")
            break
    else:
        raise InputError(f"{path} has no header row with the columns {', '.join(columns)}")
    indices, rows = [header.index(column) for column in columns], []
    for location, cells in records:
        if cells[0].startswith("#") and not any(cells[1:]):
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{location}: more cells than the header has; quote cells with commas")
        values = [cells[index] if index < len(cells) else "" for index in indices]
        if not any(values) or _normalize_header(values) == list(columns):
            continue
        if "" in values:
            raise InputError(f"{location}: {columns[values.index('')]} is empty")
        rows.append((location, [unescape_text(values[0]), *values[1:]]))
    return rows


def _normalize_header(cells: Sequence[str]) -> list[str]:
    return [_HEADER_UNIT.sub("", cell[:100].lstrip("\ufeff# ").lower()) for cell in cells]


def _parse_state(text: str, location: str) -> State:
    try:
        return State(re.sub(r"[\s_-]+", "_", text.lower()).replace("micro_", "micro"))
    except ValueError:
        raise InputError(
            f"{location}: state must be one of {', '.join(State)}, got {text[:40]!r}"
        ) from None


def _find_decimal_separator(cells: Iterable[str]) -> str | None:
    """Return the separator that the table's unambiguous numbers use, or None if there are none."""
    separators = {
        match[1]
        for cell in cells
        if not _MAY_BE_GROUPED.fullmatch(cell) and (match := re.search(r"([.,])\d+$", cell[:40]))
    }
    return max(separators, key=",".__eq__, default=None)


def _parse_seconds(text: str, decimal_separator: str | None, name: str) -> float:
    """Parse seconds, M:SS or H:MM:SS, with a decimal point or comma. `name` is for messages."""
    invalid = InputError(f"{name} must be seconds, M:SS or H:MM:SS, got {text[:40]!r}")
    match = _TIME.fullmatch(re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", text[:60].lower()))
    if match is None:
        raise invalid
    hours, minutes, number = match.groups()
    if grouped := _GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    elif (
        not minutes
        and _MAY_BE_GROUPED.fullmatch(number)
        and number[-4] != (decimal_separator or ".")
    ):
        raise InputError(
            f"{name} is ambiguous, got {text!r}: write it without thousands separators"
        )
    try:
        seconds = float(number.replace(",", "."))
    except ValueError:
        raise invalid from None
    if seconds > MAX_SECONDS or (minutes and seconds >= 60) or (hours and int(minutes) >= 60):
        raise invalid
    return 3600 * int(hours or 0) + 60 * int(minutes or 0) + seconds

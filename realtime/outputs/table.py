"""CSV tables that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from realtime.io.line_writer import LineWriter

FLOAT_DIGITS = 3
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "\n")
"""A spreadsheet may evaluate a cell that starts with one of these."""

Row = Mapping[str, Any]


class Table(NamedTuple):
    """A table that all sources of a batch share."""

    path: Path | None
    """None if the table was not requested."""
    columns: Sequence[str]
    """The columns after `source`."""


def escape_text(text: str) -> str:
    """Prefix an apostrophe to `text` if a spreadsheet could take it for a formula."""
    return f"'{text}" if text.lstrip("' ").startswith(FORMULA_PREFIXES) else text


def unescape_text(cell: str) -> str:
    """Invert `escape_text`."""
    return cell[1:] if escape_text(cell[1:]) == cell else cell


class TableWriter(LineWriter):
    """Writes the header when it is opened. None and absent values are empty cells."""

    def __init__(self, path: Path, columns: Sequence[str], overwrite: bool) -> None:
        super().__init__(path, overwrite)
        self._columns = columns
        self.write(",".join(columns))

    def write_rows(self, rows: Iterable[Row]) -> None:
        if lines := [self._format_row(row) for row in rows]:
            # A file name need not be valid UTF-8.
            self.write("\n".join(lines).encode(errors="backslashreplace").decode())

    def _format_row(self, row: Row) -> str:
        return ",".join(_format_cell(row.get(column)) for column in self._columns)


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:z.{FLOAT_DIGITS}f}"
    if not isinstance(value, str):
        return "" if value is None else str(int(value))
    # Some locales split cells at semicolons and tabs too, which would expose a formula after one.
    needs_quotes = ";" in value or "\t" in value
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL if needs_quotes else csv.QUOTE_MINIMAL)
    writer.writerow([escape_text(value)])
    return buffer.getvalue().removesuffix("\r\n") if value else ""

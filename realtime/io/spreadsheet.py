"""Reading of CSV files as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from realtime.errors import InputError
from realtime.io.files import translate_os_error

MAX_TABLE_BYTES = 100_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""Of Excel's "CSV UTF-8", "Unicode Text" and "CSV"."""
DELIMITERS = ",;\t|"
_ZIP_SIGNATURE = b"PK\x03\x04"


def read_records(path: Path, header_word: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each row that is not empty as its location, for messages, and its stripped cells.

    The delimiter is the most frequent one in the lines that contain `header_word`, if any do.
    """
    with translate_os_error("read", path), path.open("rb") as file:
        data = file.read(MAX_TABLE_BYTES + 1)
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB")
    match = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if match is None or data.startswith(_ZIP_SIGNATURE):
        raise InputError(f"{path} is not a CSV file: save it as CSV UTF-8")
    text = str(match)
    header_lines = "".join(line for line in text.lower().splitlines() if header_word in line)
    delimiter = max(DELIMITERS, key=(header_lines or text).count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield f"{path}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None

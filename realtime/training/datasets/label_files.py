"""Pose labels, and the person in each image, from a `labels.csv`."""

from pathlib import Path
from typing import NamedTuple

from realtime.errors import InputError
from realtime.estimators.pose_label import LABELS, NO_LABEL
from realtime.io.spreadsheet import read_records

LABEL_FILE_NAME = "labels.csv"
REQUIRED_COLUMNS = ("file", "label")


class LabelRow(NamedTuple):
    location: str
    """The file and line, for messages."""
    image_name: str
    label: int
    person: str


def read_labels(path: Path) -> list[LabelRow]:
    """Rows above the header are skipped. Without a header, the columns are REQUIRED_COLUMNS."""
    records, header = list(read_records(path, header_word="label")), list(REQUIRED_COLUMNS)
    for index, (_, cells) in enumerate(records):
        if set(REQUIRED_COLUMNS) <= set(names := [cell.lower() for cell in cells]):
            header, records = names, records[index + 1 :]
            break
    rows = []
    for location, cells in records:
        values = dict(zip(header, cells, strict=False))
        name = values.get("label", "")
        if name and name.lower() not in LABELS:
            raise InputError(
                f"{location}: label must be left, front or right, under the header `file,label`, "
                f"got {name[:30]!r}"
            )
        label = LABELS.index(name.lower()) if name else NO_LABEL
        rows.append(LabelRow(location, values.get("file", ""), label, values.get("person", "")))
    return rows

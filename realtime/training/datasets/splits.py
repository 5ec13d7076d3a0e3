"""Which people of the public sets are trained on, and which are held out for tests."""

import csv
from pathlib import Path

LONDON_TEST_INTERVAL = 2
POINTING_TEST_INTERVAL = 5
CONGRESS_TEST_INTERVAL = 5
"""The last of each so many people, in sorted order, is a test person."""


def read_rows(directory: Path) -> list[dict[str, str]]:
    with (directory / "labels.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _split_by_person(directory: Path, test: bool, interval: int) -> list[dict[str, str]]:
    rows = read_rows(directory)
    test_people = sorted({row["person"] for row in rows})[interval - 1 :: interval]
    return [row for row in rows if (row["person"] in test_people) == test]


def split_london(directory: Path, test: bool) -> list[dict[str, str]]:
    return _split_by_person(directory, test, LONDON_TEST_INTERVAL)


def split_pointing(directory: Path, test: bool) -> list[dict[str, str]]:
    return _split_by_person(directory, test, POINTING_TEST_INTERVAL)


def split_congress(directory: Path, test: bool) -> list[Path]:
    """Each portrait shows a different person."""
    paths = enumerate(sorted(directory.glob("*.jpg")), start=1)
    return [path for number, path in paths if (number % CONGRESS_TEST_INTERVAL == 0) == test]

"""The landmarks of one image, from a `.pts` or an `.asf` file."""

import re
from pathlib import Path

import numpy as np

from realtime.aam.workspace import MAX_POINTS
from realtime.errors import InputError
from realtime.training.datasets.annotation import Landmarks, parse_coordinate
from realtime.training.datasets.data_files import read_text

LANDMARK_SUFFIXES = (".pts", ".asf")


def read_landmarks(path: Path) -> Landmarks:
    """`.pts` counts pixels from 1, and `.asf` holds fractions of the image."""
    is_asf = path.suffix.lower() == ".asf"
    count_pattern = r"(\d{1,9})" if is_asf else r"(?i)n_points\s*:?\s*(\d{1,9})"
    points: list[list[float]] = []
    declared_count, declaration_location = None, ""
    for line_number, line in enumerate(read_text(path).split("\n"), start=1):
        line = line.partition("#")[0].strip("{} \t\ufeff")
        location, fields = f"{path}, line {line_number}", line.replace(",", " ").split()
        if not fields or line.lower().startswith("version"):
            continue
        if not points and (match := re.fullmatch(count_pattern, line)):
            declared_count, declaration_location = int(match[1]), location
        elif not is_asf:
            points.append(_parse_point(fields, location))
        elif len(fields) > 3 and fields[0].isdigit() and fields[1].isdigit():  # Not the image name.
            points.append(_parse_point(line.split()[2:4], location))
        if len(points) > MAX_POINTS:
            raise InputError(f"{location}: over the limit of {MAX_POINTS} points")
    if declared_count not in (None, len(points)):
        raise InputError(
            f"{declaration_location}: declares {declared_count} points, but {len(points)} follow"
        )
    if not points:
        raise InputError(f"{path}, line 1: there are no points")
    return Landmarks(path, str(path), np.array(points) - (0 if is_asf else 1), is_asf)


def _parse_point(fields: list[str], location: str) -> list[float]:
    if len(fields) != 2:
        raise InputError(f"{location}: expected two numbers, x and y, with . as the decimal mark")
    return [parse_coordinate(field, location) for field in fields]

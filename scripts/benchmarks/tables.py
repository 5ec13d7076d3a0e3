"""Markdown tables, and the formatting of their cells."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

NOT_MEASURED = "–"
METHOD_LINE_LENGTH = 110


class Table(NamedTuple):
    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """An empty cell is shown as `NOT_MEASURED`."""
    is_in_model_card: bool = False

    def format_markdown(self) -> str:
        rows = [self.header, *([cell or NOT_MEASURED for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
        method = textwrap.fill(self.method, METHOD_LINE_LENGTH, break_on_hyphens=False)
        return "\n".join([f"## {self.title}", "", method, "", *lines])


def format_percentage(outcomes: Iterable[object]) -> str:
    """Format the percentage of `outcomes` that are truthy."""
    flags = [bool(outcome) for outcome in outcomes]
    return f"{100 * np.mean(flags):.1f}%" if flags else ""


def format_mean(values: Iterable[float], digits: int = 2) -> str:
    """Format the mean of the `values` that are not NaN."""
    valid_values = [value for value in values if not np.isnan(value)]
    return f"{np.mean(valid_values):.{digits}f}" if valid_values else ""


def format_mean_and_coverage(values: np.ndarray, unit: str = "") -> str:
    """Format the mean and the percentage of faces found. NaN marks a face that was not found."""
    is_found = ~np.isnan(values)
    if not is_found.any():
        return "none found" if len(values) else ""
    return f"{format_mean(values)}{unit} on {format_percentage(is_found)}"

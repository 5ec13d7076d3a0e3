"""`aam score`: recall, false alarms and delay against a user's annotations."""

import logging
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from statistics import median

from realtime.app.console import print_message
from realtime.app.interval_tables import read_durations, read_intervals
from realtime.attention.scoring import SourceInterval, StateScore, score_alarms
from realtime.drawing.text_format import format_count, format_time
from realtime.errors import InputError

HEADER = (
    "state",
    "annotated",
    "detected",
    "recall",
    "alarms",
    "false_alarms",
    "false_per_hour",
    "median_delay",
    "max_delay",
)
MAX_LISTED_SOURCES = 5

logger = logging.getLogger(__name__)


def score_tables(
    alarms_path: Path, annotations_path: Path, summary_path: Path | None, tolerance_seconds: float
) -> None:
    alarms, annotations = read_intervals(alarms_path), read_intervals(annotations_path)
    durations = read_durations(summary_path) if summary_path else {}
    alarm_sources = {alarm.source for alarm in alarms}
    names = _match_sources({item.source for item in annotations}, alarm_sources | set(durations))
    # A repeated row is not a second event.
    annotations = sorted({item._replace(source=names[item.source]) for item in annotations})
    annotated_sources = set(names.values())
    if summary_path and (unknown := (alarm_sources | annotated_sources) - set(durations)):
        raise InputError(f"{summary_path} has no row for {_list_sources(unknown)}")
    if not summary_path and (unmatched := annotated_sources - alarm_sources):
        logger.warning("annotated, but without any alarm: %s", _list_sources(unmatched))
    if unannotated := alarm_sources - annotated_sources:
        logger.warning("not annotated, so all alarms are false: %s", _list_sources(unannotated))

    durations = durations or _estimate_durations([*alarms, *annotations])
    total_seconds = sum(durations.values())
    scores = score_alarms(alarms, annotations, tolerance_seconds)
    rows = [HEADER, *(_format_score(score, total_seconds / 3600) for score in scores)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for state, *cells in rows:
        print_message("  ".join([state.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    footer = f"{format_count(len(durations), 'source')}, {format_time(total_seconds)} in total"
    if not summary_path:
        footer += " up to each one's last row; pass --summary for the exact durations"
    print_message(footer)


def _match_sources(names: Iterable[str], sources: Collection[str]) -> dict[str, str]:
    """Map each of `names` to the one of `sources` that it identifies, or else to itself.

    Leading directories may be missing on either side, and the name may have no extension.
    """
    by_file_name = defaultdict(list)
    for source in sources:
        file_name = _split_path(source)[-1]
        for key in {file_name, posixpath.splitext(file_name)[0]}:
            by_file_name[key].append(source)
    matches = {}
    for name in names:
        if name in sources:
            matches[name] = name
            continue
        *directories, file_name = _split_path(name)
        candidates = [
            source
            for source in by_file_name[file_name] or by_file_name[posixpath.splitext(file_name)[0]]
            if all(map(str.__eq__, reversed(directories), reversed(_split_path(source)[:-1])))
        ]
        if len(candidates) > 1:
            raise InputError(f"the annotated source {name!r} could be {_list_sources(candidates)}")
        matches[name] = candidates[0] if candidates else name
    return matches


def _split_path(name: str) -> list[str]:
    normalized = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")
    return posixpath.normpath(normalized).split("/")


def _estimate_durations(intervals: Iterable[SourceInterval]) -> dict[str, float]:
    """Return the last end of each source, which is a lower bound on its duration."""
    durations: dict[str, float] = defaultdict(float)
    for interval in intervals:
        durations[interval.source] = max(durations[interval.source], interval.end)
    return durations


def _format_score(score: StateScore, hours: float) -> Sequence[str]:
    delays = score.delays
    return (
        score.state,
        str(score.annotation_count),
        str(len(delays)),
        f"{len(delays) / score.annotation_count:.1%}" if score.annotation_count else "-",
        str(score.alarm_count),
        str(score.false_alarm_count),
        f"{score.false_alarm_count / hours:.2f}" if hours else "-",
        f"{median(delays):z.2f}" if delays else "-",
        f"{max(delays):z.2f}" if delays else "-",
    )


def _list_sources(sources: Collection[str]) -> str:
    text = ", ".join(map(repr, sorted(sources)[:MAX_LISTED_SOURCES]))
    extra_count = len(sources) - MAX_LISTED_SOURCES
    return f"{text} and {extra_count} more" if extra_count > 0 else text

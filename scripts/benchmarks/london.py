"""Table rows for the test people of london, in total and by view or group."""

from collections.abc import Callable

from benchmarks.context import BenchmarkContext
from benchmarks.ground_truth import Detections, Row, create_row_source, get_first_faces
from benchmarks.tables import format_percentage
from realtime.results import Face
from realtime.training.datasets import splits

Predicate = Callable[[Face | None, Row], bool]
HEADER = ("images", "count", "ours", "Face Mesh")


class LondonPortraits:
    """Either the profiles, or the front and three-quarter views."""

    def __init__(self, context: BenchmarkContext, is_profile: bool) -> None:
        directory = context.data_directory / "london"
        rows = splits.split_london(directory, test=True)
        self._rows = context.sample_evenly(
            [row for row in rows if (row["view"] == "profile") == is_profile]
        )
        self._comparison = context.fit_images(create_row_source(directory, self._rows))

    def build_row(self, name: str, predicate: Predicate, **filters: str) -> list[str]:
        """Score `predicate` on the images whose labels match `filters`."""
        indices = [index for index, row in enumerate(self._rows) if filters.items() <= row.items()]

        def format_score(detections: Detections) -> str:
            faces = get_first_faces(detections)
            return format_percentage(predicate(faces[i], self._rows[i]) for i in indices)

        return [name, str(len(indices)), *self._comparison.format_cells(format_score)]

    def build_grouped_rows(self, column: str, predicate: Predicate) -> list[list[str]]:
        values = sorted({row[column] for row in self._rows})
        return [self.build_row(f"… {value}", predicate, **{column: value}) for value in values]

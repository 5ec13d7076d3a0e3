"""Plans a job for each source, and validates the output paths."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from realtime.app.hook import Command
from realtime.errors import InputError
from realtime.io.files import STANDARD_OUTPUT, check_outputs, deduplicate_names, make_directory
from realtime.outputs.registry import OUTPUT_KINDS
from realtime.sources.expansion import list_sequence_images
from realtime.sources.source import CameraMode
from realtime.sources.specifiers import get_source_stem, is_file

SAVED_RESULTS_SUFFIXES = (".jsonl", ".ndjson", ".json")


class JobSettings(NamedTuple):
    """The settings that all jobs of one invocation share."""

    command: Command
    tracker_options: Mapping[str, Any]
    camera_mode: CameraMode
    addresses: Mapping[str, str]
    """The HOST:PORT of each socket output, by kind."""
    overwrite: bool
    skip_existing: bool
    start: float
    end: float | None

    @property
    def table_paths(self) -> dict[str, Path]:
        """The requested batch tables, by kind."""
        return {kind: table.path for kind, table in self.command.tables.items() if table.path}


class Job(NamedTuple):
    source: str
    output_stem: str
    output_paths: Mapping[str, Path]
    """By kind: the keys of `OUTPUT_KINDS`, and the command's own."""
    output_directory: Path | None
    settings: JobSettings

    @property
    def is_replay(self) -> bool:
        return is_file(self.source) and self.source.lower().endswith(SAVED_RESULTS_SUFFIXES)

    @property
    def needs_images(self) -> bool:
        """Whether an output or the hook reads the pixels of the frames."""
        kinds = (kind for name, kind in OUTPUT_KINDS.items() if name in self.output_paths)
        return self.settings.command.needs_images or any(kind.needs_images for kind in kinds)


def plan_jobs(
    sources: Sequence[str],
    output_paths: Mapping[str, Path],
    output_directory: Path | None,
    other_inputs: Sequence[Path],
    settings: JobSettings,
) -> list[Job]:
    """Return one job for each source. No two share an output, and no output is an input."""
    _check_suffixes(output_paths)
    files = [Path(source) for source in sources if is_file(source)]
    if len(sources) > 1:
        if len(files) < len(sources):
            raise InputError("several sources must all be files: a camera never ends")
        if kind := next(iter(settings.addresses), None):
            raise InputError(f"--{kind} takes one source at a time")
        if output_paths and output_directory is None:
            raise InputError("several sources need --out DIR, so that each has its own files")
    stems = deduplicate_names([get_source_stem(source) for source in sources])
    if output_directory is None:
        if settings.skip_existing:
            raise InputError("--skip-existing requires --out DIR")
        job_paths = [output_paths] * len(sources)
    else:
        if STANDARD_OUTPUT in output_paths.values():
            raise InputError("--out writes files, so no output can go to standard output (-)")
        make_directory(output_directory)
        job_paths = [_build_paths(output_directory, stem, output_paths) for stem in stems]
    # An output that exists fails only its own job, when that job starts.
    all_paths = [path for paths in (*job_paths, settings.table_paths) for path in paths.values()]
    images = [image for path in files for image in list_sequence_images(path)]
    check_outputs(all_paths, [*files, *images, *other_inputs], overwrite=True)
    return [
        Job(*values, output_directory, settings)
        for values in zip(sources, stems, job_paths, strict=True)
    ]


def _check_suffixes(output_paths: Mapping[str, Path]) -> None:
    for kind, path in output_paths.items():
        suffix = OUTPUT_KINDS[kind].required_suffix if kind in OUTPUT_KINDS else ""
        if not path.name.lower().endswith(suffix):
            raise InputError(
                f"--{kind} writes {suffix[1:].upper()}, so {path} must end in {suffix}"
            )


def _build_paths(directory: Path, stem: str, output_paths: Mapping[str, Path]) -> dict[str, Path]:
    """Use each option's file name as a suffix: `--video overlay.mp4` gives STEM.overlay.mp4."""
    suffixes = {name: name for name, kind in OUTPUT_KINDS.items() if kind.is_default}
    suffixes |= {kind: path.name for kind, path in output_paths.items()}
    return {kind: directory / f"{stem}.{suffix}" for kind, suffix in suffixes.items()}

"""`aam fit`: fits images, and prints, writes and draws their faces."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from realtime.app.console import enable_compile_notice, print_error, print_message
from realtime.app.signals import StopRequest
from realtime.drawing.annotate import draw_faces
from realtime.drawing.text_format import format_count
from realtime.errors import InputError
from realtime.io.files import (
    STANDARD_INPUT,
    STANDARD_OUTPUT,
    check_outputs,
    deduplicate_names,
    is_stream,
    make_directory,
)
from realtime.io.image_suffixes import IMAGE_SUFFIXES
from realtime.io.images import read_image, translate_memory_error, write_image
from realtime.io.line_writer import LineWriter
from realtime.outputs.jsonl import format_json_line
from realtime.results import Face
from realtime.serialization.loader import load_model
from realtime.sources.expansion import expand_sources
from realtime.sources.urls import is_url, redact_url
from realtime.tracking.single_image import fit


def fit_images(
    names: Sequence[str],
    fit_keywords: Mapping[str, Any],
    jsonl_path: Path | None,
    output_directory: Path | None,
    other_inputs: Sequence[Path],
    overwrite: bool,
) -> int:
    """Return the exit status. An unreadable image does not stop the others."""
    if url := next(filter(is_url, names), None):
        raise InputError(f"{redact_url(url)} is a URL: `aam fit` reads files")
    names = expand_sources(names, "image", [output_directory] if output_directory else [])
    image_paths = [Path(name) for name in names]
    copy_paths = _build_copy_paths(image_paths, output_directory) if output_directory else []
    check_outputs(
        [*copy_paths, *filter(None, [jsonl_path])], [*image_paths, *other_inputs], overwrite
    )
    enable_compile_notice()
    model = load_model(fit_keywords["model"])
    any_failed, pending_lines, writer = False, [], None
    with StopRequest() as stop, suppress(BrokenPipeError), ExitStack() as stack:
        if jsonl_path and (jsonl_path == STANDARD_OUTPUT or is_stream(jsonl_path)):
            writer = stack.enter_context(LineWriter(jsonl_path, overwrite))
        for index, name in enumerate(names):
            if stop.is_requested:
                break
            try:
                with translate_memory_error(name):
                    image = read_image(image_paths[index])
                    faces = fit(image, **{**fit_keywords, "model": model})
                    if copy_paths:
                        image = draw_faces(image, faces, mirrored=fit_keywords["mirrored"])
            except InputError as error:
                print_error(error)
                any_failed = True
                pending_lines.append(format_json_line([], file=name, error=str(error)))
            else:
                pending_lines.append(format_json_line(faces, file=name))
                # A file is opened only now, so that a mistyped name replaces nothing.
                if jsonl_path and writer is None:
                    writer = stack.enter_context(LineWriter(jsonl_path, overwrite))
                if jsonl_path != STANDARD_OUTPUT:
                    print_message(f"{name}: {_describe_faces(faces)}")
                if copy_paths:
                    write_image(copy_paths[index], image, overwrite)
            if writer:
                writer.write("\n".join(pending_lines))
            if writer or not jsonl_path:
                pending_lines.clear()
    return stop.exit_status or int(any_failed)


def _build_copy_paths(image_paths: Sequence[Path], output_directory: Path) -> list[Path]:
    make_directory(output_directory)
    stems = deduplicate_names(
        ["stdin" if path == STANDARD_INPUT else path.stem for path in image_paths]
    )
    return [
        output_directory
        / (stem + (path.suffix if path.suffix.lower() in IMAGE_SUFFIXES else ".png"))
        for stem, path in zip(stems, image_paths, strict=True)
    ]


def _describe_faces(faces: Sequence[Face]) -> str:
    descriptions = ", ".join(f"{face.label or 'face'} {face.confidence:.0%}" for face in faces)
    return f"{format_count(len(faces), 'face')} ({descriptions})" if faces else "no face"

"""Measure speed and accuracy against MediaPipe and dlib, and print Markdown tables."""

import argparse
import ast
import os
import platform
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks.processes import pin_to_one_core

REPOSITORY_DIRECTORY = Path(__file__).resolve().parents[2]
MODEL_CARD_PATH = REPOSITORY_DIRECTORY / "models" / "README.md"
DOCS_PATH = REPOSITORY_DIRECTORY / "docs" / "benchmark.md"


def list_sections() -> dict[str, str]:
    """Map each section's name to its description, without importing it."""
    paths = sorted(Path(__file__).with_name("sections").glob("[!_]*.py"))
    docstrings = {path.stem: ast.get_docstring(ast.parse(path.read_bytes())) for path in paths}
    return {name: (text or "").partition("\n")[0] for name, text in docstrings.items()}


def parse_arguments() -> argparse.Namespace:
    sections = list_sections()
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:17}{text}" for name, text in sections.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_argument = parser.add_argument
    add_argument("sections", nargs="*", metavar="SECTION", help="sections to run (default: all)")
    add_argument("--skip", nargs="+", default=[], metavar="SECTION", help="sections to leave out")
    add_argument(
        "--data",
        type=Path,
        default=REPOSITORY_DIRECTORY.parent / "shared" / "data",
        metavar="DIR",
        help="the test data, with `cases` as its sibling (default: ../shared/data)",
    )
    add_argument(
        "--fairface",
        type=Path,
        metavar="DIR",
        help="FairFace's `val` and val_labels.csv (default: fairface_images in the test data)",
    )
    add_argument("--model", metavar="FILE", help="default: the bundled model")
    add_argument(
        "--cache",
        type=Path,
        default=REPOSITORY_DIRECTORY / ".benchmark" / "cache",
        metavar="DIR",
        help="the peers' accuracy results and their log (default: .benchmark/cache)",
    )
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--limit", type=int, metavar="N", help="use N images or frames per input")
    extent.add_argument("--update-docs", action="store_true", help="rewrite docs/benchmark.md")
    peers = parser.add_mutually_exclusive_group()
    peers.add_argument("--peers", type=Path, metavar="PYTHON", help="the peers' interpreter")
    peers.add_argument("--no-peers", action="store_true", help="show only their cached results")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections + arguments.skip if name not in sections]:
        parser.error(f"unknown section {unknown[0]!r}: choose from {', '.join(sections)}")
    if arguments.limit is not None and arguments.limit < 2:
        parser.error(f"--limit must be at least 2, got {arguments.limit}")
    if not (arguments.data / "videos").is_dir():
        parser.error(f"no test data in {arguments.data}: pass --data")
    if arguments.peers and not arguments.peers.is_file():
        parser.error(f"no Python interpreter at {arguments.peers}")
    if arguments.update_docs and (arguments.model or arguments.no_peers):
        parser.error("--update-docs needs the bundled model and the peers")
    arguments.sections = [n for n in arguments.sections or sections if n not in arguments.skip]
    return arguments


def describe_hardware() -> str:
    if not hasattr(os, "sched_setaffinity"):
        return f"One unpinned thread on {platform.processor()}"
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"One core of {next(names, platform.machine())}"


def main() -> None:
    arguments = parse_arguments()
    pin_to_one_core()  # NumPy and OpenCV read their thread limits on import
    from benchmarks.context import BenchmarkContext
    from benchmarks.docs import update_block
    from benchmarks.peers import Peers, create_environment
    from realtime.errors import InputError

    python = None
    if not arguments.no_peers:
        python = arguments.peers or create_environment(REPOSITORY_DIRECTORY / ".benchmark/peers")

    def publish_block(name: str, text: str, path: Path = DOCS_PATH) -> None:
        print(f"{text}\n", flush=True)
        if arguments.update_docs:
            update_block(path, name, text)

    notice = f" Partial run with --limit {arguments.limit}." if arguments.limit else ""
    publish_block("hardware", f"{describe_hardware()}, Python {platform.python_version()}.{notice}")
    with closing(Peers(python, arguments.cache)) as peers:
        context = BenchmarkContext(
            arguments.data.resolve(), arguments.model, peers, arguments.limit, arguments.fairface
        )
        for name in arguments.sections:
            start_time = time.perf_counter()
            try:
                tables = list(import_module(f"benchmarks.sections.{name}").measure_section(context))
                for path, is_card in (DOCS_PATH, False), (MODEL_CARD_PATH, True):
                    texts = [t.format_markdown() for t in tables if t.is_in_model_card == is_card]
                    if texts:
                        publish_block(name, "\n\n".join(texts), path)
            except InputError as error:
                sys.exit(f"{name}: {error}")
            print(f"({name} took {time.perf_counter() - start_time:.0f} s)\n", file=sys.stderr)


if __name__ == "__main__":
    main()

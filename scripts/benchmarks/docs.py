"""The generated blocks of docs/benchmark.md."""

from pathlib import Path

END_MARKER = "<!-- end -->"


def update_block(path: Path, name: str, text: str) -> None:
    """Replace the block `name` of the Markdown file `path` with `text`, or append a new block."""
    start_marker = f"<!-- benchmark: {name} -->"
    before, marker, remainder = path.read_text(encoding="utf-8").partition(start_marker)
    after = remainder.split(END_MARKER, 1)[1] if marker else "\n"
    block = f"{start_marker}\n\n{text}\n\n{END_MARKER}"
    path.write_text(f"{before.rstrip()}\n\n{block}{after}", encoding="utf-8")

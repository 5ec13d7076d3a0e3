"""docs/papers.md maps each step of the papers to a function that exists."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_every_mapped_function_is_defined_in_its_file():
    text = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")
    entries = re.findall(r"`([\w/]+\.py)`: ((?:`\w+`(?:, )?)+)", text)
    assert len(entries) >= 15
    for path, names in entries:
        source = (ROOT / "realtime" / path).read_text(encoding="utf-8")
        for name in re.findall(r"\w+", names):
            assert f"def {name}(" in source, f"{path} has no {name}"

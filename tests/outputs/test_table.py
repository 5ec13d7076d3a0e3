"""Tables stay data when a spreadsheet opens them."""

import csv

from hypothesis import given
from hypothesis import strategies as st

from realtime.outputs.table import TableWriter, escape_text, unescape_text


def test_formula_text_is_escaped_and_numbers_are_not(tmp_path):
    names = ["=1+1.mp4", "+a", "-a", "@a", " =a", 'a,"b"\nc', "a;=b", "\udcff.mp4"]
    with TableWriter(tmp_path / "a.csv", ["source", "value", "absent"], False) as table:
        table.write_rows({"source": name, "value": -1.23456} for name in names)
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    expected = ["'=1+1.mp4", "'+a", "'-a", "'@a", "' =a", 'a,"b"\nc', "a;=b", "\\udcff.mp4"]
    assert header == ["source", "value", "absent"]
    assert rows == [[name, "-1.235", ""] for name in expected]
    assert b'"a;=b"' in (tmp_path / "a.csv").read_bytes()


@given(st.text("=+-@' \ta", max_size=4))
def test_escaping_is_reversible(text):
    assert not escape_text(text).startswith(tuple("=+-@\t"))
    assert unescape_text(escape_text(text)) == text

"""Outputs are created exclusively, and special files are never replaced."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from realtime.errors import InputError
from realtime.io import files
from realtime.io.files import check_outputs, translate_stream_error
from realtime.io.images import write_image
from realtime.io.line_writer import LineWriter
from realtime.outputs.video import VideoWriter
from support.streaming import encode_number


@pytest.mark.parametrize(
    "open_writer",
    [
        lambda path: LineWriter(path, overwrite=False),
        lambda path: VideoWriter(path, 25, overwrite=False),
        lambda path: write_image(path, encode_number(1), overwrite=False),
    ],
)
def test_output_created_after_the_check_is_not_replaced(tmp_path, open_writer):
    path = tmp_path / "output.png"
    check_outputs([path], [], overwrite=False)
    assert list(tmp_path.iterdir()) == []
    path.write_text("another run")
    with pytest.raises(InputError, match="exists: pass --overwrite"):
        open_writer(path)
    assert path.read_text() == "another run"


def test_overwrite_replaces_the_content(tmp_path):
    (tmp_path / "a.csv").write_text("a longer old line\n")
    with LineWriter(tmp_path / "a.csv", overwrite=True) as writer:
        writer.write("new")
    assert (tmp_path / "a.csv").read_text() == "new\n"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_fifo_is_written_without_overwrite_and_stays_a_fifo(tmp_path):
    path = tmp_path / "fifo"
    os.mkfifo(path)
    with ThreadPoolExecutor() as executor:
        content = executor.submit(path.read_text)
        with LineWriter(path, overwrite=False) as writer:
            writer.write("line")
    assert content.result() == "line\n" and path.is_fifo()


@pytest.mark.parametrize(("platform", "error"), [("win32", BrokenPipeError), ("linux", InputError)])
def test_einval_is_a_closed_pipe_only_on_windows(monkeypatch, platform, error):
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform=platform))
    with pytest.raises(error), translate_stream_error("standard output"):
        raise OSError(errno.EINVAL, "Invalid argument")

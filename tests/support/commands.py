"""Runs `aam` in the test's process."""

from typing import NamedTuple

import pytest

from realtime.cli import main


class CommandResult(NamedTuple):
    status: int
    stdout: str
    error_lines: list[str]


def run_aam(capfd, *arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(list(map(str, arguments)))
    stdout, stderr = capfd.readouterr()
    error_lines = [line for line in stderr.splitlines() if "Compiling" not in line]
    return CommandResult(exit_info.value.code, stdout, error_lines)

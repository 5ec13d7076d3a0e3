"""The thresholds of `aam drive` for each source: config files and command-line options."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from realtime.attention.thresholds import Thresholds, parse_config
from realtime.errors import InputError
from realtime.io.files import translate_os_error

MAX_CONFIG_CHARACTERS = 100_000
"""A config with every key and a comment for each has about 2,000."""


def read_config(path: Path, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return `defaults`, updated with the values of a TOML file and validated."""
    try:
        with translate_os_error("read", path), path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CONFIG_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} isn't UTF-8 text: save it as UTF-8") from None
    if len(text) > MAX_CONFIG_CHARACTERS:
        raise InputError(f"{path} has more than {MAX_CONFIG_CHARACTERS:,} characters")
    try:
        values = {**defaults, **parse_config(text)}
        Thresholds(**values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return values


def load_thresholds(
    source: str, config_values: Mapping[str, Any], option_values: Mapping[str, Any]
) -> Thresholds:
    """Apply `config_values`, then NAME.toml if it is beside the source, then `option_values`."""
    path = Path(source)
    if path.is_file() and (source_config := path.with_suffix(".toml")).exists():
        config_values = read_config(source_config, config_values)
    return Thresholds(**{**config_values, **option_values})

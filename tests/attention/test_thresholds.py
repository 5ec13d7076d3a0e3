import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

from realtime.attention.thresholds import Thresholds
from realtime.errors import InputError


@pytest.mark.parametrize("value", ["[0, 0, 0.5, 1]", '"0, 0, 0.5, 1"'])
def test_region_is_read_from_array_or_text(value):
    assert Thresholds.from_toml(f"driver_region = {value}").driver_region == (0, 0, 0.5, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("asleep_second = 2", "'asleep_second': did you mean asleep_seconds"),
        ("zzz = 2", "unknown key 'zzz'"),
        ("[driver]\nyawns = 2", "table 'driver'"),
        ("asleep_seconds = '3'", "asleep_seconds must be a number .* got '3'"),
        ("asleep_seconds = -1", "asleep_seconds .* got -1"),
        ("asleep_seconds = nan", "asleep_seconds .* got nan"),
        ("yaw_degrees = true", "yaw_degrees .* got True"),
        ("yawns = 2.5", "yawns must be an integer"),
        ("drowsy_seconds = 90", "drowsy_seconds .* drowsy_window_seconds"),
        ("\nasleep_seconds = 2,5", "TOML.* line 2"),
        ("driver_region = [0, 0, 320, 480]", "driver_region .* fractions"),
        ("driver_region = [0.5, 0, 0.5, 1]", "LEFT < RIGHT"),
        ("driver_region = [0, 0, 1]", r"got \[0, 0, 1\]"),
        ("driver_region = 'left'", "got 'left'"),
        ("driver_region = 1", "got 1"),
    ],
)
def test_invalid_key_or_value_is_named(text, message):
    with pytest.raises(InputError, match=message):
        Thresholds.from_toml(text)


def test_documented_defaults_match_thresholds():
    manual = (Path(__file__).parents[2] / "docs" / "driver.md").read_text(encoding="utf-8")
    listing = manual.split("```toml")[1].split("```")[0]
    assert tomllib.loads(listing) | {"driver_region": None} == asdict(Thresholds())

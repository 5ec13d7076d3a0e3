"""Rebuild every file in models/ from free data. Needs the train extra and OpenVINO.

It resumes after the last finished step. Name steps to run them again.
"""

import argparse
import logging
import math
import os
import sys
from pathlib import Path

from realtime.errors import InputError
from realtime.training.datasets.free_data import FreeData
from realtime.training.recipes.bundled.rebuild import Rebuild

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_argument = parser.add_argument
    add_argument("steps", nargs="*", help="by default, all that are unfinished")
    add_argument("--data", type=Path, action="append", help="a directory of sources; repeatable")
    add_argument("--work", type=Path, default=ROOT / "build" / "training", help="for step results")
    add_argument("--out", type=Path, default=ROOT / "models", help="for the models and the clip")
    add_argument("--workers", type=int, default=os.cpu_count(), help="the number of processes")
    add_argument("--fraction", type=float, default=1.0, help="of the pool sizes and batch counts")
    add_argument("--max-seconds", type=float, default=math.inf, help="for each network")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("realtime").setLevel(logging.DEBUG)
    rebuild = Rebuild(
        FreeData(arguments.data or [ROOT.parent / "shared" / "data"]),
        arguments.work,
        arguments.out,
        arguments.workers,
        arguments.fraction,
        arguments.max_seconds,
    )
    try:
        rebuild.run_steps(arguments.steps)
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

"""Repeat the experiments of Ki et al. and Wu et al., and print the tables of docs/papers.md."""

import argparse
from pathlib import Path

from papers import ki, wu
from papers.studies import plan_studies

from realtime.training.recipes.custom import TrainingSettings

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--figures", type=Path, default=ROOT / "docs" / "images", metavar="DIR")
    arguments = parser.parse_args()
    if not (arguments.data / "imm").is_dir():
        parser.error(f"the face data isn't in {arguments.data}: pass --data")
    arguments.figures.mkdir(parents=True, exist_ok=True)
    studies = plan_studies(arguments.data, TrainingSettings())
    for paper in (ki, wu):
        for table in paper.run_experiments(studies, arguments.figures):
            print(f"{table.format_markdown()}\n", flush=True)


if __name__ == "__main__":
    main()

"""The benchmark's own arithmetic, cache and output, on generated input."""

import site
import sys
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from benchmarks import ground_truth
from benchmarks.docs import update_block
from benchmarks.peers import Peers
from benchmarks.point_map import apply_point_map, fit_point_map
from benchmarks.sections import expressions, stability
from benchmarks.tables import Table

from realtime.results import Face

SHAPE = np.random.default_rng(0).uniform(0, 100, (68, 2))
SHAPE[[36, 45]] = (25, 40), (75, 40)


def make_face(landmarks, **fields):
    return Face(0, None, 1.0, landmarks, **fields)


def test_errors_use_matching_face_and_mark_misses():
    near, far = make_face(np.add(SHAPE, (0.6, 0.8))), make_face(SHAPE + 300)
    errors = ground_truth.compute_errors([[far, near], [far], []], [SHAPE] * 3)
    np.testing.assert_allclose(errors, [2, np.nan, np.nan])


def test_point_map_recovers_change_of_convention():
    shapes = SHAPE + np.random.default_rng(1).normal(0, 5, (201, 68, 2))
    targets = shapes.copy()
    targets[:, 0] = (shapes[:, 0] + shapes[:, 1]) / 2
    weights = fit_point_map(zip(shapes[1:], targets[1:], strict=True))
    assert apply_point_map(weights, 2 * shapes[0] + 500) == pytest.approx(
        2 * targets[0] + 500, abs=0.2
    )


def test_deviation_of_one_frame_delay_equals_speed():
    shifts = np.pad(np.arange(1, 31) * 0.5, (stability.STATIC_FRAME_COUNT, 0))
    detections = [[make_face(np.add(SHAPE, (shift, 0)))] for shift in (0, *shifts[:-1])]
    assert stability.compute_deviations(detections, shifts) == pytest.approx((0, 1))
    assert stability.compute_deviations([*detections[:-1], []], shifts) == (np.inf, np.inf)


def test_auc_sums_both_sides_and_matches_whole_unit_numbers():
    rows = [{"action_units": units} for units in ("1 12", "12", "1 2", "")]
    sides = [(0.9, 0), (0.1, 0.2), (0.2, 0.2), (0.25, 0)]
    detections = [
        [make_face(SHAPE, blendshapes={"mouthSmileLeft": left, "mouthSmileRight": right})]
        for left, right in sides
    ]
    assert expressions.compute_auc(detections, rows, 12, "mouthSmile") == 0.75
    assert expressions.compute_auc(detections, rows, 2, "mouthSmile") == pytest.approx(2 / 3)


def test_peer_receives_frames_and_result_is_cached_by_checksum(tmp_path, monkeypatch):
    module_path = tmp_path / "summing.py"
    module_path.write_text(
        "def sum_frames(source): return [(int(i.sum()), t) for i, t in source()]"
    )
    monkeypatch.syspath_prepend(tmp_path)
    sum_frames = import_module("summing").sum_frames
    source = partial(iter, [(np.full((2, 3, 3), level, np.uint8), level / 10) for level in (1, 2)])
    expected = [(18, 0.1), (36, 0.2)]
    with closing(Peers(Path(sys.executable), tmp_path)) as peers:
        peers.run_job(partial(site.addsitedir, str(tmp_path)))
        assert peers.run_cached(sum_frames, source, 1) == expected
    assert Peers(None, tmp_path).run_cached(sum_frames, source, 1) == expected
    assert Peers(None, tmp_path).run_cached(sum_frames, source, 2) is None


def test_update_replaces_only_named_block(tmp_path):
    path = tmp_path / "benchmark.md"
    path.write_text("# Title\n")
    table = Table("Speed", "Method.", ["a", "b"], [["100", ""]]).format_markdown()
    for name, text in [("first", "old"), ("second", "kept"), ("first", table)]:
        update_block(path, name, text)
    assert path.read_text(encoding="utf-8") == (
        "# Title\n\n<!-- benchmark: first -->\n\n## Speed\n\nMethod.\n\n"
        "| a   | b |\n| --- | - |\n| 100 | – |\n\n<!-- end -->\n\n"
        "<!-- benchmark: second -->\n\nkept\n\n<!-- end -->\n"
    )

import numpy as np
import pytest

from realtime.detection.search_schedule import SearchSchedule


def create_schedule(height, width):
    schedule = SearchSchedule(np.zeros((height, width), np.uint8))
    return schedule, np.zeros(schedule.overview.size[::-1], np.float32)


def contains_point(tile, point):
    offset = (point - tile.compute_corner()) / tile.step
    return 0 <= offset.real <= tile.size[0] and 0 <= offset.imag <= tile.size[1]


@pytest.mark.parametrize("size", [(480, 640), (1080, 1920), (1280, 720), (8, 5000)])
def test_tiles_cover_frame_at_every_level(size):
    schedule, _ = create_schedule(*size)
    points = np.random.default_rng(0).uniform(0, 1, (200, 2)).round(1) * np.subtract(size, 1)
    assert schedule.levels
    for level in schedule.levels:
        tiles = [tile for tile in schedule.tiles if tile.step == level.step]
        for y, x in points:
            assert any(contains_point(tile, complex(x, y)) for tile in tiles)


def test_unchanged_frame_is_searched_every_fourth_time():
    schedule, overview = create_schedule(480, 640)
    plans = [schedule.plan_search(overview) for _ in range(9)]
    assert [index for index, plan in enumerate(plans) if plan] == [0, 4, 8]


def test_every_tile_is_searched_without_changes():
    schedule, overview = create_schedule(1080, 1920)
    regions = {region for _ in range(2000) for region in schedule.plan_search(overview)}
    assert regions == {*schedule.overviews, *schedule.tiles}


def test_local_change_is_searched_at_every_level_within_five_frames():
    schedule, overview = create_schedule(1080, 1920)
    for _ in range(50):
        schedule.plan_search(overview)
    changed = overview.copy()
    changed[40, 70] = 50
    point = schedule.overview.compute_corner() + schedule.overview.step * (70.5 + 40.5j)
    plans = [schedule.plan_search(changed) for _ in range(5)]
    assert plans[0][0] == schedule.overview
    steps = {region.step for plan in plans for region in plan if contains_point(region, point)}
    assert steps >= {level.step for level in schedule.levels}

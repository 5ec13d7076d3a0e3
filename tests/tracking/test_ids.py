from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from matplotlib.cbook import get_sample_data

import realtime
from realtime.geometry.box import Box
from realtime.tracking import identities
from realtime.tracking.appearance import compare_templates
from realtime.tracking.identities import IdentityRegistry
from realtime.tracking.lost_track import LostTrack
from support.scenes import HEAD, PUPILS, render_scene, track_frames
from support.strategies import generators

EMPTY = render_scene()


@cache
def get_other_head():
    """Return the head of Matplotlib's sample portrait, with its eyes where HEAD has them."""
    frame = cv2.pyrDown(cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False))))
    eyes = realtime.fit(frame)[0].landmarks[36:48].reshape(2, 6, 2).mean(axis=1)
    matrix, _ = cv2.estimateAffinePartial2D(eyes, np.float32(PUPILS))
    return cv2.warpAffine(frame, matrix, HEAD.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def get_last_ids(tracker, frames, start):
    return [face.id for face in track_frames(tracker, frames, start)[-1]]


def draw_template(rng):
    descriptors = rng.random((32, 72)) ** 4
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True)
    return np.float32(np.append(descriptors, rng.normal(0, 0.02, 136)))


@given(generators)
def test_template_distance_matches_numpy(rng):
    first, second = draw_template(rng), draw_template(rng)
    cosines = (first * second)[:-136].reshape(32, 72).sum(axis=1)
    shape_distance = np.linalg.norm((first - second)[-136:]) / np.sqrt(68)
    expected = np.sort(1 - cosines)[:22].mean() + 0.4 * shape_distance
    assert list(compare_templates([first, second], second)) == pytest.approx(
        [expected, 0], abs=1e-4
    )


@pytest.mark.parametrize("model", ["fast", "classic"])
@pytest.mark.parametrize("empty_frame_count", [0, 10])
def test_replacement_gets_new_id_and_first_person_regains_theirs(model, empty_frame_count):
    tracker, ids = realtime.Tracker(model), []
    for index, head in enumerate([HEAD, get_other_head(), HEAD]):
        left = 200 if empty_frame_count else 200 + 5 * index
        frames = [EMPTY] * empty_frame_count + [render_scene((left, 100, 1), head_image=head)] * 8
        ids += get_last_ids(tracker, frames, index * len(frames) / 30)
    assert ids == [0, 1, 0]


def test_id_survives_long_absence_and_new_frame_size_but_not_reset():
    tracker = realtime.Tracker()
    frames = [render_scene((380, 200, 0.8))] * 5
    assert get_last_ids(tracker, [render_scene((20, 90, 1))] * 5 + [EMPTY], 0) == []
    assert get_last_ids(tracker, frames, 600) == [0]
    assert get_last_ids(tracker, [render_scene((100, 200, 1), size=(480, 640))] * 5, 601) == [0]
    tracker.reset()
    assert get_last_ids(tracker, frames, 602) == [1]


@pytest.mark.parametrize("swap_depth", [False, True])
def test_crossing_heads_keep_their_ids(swap_depth):
    heads = [HEAD, get_other_head()][:: -1 if swap_depth else 1]
    frames = []
    for left in np.pad(np.arange(20, 421, 10), (8, 10), "edge"):
        frames.append(render_scene((left, 90, 1), head_image=heads[0]))
        frames[-1][90:310, 440 - left : 640 - left] = heads[1]
    results = track_frames(realtime.Tracker(max_faces=2), frames)
    before, after = (sorted(results[i], key=lambda face: face.box.left) for i in (7, -1))
    assert len(before) == 2
    assert [face.id for face in after] == [face.id for face in reversed(before)]


def test_single_track_does_not_pass_its_id_to_occluding_head():
    frames = []
    for index, left in enumerate(np.pad(np.arange(20, 421, 10), (8, 10), "edge")):
        frames.append(render_scene((left, 90, 1), head_image=get_other_head()))
        if index >= 5:
            frames[-1][90:310, 440 - left : 640 - left] = HEAD
    results = track_frames(realtime.Tracker(), frames)
    (first,), (last,) = results[4], results[-1]
    assert (last.id == first.id) == (last.box.left > 320)


def test_noise_in_low_light_does_not_change_id():
    rng, gray = np.random.default_rng(0), cv2.cvtColor(HEAD, cv2.COLOR_BGR2GRAY)
    frames = [cv2.convertScaleAbs(0.08 * gray + rng.normal(0, 3, gray.shape)) for _ in range(90)]
    ids = [face.id for faces in track_frames(realtime.Tracker(), frames) for face in faces]
    assert len(ids) > 45
    assert set(ids) == {0}


def test_ambiguous_match_gets_new_id():
    rng, registry = np.random.default_rng(0), IdentityRegistry()
    first = draw_template(rng)
    second = first.copy()
    second[-136:] += 0.01
    for identity in [registry.assign_identity(each, 0, {}) for each in (first, second)]:
        registry.release_identity(identity, 1)
    assert registry.assign_identity((first + second) / 2, 2, {}).id == 2
    assert registry.assign_identity(second, 2, {}).id == 1


def test_new_id_is_corrected_only_to_person_who_left_earlier():
    rng, registry = np.random.default_rng(0), IdentityRegistry()
    clear, occluded = draw_template(rng), draw_template(rng)
    original = registry.assign_identity(clear, 0, {})
    concurrent = registry.assign_identity(draw_template(rng), 0.5, {})
    registry.release_identity(original, 1)
    provisional = registry.assign_identity(occluded, 2, {})
    assert registry.correct_identity(concurrent, clear) is concurrent
    assert registry.correct_identity(provisional, clear) is original


def test_memory_is_bounded():
    rng, registry = np.random.default_rng(0), IdentityRegistry()
    for timestamp in range(identities.MAX_ABSENT_IDENTITIES + 5):
        identity = registry.assign_identity(draw_template(rng), timestamp, {})
        registry.release_identity(identity, timestamp)
    for _ in range(40):
        identity.add_template(draw_template(rng))
    assert [each.id for each in registry.absent_identities[:2]] == [5, 6]
    assert len(identity.gallery) == identities.MAX_TEMPLATES


@pytest.mark.parametrize(
    ("speed", "box", "timestamp", "expected"),
    [
        (0, Box(110, 100, 100), 1.9, True),
        (0, Box(110, 100, 100), 2.1, False),
        (0, Box(400, 100, 100), 0.3, False),
        (480, Box(400, 100, 100), 0.3, True),
        (480, Box(400, 100, 60), 0.3, False),
    ],
)
def test_only_fast_face_of_same_size_reaches_distant_box(speed, box, timestamp, expected):
    assert LostTrack(0, Box(100, 100, 100), 0, speed).is_reachable(box, timestamp) is expected

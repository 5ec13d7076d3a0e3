from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import realtime
from realtime.tracking.track import advance_track
from support.old_models import DATA_DIRECTORY, IMAGE, run_fitter
from support.scenes import assert_fitted, render_scene, track_frames


def track_last_landmarks(frames, **options):
    return track_frames(realtime.Tracker(**options), frames)[-1][0].landmarks


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 900, 3), (900, 1, 1), (3, 3, 4), (16_384, 2), (480, 640, 3)]
)
def test_noise_of_any_size_has_no_face(shape):
    frame = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    assert realtime.fit(frame) == []
    assert track_frames(realtime.Tracker(), [frame] * 3) == [[]] * 3


@pytest.mark.parametrize(("model", "step", "tolerance"), [("fast", 10, 4), ("classic", 4, 7)])
def test_face_is_tracked_dropped_and_found_again(model, step, tolerance):
    tracker, lefts = realtime.Tracker(model), range(100, 100 + 20 * step, step)
    results = track_frames(tracker, [render_scene((left, 90, 1)) for left in lefts])
    for (face,), left in zip(results, lefts, strict=True):
        assert face.id == 0
        assert_fitted(face, left, 90, 1, tolerance)
    assert track_frames(tracker, [render_scene()] * 3, start=1) == [[]] * 3
    assert_fitted(tracker.update(render_scene((30, 200, 1)), 5)[0], 30, 200, 1, tolerance)


def test_tracker_starts_on_largest_face_and_keeps_it():
    first, smaller, larger = (20, 20, 1), (40, 300, 0.7), (300, 60, 1.5)
    frames = [render_scene(first, smaller)] * 3 + [render_scene(first, larger)] * 20
    for (face,) in track_frames(realtime.Tracker(), frames):
        assert_fitted(face, *first)


def test_untracked_faces_are_counted():
    tracker, first = realtime.Tracker(), (20, 20, 1)
    for count, frame in enumerate([render_scene(first), render_scene(first, (320, 60, 0.8))]):
        tracker.update(frame, count / 30)
        assert tracker.count_untracked_faces(frame) == count


def test_additional_face_gets_new_id_within_half_second():
    first, second = (20, 20, 1), (320, 60, 1.3)
    frames = [render_scene(first)] * 5 + [render_scene(first, second)] * 15
    faces = track_frames(realtime.Tracker(max_faces=4), frames)[-1]
    assert [face.id for face in faces] == [0, 1]
    assert_fitted(faces[0], *first)


def test_small_face_is_found_immediately_after_occlusion():
    size = 1920, 1080
    frame, empty = render_scene((1500, 700, 0.6), size=size), render_scene(size=size)
    results = track_frames(realtime.Tracker(), [frame] * 60 + [empty] * 7 + [frame])
    assert [[face.id for face in faces] for faces in results[-2:]] == [[], [0]]


def test_small_face_in_large_frame_is_found_within_two_seconds():
    frames = [render_scene((1500, 700, 0.5), size=(1920, 1080))] * 60
    (face,) = track_frames(realtime.Tracker(), frames)[-1]
    assert_fitted(face, 1500, 700, 0.5)


def test_frame_layout_changes_neither_result_nor_compiled_code():
    gray = cv2.cvtColor(render_scene((200, 100, 1)), cv2.COLOR_BGR2GRAY)
    bgra, read_only = cv2.cvtColor(gray, cv2.COLOR_GRAY2BGRA), gray.copy()
    read_only.flags.writeable = False
    padded, flipped = np.pad(gray, [(0, 0), (0, 64)])[:, :-64], gray[::-1].copy()[::-1]
    expected, signatures = track_last_landmarks([gray] * 2), advance_track.signatures
    for frame in (
        gray[..., None],
        bgra,
        bgra[..., :3],
        read_only,
        padded,
        flipped,
        gray.T.copy().T,
    ):
        np.testing.assert_array_equal(track_last_landmarks([frame] * 2), expected)
    assert advance_track.signatures == signatures


@pytest.mark.parametrize("conversion", [cv2.COLOR_BGR2RGB, cv2.COLOR_BGR2RGBA])
def test_rgb_frames_give_bgr_result(conversion):
    frames = [render_scene((200 + 3 * i, 100, 1)) for i in range(3)]
    converted = [cv2.cvtColor(frame, conversion) for frame in frames]
    landmarks = track_last_landmarks(converted, color_order="rgb")
    np.testing.assert_array_equal(landmarks, track_last_landmarks(frames))


def test_trackers_in_threads_give_sequential_results():
    clips = [[render_scene((50 + 4 * i, top, 1)) for i in range(10)] * 10 for top in (20, 200)]
    expected = list(map(track_last_landmarks, clips))
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(list(pool.map(track_last_landmarks, clips)), expected)


@pytest.mark.parametrize("timestamps", [[0] * 6, [5, 4, 3, 2, 1, 0], 1.8e9 + np.arange(6) / 30])
def test_irregular_timestamps_leave_no_stale_landmarks(timestamps):
    tracker = realtime.Tracker()
    for index, timestamp in enumerate(timestamps):
        head = 100 + 6 * index, 90, 1
        assert_fitted(tracker.update(render_scene(head), timestamp)[0], *head)


def test_results_share_no_memory_with_tracker():
    tracker, frame = realtime.Tracker(), render_scene((200, 100, 1))
    faces = []
    for index in range(3):
        faces += tracker.update(frame, index / 30)
        assert_fitted(faces[-1], 200, 100, 1)
        faces[-1].landmarks[:] = faces[-1].visibility[:] = 0
    tracker.update(frame, 1)
    assert not any(face.landmarks.any() or face.visibility.any() for face in faces)


def test_angles_are_smoothed():
    rng, frame = np.random.default_rng(0), render_scene((200, 100, 1))
    frames = [cv2.add(frame, rng.integers(16, size=frame.shape, dtype=np.uint8)) for _ in range(20)]
    tracked = [faces[0].yaw for faces in track_frames(realtime.Tracker(), frames)]
    independent = [realtime.Tracker().update(each, 0)[0].yaw for each in frames]
    assert np.diff(tracked[5:]).std() < 0.6 * np.diff(independent[5:]).std()


@pytest.mark.parametrize(
    "options",
    [
        {"max_faces": 0},
        {"fov": 180},
        {"detector": "haar"},
        {"detector_model": "a.tflite"},
        {"color_order": "RGB565"},
    ],
)
def test_invalid_option_is_named(options):
    with pytest.raises(realtime.InputError, match=f"^{next(iter(options))} "):
        realtime.Tracker(**options)


@pytest.mark.parametrize("timestamp", [None, "1", float("nan")])
def test_invalid_timestamp_is_refused(timestamp):
    with pytest.raises(realtime.InputError, match="timestamp"):
        realtime.Tracker().update(render_scene(), timestamp)


def test_format_2_model_tracks_without_new_fields():
    tracker = realtime.Tracker(DATA_DIRECTORY / "format2_fast.npz")
    (face,) = track_frames(tracker, [IMAGE] * 5)[-1]
    expected = run_fitter(tracker.model)["track_shape"]
    np.testing.assert_allclose(face.landmarks, expected.shape, atol=1)
    assert face.confidence == pytest.approx(expected.confidence, abs=0.02)
    assert (face.id, face.eyes_closed, face.blendshapes, face.gaze_yaw) == (0, False, None, None)

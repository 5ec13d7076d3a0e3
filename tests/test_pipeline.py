"""`realtime.track` on generated recordings."""

from contextlib import closing

import cv2
import numpy as np
import pytest

import realtime
from realtime.pipeline import Pipeline
from realtime.sources.factory import open_source
from support.streaming import decode_number, load_portrait, write_clip
from support.videos import UNEVEN_TIMESTAMPS, convert_video, join_files, write_numbered_clip


@pytest.fixture(scope="module")
def portrait_clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "portrait.mp4", [load_portrait()] * 8)


@pytest.fixture(scope="module")
def uneven_clip(tmp_path_factory):
    return write_numbered_clip(tmp_path_factory.mktemp("clips") / "uneven.mp4", UNEVEN_TIMESTAMPS)


def get_last_face(source, **options):
    (face,) = list(realtime.track(source, **options))[-1].faces
    return face


@pytest.mark.parametrize(
    ("options", "scale"),
    [
        ("-vf scale=301:301 -pix_fmt yuv444p", 301 / 256),
        ("-pix_fmt yuv420p10le -c:v libx265 -x265-params log-level=none", 1),
        ("-pix_fmt gray", 1),
        ("-vf colorchannelmixer=rr=0.2:gg=0.2:bb=0.2", 1),
        ("-vf scale=2160:2160,pad=3840:2160 -preset ultrafast", 2160 / 256),
    ],
    ids=["odd size", "10-bit", "gray", "dim", "4K"],
)
def test_encodings_give_the_same_landmarks(portrait_clip, tmp_path, options, scale):
    expected = get_last_face(portrait_clip)
    face = get_last_face(convert_video(portrait_clip, tmp_path / "converted.mov", options))
    assert np.linalg.norm(face.landmarks / scale - expected.landmarks, axis=1).mean() < 2


def test_anamorphic_video_gives_the_pose_of_square_pixels(portrait_clip, tmp_path):
    expected = get_last_face(portrait_clip)
    face = get_last_face(convert_video(portrait_clip, tmp_path / "a.mp4", "-vf scale=128:256"))
    assert (face.yaw, face.pitch, face.roll) == pytest.approx(
        (expected.yaw, expected.pitch, expected.roll), abs=3
    )
    assert face.position[2] == pytest.approx(expected.position[2], rel=0.03)


def test_face_is_tracked_after_size_change(portrait_clip, tmp_path):
    upright = convert_video(portrait_clip, tmp_path / "a.ts", "-vf pad=256:456 -c:v libx264")
    wide = convert_video(portrait_clip, tmp_path / "b.ts", "-vf pad=456:256:200 -c:v libx264")
    results = list(realtime.track(join_files(tmp_path / "joined.ts", upright, wide)))
    before, after = results[7], results[-1]
    assert (before.image.shape, after.image.shape) == ((456, 256, 3), (256, 456, 3))
    shift = (after.faces[0].landmarks - before.faces[0].landmarks).mean(axis=0)
    assert shift == pytest.approx([200, 0], abs=2)


def test_color_order_changes_the_image_but_not_the_faces(portrait_clip):
    bgr, rgb = (
        list(realtime.track(portrait_clip, color_order=each))[-1] for each in ("bgr", "rgb")
    )
    with closing(open_source(portrait_clip)) as source:
        gray = list(Pipeline(source, realtime.Tracker(), needs_color=False))[-1]
    assert cv2.absdiff(bgr.image, load_portrait()).mean() < 6
    assert np.array_equal(rgb.image, bgr.image[..., ::-1])
    assert gray.image.shape == (256, 256)
    for result in rgb, gray:
        assert np.array_equal(result.faces[0].landmarks, bgr.faces[0].landmarks)


@pytest.mark.parametrize(
    ("start", "end", "first", "last"),
    [(None, 0.1, 1, 5), (0.2, 0.3, 11, 15), (0.81, 1.5, 42, 43), (3.5, None, 54, 57)],
)
def test_time_range_keeps_numbers_and_timestamps(uneven_clip, start, end, first, last):
    results = list(realtime.track(uneven_clip, start=start, end=end))
    numbers = list(range(first, last + 1))
    assert [result.frame for result in results] == numbers
    assert [decode_number(result.image) for result in results] == numbers
    timestamps = [result.timestamp for result in results]
    assert timestamps == pytest.approx(UNEVEN_TIMESTAMPS[first - 1 : last])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": -1}, "start must be"),
        ({"start": float("nan")}, "start must be"),
        ({"start": "1"}, "start must be"),
        ({"start": 2, "end": 2}, r"end must be .* above start \(2\), got 2"),
        ({"start": 1e300}, "the last frame of .* is at 4 s"),
        ({"color_order": "hsv"}, "color_order must be"),
        ({"fps": 0}, "fps must be"),
        ({"size": (640, 480)}, "size can be set only for a camera"),
    ],
)
def test_invalid_keywords_are_named(uneven_clip, options, message):
    with pytest.raises(realtime.InputError, match=message):
        next(realtime.track(uneven_clip, **options))


@pytest.mark.parametrize("noise_amplitude", [0, 12])
def test_only_a_repeated_frame_is_frozen(tmp_path, noise_amplitude):
    rng = np.random.default_rng(0)
    noises = rng.integers(noise_amplitude + 1, size=(12, 256, 256, 1), dtype=np.uint8)
    images = [cv2.add(load_portrait(), noise.repeat(3, axis=2)) for noise in noises]
    last = list(realtime.track(write_clip(tmp_path / "clip.mp4", images)))[-1]
    assert last.faces and last.frozen == (noise_amplitude == 0)

"""The driver's state, the timers and the mark on the driver."""

import numpy as np
import pytest

from realtime.attention.states import Attention, Direction, MonitorStatus, State, Timer
from realtime.attention.thresholds import Thresholds
from realtime.attention.timeline import Timeline
from realtime.drawing.attention_overlay import draw_attention, format_timer_reading
from realtime.drawing.attention_report import AttentionReport
from realtime.drawing.canvas import Canvas
from realtime.drawing.colors import STATE_COLORS
from realtime.results import Result
from support.drawing import BLACK_FRAME, create_face, find_color


def draw_state(state, faces=(), driver_id=None, seconds=0.0, header_height=0, region=None):
    canvas = Canvas.create_blank(640, 480 + header_height)
    canvas.paste_frame(BLACK_FRAME, header_height=header_height)
    canvas.animation_seconds = seconds
    timers = [Timer("eyes closed", 0, 1)]
    status = MonitorStatus(Attention(state, "cause " * 20), timers, Direction(0, 0), driver_id)
    draw_attention(canvas, Result(1, 0, BLACK_FRAME, list(faces)), status, region)
    return canvas


def test_every_state_has_its_own_color():
    assert len({STATE_COLORS[state] for state in State}) == len(State)


@pytest.mark.parametrize("state", State)
def test_border_flashes_only_in_an_alarm(state):
    lit, unlit = (draw_state(state, seconds=seconds).image for seconds in (0.1, 0.3))
    assert (lit[240, 0] == STATE_COLORS[state]).all() == state.is_alarm
    assert not unlit[240, 0].any()
    assert len(find_color(unlit, STATE_COLORS[state]))


def test_banner_of_a_window_covers_no_part_of_the_frame():
    image = draw_state(State.ASLEEP, header_height=46).image
    assert (image[:46] == STATE_COLORS[State.ASLEEP]).all(axis=2).mean() > 0.7
    assert not image[46:-5, 5:400].any()


@pytest.mark.parametrize(("offset", "text_rows"), [(120, (46, 480)), (-160, (0, 434))])
def test_banner_of_a_video_avoids_the_face_and_the_labels(offset, text_rows):
    face = create_face((0, offset))
    canvas = draw_state(State.ASLEEP, [face])
    x, y = face.landmarks.astype(int).T
    assert not canvas.image[y, x].any()
    assert (canvas.text_area.top, canvas.text_area.bottom) == text_rows


def test_only_the_driver_is_marked():
    faces = [create_face((-160, 0), id=4), create_face((160, 0), id=7)]
    image = draw_state(State.ATTENTIVE, faces, driver_id=4).image
    x = find_color(image[100:], STATE_COLORS[State.ATTENTIVE])[:, 0]
    assert (x.min(), x.max()) == pytest.approx((36, 284), abs=2)


def test_driver_region_is_outlined():
    image = draw_state(State.ATTENTIVE, region=(0.25, 0.5, 0.5, 0.75)).image
    rows, columns = np.nonzero(image[200:].any(axis=2))
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (159, 39, 320, 160)


def test_timer_readings_name_the_value_and_the_limit():
    assert format_timer_reading(Timer("eyes closed", 0.43, 1.0)) == "0.4 of 1 s"
    assert format_timer_reading(Timer("yawns", 2, 3, unit="")) == "2 of 3"


def test_report_plots_head_and_gaze_relative_to_their_neutral_directions():
    report = AttentionReport("trip", Thresholds())
    face = create_face(yaw=10.0, pitch=-5.0, gaze_yaw=40.0, gaze_pitch=0.0)
    for timestamp, driver in enumerate([face, None]):
        report.add(timestamp, driver, Direction(4, 1), Direction(10, 2))
    _, yaw_axes, pitch_axes, *_ = report.plot_figure(Timeline()).axes
    for axes, expected in ((yaw_axes, (30, 6)), (pitch_axes, (-2, -6))):
        curves = {line.get_label(): line.get_ydata() for line in axes.lines}
        np.testing.assert_array_equal(curves["gaze"], [expected[0], np.nan])
        np.testing.assert_array_equal(curves["head"], [expected[1], np.nan])

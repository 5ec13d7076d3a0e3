"""Playback and scrubbing, with a scripted window and a hook whose state depends on history."""

from contextlib import closing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.app.gui import result_history, viewer
from realtime.app.gui.player import Player
from realtime.app.gui.window import CLOSE_KEY
from realtime.app.hook import CommandHook, RunContext
from realtime.attention.states import Attention, State
from realtime.attention.timeline import Timeline
from realtime.drawing.colors import STATE_COLORS
from realtime.errors import InputError
from realtime.results import Result
from realtime.sources.array_buffer import ArrayBuffer
from realtime.sources.source import Frame
from support.drawing import create_face, find_color
from support.streaming import decode_number, encode_number

FRAME_COUNT = 30
FRAME_SECONDS = 2.5
ALARM_FRAMES = (5, 6, 20)
SEEK_BAR_Y = 540


class NumberedSource:
    def __init__(self, duration=FRAME_COUNT * FRAME_SECONDS):
        self.duration, self.index = duration, 0

    def read(self):
        if self.index == FRAME_COUNT:
            return None
        self.index += 1
        return Frame(
            self.index, (self.index - 1) * FRAME_SECONDS, ArrayBuffer(encode_number(self.index))
        )

    def seek(self, seconds):
        self.index = int(seconds / FRAME_SECONDS)

    def close(self):
        pass


class CountingPipeline:
    """Each face's yaw is the number of frames tracked so far, so tracking again would change it."""

    def __init__(self, source):
        self.source, self.count = source, 0

    def read(self):
        self.count += 1
        frame = self.source.read()
        return frame and Result(
            frame.number, frame.timestamp, frame.buffer.to_bgr(), [create_face(yaw=self.count)]
        )


def get_bound_state(processed_count, *_):
    return processed_count


class CountingHook(CommandHook):
    has_alarms = True

    def __init__(self):
        super().__init__(RunContext("clip", False, True, None, {}))
        self.frames, self.clicks, self.timeline = [], [], Timeline()

    def process_result(self, result):
        self.frames.append(result.frame)
        state = State.ASLEEP if result.frame in ALARM_FRAMES else State.ATTENTIVE
        self.timeline.add(Attention(state, ""), result.timestamp)

    def get_draw_callback(self):
        return partial(get_bound_state, len(self.frames))

    def get_alarms(self):
        return self.timeline.get_alarms()

    def handle_click(self, x, y):
        self.clicks.append((len(self.frames), x, y))


class Session:
    """Acts as the window and the overlay. Sends each event, a key or a click, when paused."""

    is_fullscreen = mirrored = False

    def __init__(self, events, source=None, reopen_source=NumberedSource):
        self.events, self.frames_after_events, self.hook = [" ", *events], [], CountingHook()
        pipeline = CountingPipeline(source or NumberedSource())
        stop = SimpleNamespace(is_requested=False)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(viewer, "Window", lambda *_: self)
            patch.setattr(result_history, "MAX_MEMORY_BYTES", 4000)
            self.player = Player(pipeline, self, self.hook, stop, reopen_source)
        with closing(self.player):
            for result in self.player:
                self.hook.process_result(result)
        del self.frames_after_events[:2]

    def draw(self, _canvas, result, draw_callback):
        self.frame = result.frame
        assert decode_number(result.image) == result.faces[0].yaw == draw_callback() == result.frame

    def wait_for_key(self, _timeout_seconds):
        if self.player._is_seeking():
            return None
        self.frames_after_events.append(self.frame)
        event = self.events.pop(0) if self.events else CLOSE_KEY
        return event if isinstance(event, str) else self.player._handle_drag(*event, True)

    def negotiate_size(self, preferred_size):
        return preferred_size

    def show(self, image):
        self.image = image

    def close(self):
        pass


def test_steps_and_jumps_reach_the_expected_frames():
    session = Session([".", ".", ",", "right", "right", "left", "left", "left", ",", "."])
    assert session.frames_after_events == [2, 3, 2, 4, 6, 4, 2, 1, 1, 2]


@given(
    st.lists(
        st.sampled_from([".", ",", "left", "right", "up", "down", "p"])
        | st.tuples(st.integers(0, 450), st.just(SEEK_BAR_Y)),
        max_size=8,
    )
)
def test_any_scrubbing_shows_the_first_results_and_yields_each_frame_once(events):
    session = Session(events)  # `Session.draw` checks every frame that is shown.
    assert session.hook.frames == list(range(1, len(session.hook.frames) + 1))
    assert len(session.frames_after_events) == len(events)


def test_alarm_keys_find_alarms_that_were_not_yet_tracked():
    session = Session(["down", "down", "down", "up", "up", "down"])
    assert session.frames_after_events == [5, 20, 20, 5, 5, 20]


def test_step_back_shows_the_same_view_and_traces():
    first, again = Session(["p", "right", "."]), Session(["p", "right", ".", "right", "left"])
    np.testing.assert_array_equal(first.image[:520], again.image[:520])


def test_seek_bar_marks_each_alarm():
    session = Session([(450, SEEK_BAR_Y)])
    assert session.frames_after_events == [FRAME_COUNT]
    columns = find_color(session.image[SEEK_BAR_Y : SEEK_BAR_Y + 1], STATE_COLORS[State.ASLEEP])
    # The bar is 440 pixels long, starts at x = 10, and has one section for each frame.
    frames = np.unique((columns[:, 0] + 0.5 - 10) * FRAME_COUNT // 440 + 1)
    assert tuple(frames) == ALARM_FRAMES


def test_click_reaches_the_hook_in_frame_pixels_only_on_the_newest_frame():
    # The 128 × 96 frame is enlarged five times, under a header of 48 rows.
    session = Session([".", (52, 48 + 102), ",", (300, 300), (300, 10)])
    assert session.hook.clicks == [(2, pytest.approx(10), pytest.approx(20, abs=0.3))]


def test_source_without_a_duration_only_moves_forward():
    session = Session(["right", ",", "left", "."], NumberedSource(duration=0), reopen_source=None)
    assert session.frames_after_events == [3, 3, 3, 4]


def test_tracking_continues_if_the_file_can_not_be_opened_again():
    def fail_to_open():
        raise InputError("clip was deleted")

    assert Session([".", ",", "."], reopen_source=fail_to_open).frames_after_events == [2, 2, 3]

"""Platform differences of OpenCV's window, with its calls replaced by mocks."""

from unittest import mock

import pytest

from realtime.app.gui import window
from realtime.app.gui.window import CLOSE_KEY, Window


@pytest.fixture
def opencv(monkeypatch):
    opencv = mock.MagicMock(error=RuntimeError, **{"waitKeyEx.return_value": -1})
    monkeypatch.setattr(window, "cv2", opencv)
    return opencv


def open_window(monkeypatch, platform, title="aam"):
    monkeypatch.setattr(window, "sys", mock.Mock(platform=platform))
    return Window(title, mock.Mock())


@pytest.mark.parametrize(("platform", "expected"), [("linux", CLOSE_KEY), ("darwin", None)])
def test_invisible_window_is_closed_except_on_macos(monkeypatch, opencv, platform, expected):
    opencv.getWindowProperty.side_effect = [1, 0]
    opened = open_window(monkeypatch, platform)
    assert [opened.wait_for_key(0), opened.wait_for_key(0)] == [None, expected]


def test_title_is_set_as_unicode_on_windows(monkeypatch, opencv):
    user32 = mock.Mock(**{"FindWindowW.return_value": 7})
    monkeypatch.setattr(window.ctypes, "WinDLL", lambda _: user32, raising=False)
    open_window(monkeypatch, "win32", "aam - 運転.mp4")
    handle, _, _, title = user32.DefWindowProcW.call_args.args
    assert (handle.value, title) == (7, "aam - 運転.mp4")
    opencv.setWindowTitle.assert_not_called()


def test_window_follows_the_preferred_size_until_the_user_resizes_it(monkeypatch, opencv):
    opened = open_window(monkeypatch, "linux")
    assert opened.negotiate_size((640, 480)) == (640, 480)
    opencv.getWindowImageRect.return_value = (0, 0, 640, 480)
    assert opened.negotiate_size((900, 480)) == (900, 480)
    opencv.getWindowImageRect.return_value = (0, 0, 1920, 1050)
    assert opened.negotiate_size((640, 480)) == (1920, 1050)

"""An OpenCV window that is drawn at its own resolution, and the test for a display."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Callable

import cv2
import numpy as np

CLOSE_KEY = "close"
"""What `Window.wait_for_key` returns after the user has closed the window."""
MIN_WINDOW_SIDE_PIXELS = 160
"""A smaller window shows a reduced image of this size."""
MAX_COCOA_WIDTH_PIXELS = 1920
_WM_SETTEXT = 0x000C
# Arrow keys have different codes on X11, Windows and macOS.
_KEY_NAMES = {
    27: "escape",
    **dict.fromkeys([0xFF51, 0x250000, 0xF702], "left"),
    **dict.fromkeys([0xFF52, 0x260000, 0xF700], "up"),
    **dict.fromkeys([0xFF53, 0x270000, 0xF703], "right"),
    **dict.fromkeys([0xFF54, 0x280000, 0xF701], "down"),
}

Size = tuple[int, int]
"""Width and height in pixels."""


def can_open_window() -> bool:
    if sys.platform not in ("win32", "darwin"):
        if not _can_connect_to_x_server():
            return False
        # OpenCV's wheel has only Qt's X11 plugin, and Qt aborts if another one is requested.
        os.environ["QT_QPA_PLATFORM"] = "xcb"
    # Qt warns at every start about a font directory that OpenCV's wheel names but lacks.
    os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
    try:
        cv2.waitKey(1)
    except cv2.error:  # A headless build.
        return False
    return True


def _can_connect_to_x_server() -> bool:
    """Qt would abort the process if DISPLAY named no running server."""
    if not os.environ.get("DISPLAY"):
        return False
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    has_error = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not has_error


class Window:
    """`on_drag` receives the image's x and y under a pressed mouse, and whether it is a click."""

    def __init__(self, title: str, on_drag: Callable[[int, int, bool], None]) -> None:
        self.is_fullscreen = False
        self._name = f"aam-{os.getpid()}"
        self._on_drag = on_drag
        self._requested_size: Size | None = None
        self._is_resize_pending = False
        self._was_visible = False
        # With a fixed ratio, OpenCV would fill the rest of the window with white bars.
        flags = cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL
        cv2.namedWindow(self._name, flags)
        self._set_title(title.encode(errors="replace").decode())
        cv2.setMouseCallback(self._name, self._handle_mouse_event)

    def negotiate_size(self, preferred_size: Size) -> Size:
        """Return the size at which to draw the next image.

        The window follows `preferred_size` until the user resizes it.
        """
        size = self._measure_size() if self._requested_size else None
        is_user_sized = self.is_fullscreen or size not in (None, self._requested_size)
        if preferred_size != self._requested_size and not is_user_sized:
            self._requested_size, self._is_resize_pending = preferred_size, True
            size = None
        width, height = size or preferred_size
        scale = max(1.0, MIN_WINDOW_SIDE_PIXELS / min(width, height))
        if sys.platform == "darwin":  # Enough pixels for a Retina or maximized window.
            scale = max(1.0, min(2.0, MAX_COCOA_WIDTH_PIXELS / width))
        return round(scale * width), round(scale * height)

    def show(self, image: np.ndarray) -> None:
        cv2.imshow(self._name, image)
        if self._is_resize_pending and self._requested_size:
            self._is_resize_pending = False
            cv2.resizeWindow(self._name, *self._requested_size)

    def toggle_fullscreen(self) -> None:
        self.is_fullscreen = not self.is_fullscreen
        mode = cv2.WINDOW_FULLSCREEN if self.is_fullscreen else cv2.WINDOW_NORMAL
        cv2.setWindowProperty(self._name, cv2.WND_PROP_FULLSCREEN, mode)

    def wait_for_key(self, timeout_seconds: float) -> str | None:
        """Process the window's events until a key is pressed. Return None after the timeout."""
        code = cv2.waitKeyEx(max(1, round(1000 * timeout_seconds)))
        if self._is_closed():
            return CLOSE_KEY
        return _KEY_NAMES.get(code) or (chr(code).lower() if 0 < code < 128 else None)

    def close(self) -> None:
        with contextlib.suppress(cv2.error):  # The user has closed it already.
            cv2.destroyWindow(self._name)
            cv2.waitKey(1)

    def _set_title(self, title: str) -> None:
        if sys.platform == "win32":
            # OpenCV's is an ANSI window: its own call reads UTF-8 as the legacy code page, and
            # SetWindowTextW would convert to that page. The default procedure stores Unicode.
            user32 = ctypes.WinDLL("user32")
            user32.FindWindowW.restype = ctypes.c_void_p
            handle = ctypes.c_void_p(user32.FindWindowW(None, self._name))
            user32.DefWindowProcW(handle, _WM_SETTEXT, None, title)
        else:
            cv2.setWindowTitle(self._name, title)

    def _measure_size(self) -> Size | None:
        if sys.platform == "darwin":  # There OpenCV reports the image's size, not the window's.
            return None
        try:
            _, _, width, height = cv2.getWindowImageRect(self._name)
        except cv2.error:
            return None
        return (width, height) if min(width, height) > 0 else None

    def _is_closed(self) -> bool:
        try:
            is_visible = cv2.getWindowProperty(self._name, cv2.WND_PROP_VISIBLE) >= 1
        except cv2.error:
            return True
        if sys.platform == "darwin":  # It has no close button, so invisible means minimized.
            return False
        self._was_visible |= is_visible  # Some backends never report a visible window.
        return self._was_visible and not is_visible

    def _handle_mouse_event(self, event: int, x: int, y: int, flags: int, _data: object) -> None:
        is_click = event == cv2.EVENT_LBUTTONDOWN
        if is_click or (event == cv2.EVENT_MOUSEMOVE and flags & cv2.EVENT_FLAG_LBUTTON):
            self._on_drag(x, y, is_click)

"""The palette of the overlays and the report."""

from realtime.attention.states import State

Color = tuple[int, int, int]
"""Blue, green and red, from 0 to 255."""

WHITE: Color = (250, 248, 245)
GRAY: Color = (180, 170, 162)
SLATE: Color = (78, 66, 60)
DARK: Color = (30, 23, 19)
GREEN: Color = (150, 240, 20)
CYAN: Color = (255, 215, 30)
BLUE: Color = (255, 185, 80)
AMBER: Color = (60, 190, 255)
RED: Color = (85, 80, 250)
PINK: Color = (190, 110, 255)

STATE_COLORS: dict[State, Color] = {
    State.UNRESPONSIVE: (200, 70, 235),
    State.ASLEEP: RED,
    State.MICROSLEEP: (70, 125, 255),
    State.DISTRACTED: AMBER,
    State.NO_FACE: (255, 150, 180),
    State.DRIVER_UNKNOWN: (205, 175, 255),
    State.DROWSY: (90, 225, 245),
    State.EYES_UNSEEN: BLUE,
    State.CALIBRATING: (215, 205, 120),
    State.STARTING: GRAY,
    State.ATTENTIVE: (150, 230, 70),
}

"""The head pose, for opentrack's "UDP over network" input."""

import math
import struct

from realtime.errors import InputError
from realtime.geometry.camera import compute_camera_rotation
from realtime.outputs.sink import SinkContext
from realtime.outputs.udp import UdpSender
from realtime.results import Face, Result

DEFAULT_PORT = 4242
PIVOT_DEPTH_MM = 100.0
"""Distance from the face back to the neck pivot, which stays still when the head turns."""


def encode_opentrack_packet(face: Face) -> bytes | None:
    """Return the pivot's x, y, z in cm and yaw, pitch, roll in degrees. None without angles.

    The signs are those of opentrack's own webcam tracker: y is up, and roll is to the left.
    """
    rotation = compute_camera_rotation(face)
    if rotation is None or face.position is None:
        return None
    x, y, z = (face.position + PIVOT_DEPTH_MM * rotation[:, 2]) / 10
    # opentrack's angles are intrinsic rotations: yaw, then pitch, then roll.
    (_, _, xz), (yx, yy, yz), (_, _, zz) = rotation.tolist()
    angles = math.atan2(xz, zz), math.atan2(yz, math.hypot(xz, zz)), math.atan2(yx, yy)
    return struct.pack("<6d", x, -y, z, *map(math.degrees, angles))


class OpentrackSink(UdpSender):
    """Sends the oldest track. Without a face it sends nothing, and opentrack holds its pose."""

    def __init__(self, address: str, context: SinkContext) -> None:
        if not context.has_angles:
            raise InputError("--opentrack needs a model that gives angles, like the bundled one")
        super().__init__(address, "--opentrack", DEFAULT_PORT)

    def add(self, result: Result) -> None:
        if result.faces and (packet := encode_opentrack_packet(result.faces[0])):
            self.send(packet)

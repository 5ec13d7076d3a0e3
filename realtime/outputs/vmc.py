"""The head, the eyes and the expression, for an avatar over the VMC protocol (OSC over UDP).

Unity's avatar axes are x to its right, y up and z forward. Each is the opposite of one of the
head's axes, so a rotation has the same matrix and quaternion in both.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

from pythonosc.parsing import osc_types

from realtime.errors import InputError
from realtime.geometry.rotation import angles_to_matrix
from realtime.outputs.sink import SinkContext
from realtime.outputs.udp import UdpSender
from realtime.results import Face, Result

DEFAULT_PORT = 39539
MAX_DATAGRAM_BYTES = 1400
"""Below the MTU of Ethernet and Wi-Fi, so that no bundle is fragmented."""
BONE_POSITIONS_METERS = {
    "Head": (0.0, 0.08, 0.01),
    "LeftEye": (-0.02, 0.06, 0.02),
    "RightEye": (0.02, 0.06, 0.02),
}
"""Offsets from the parent bone in a generic humanoid. The protocol requires a position."""
CALIBRATED, NORMAL_MODE = 3, 0
"""Arguments of /VMC/Ext/OK."""
OPEN_EYE_OPENNESS, CLOSED_EYE_OPENNESS = 0.6, 0.2
"""The blink presets rise from 0 to 1 between these, so that open eyes do not droop."""
MIN_JOY_SMILE = 0.3
"""`Joy` narrows the eyes of most avatars, so a faint smile does not drive it."""
VOWEL_BLENDSHAPES = {
    "I": ("mouthStretchLeft", "mouthStretchRight"),
    "U": ("mouthPucker",),
    "E": ("mouthLowerDownLeft", "mouthLowerDownRight"),
    "O": ("mouthFunnel",),
}
FULL_VOWEL_OPENNESS = 0.5
"""The `mouth_openness` of loud speech, at which the vowel presets sum to 1."""

_BUNDLE_HEADER = osc_types.write_string("#bundle") + osc_types.write_date(osc_types.IMMEDIATELY)


def compute_presets(face: Face) -> dict[str, float]:
    """Return the VRM 0 presets for the blinks, joy and the vowels."""

    def compute_mean(names: tuple[str, ...]) -> float:
        return sum((face.blendshapes or {}).get(name, 0.0) for name in names) / len(names)

    blinks = [float(bool(face.eyes_closed))] * 2
    if face.eye_openness and face.eyes_closed is False:
        blinks = [
            _rescale(openness, OPEN_EYE_OPENNESS, CLOSED_EYE_OPENNESS)
            for openness in face.eye_openness
        ]
    # The opening is divided among the vowels, and `A` takes what the lip shapes leave.
    vowels = {vowel: compute_mean(names) for vowel, names in VOWEL_BLENDSHAPES.items()}
    vowels["A"] = max(0.0, 1 - sum(vowels.values()), compute_mean(("jawOpen",)))
    scale = _rescale(face.mouth_openness or 0.0, 0, FULL_VOWEL_OPENNESS) / sum(vowels.values())
    return {
        "Blink_L": blinks[0],
        "Blink_R": blinks[1],
        "Joy": _rescale(compute_mean(("mouthSmileLeft", "mouthSmileRight")), MIN_JOY_SMILE, 1),
        **{vowel: scale * weight for vowel, weight in vowels.items()},
    }


def compute_bone_rotations(face: Face) -> dict[str, list[float]]:
    """Return each bone's quaternion (x, y, z, w) from its parent. The eyes need a gaze."""
    from scipy.spatial.transform import Rotation  # Slow to import.

    if face.yaw is None or face.pitch is None or face.roll is None:
        return {}
    # Whole quarter turns are those of a camera on its side, not of the head.
    head = angles_to_matrix(face.yaw, face.pitch, math.remainder(face.roll, 90))
    quaternions = {"Head": Rotation.from_matrix(head).as_quat().tolist()}
    if face.gaze_yaw is not None and face.gaze_pitch is not None:
        x, y, z = head.T @ angles_to_matrix(face.gaze_yaw, face.gaze_pitch, 0)[:, 2]
        # The shortest rotation from the head's forward axis to the gaze.
        norm = math.hypot(x, y, 1 + z)
        quaternions["LeftEye"] = quaternions["RightEye"] = [-y / norm, x / norm, 0, (1 + z) / norm]
    return quaternions


class VmcSink(UdpSender):
    """Sends the oldest track. Without a face it sends the status only, and the avatar holds."""

    def __init__(self, address: str, context: SinkContext) -> None:
        if not context.has_angles:
            raise InputError("--vmc needs a model that gives angles, like the bundled one")
        super().__init__(address, "--vmc", DEFAULT_PORT)

    def add(self, result: Result) -> None:
        for bundle in _pack_bundles(self._encode_messages(result)):
            self.send(bundle)

    def _encode_messages(self, result: Result) -> Iterator[bytes]:
        status = 1, CALIBRATED, NORMAL_MODE, int(bool(result.faces))
        yield _encode_prefix("/VMC/Ext/OK", "iiii") + b"".join(map(osc_types.write_int, status))
        yield _encode_prefix("/VMC/Ext/T", "f") + osc_types.write_float(result.timestamp)
        if not result.faces:
            return
        face = result.faces[0]
        for bone, quaternion in compute_bone_rotations(face).items():
            values = map(osc_types.write_float, (*BONE_POSITIONS_METERS[bone], *quaternion))
            yield _encode_prefix("/VMC/Ext/Bone/Pos", "sfffffff", bone) + b"".join(values)
        for name, value in {**(face.blendshapes or {}), **compute_presets(face)}.items():
            yield _encode_prefix("/VMC/Ext/Blend/Val", "sf", name) + osc_types.write_float(value)
        yield _encode_prefix("/VMC/Ext/Blend/Apply", "")


def _rescale(value: float, zero_level: float, one_level: float) -> float:
    return min(1.0, max(0.0, (value - zero_level) / (one_level - zero_level)))


@lru_cache(maxsize=256)
def _encode_prefix(address: str, type_tags: str, *strings: str) -> bytes:
    """Return the part of a message that is the same in every frame."""
    return b"".join(map(osc_types.write_string, (address, f",{type_tags}", *strings)))


def _pack_bundles(messages: Iterable[bytes]) -> Iterator[bytes]:
    bundle = _BUNDLE_HEADER
    for message in messages:
        element = osc_types.write_int(len(message)) + message
        if len(bundle) + len(element) > MAX_DATAGRAM_BYTES:
            yield bundle
            bundle = _BUNDLE_HEADER
        bundle += element
    yield bundle

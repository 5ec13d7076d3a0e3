"""The alarm tone, played by the system's own player so that no frame waits for it."""

import shutil
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

PLAYERS = ("afplay", "pw-play", "paplay", "aplay")
"""Those of macOS, PipeWire, PulseAudio and ALSA. Each takes the path of a WAV file."""
REPEAT_INTERVAL_SECONDS = 1.0
TONE_FREQUENCIES_HZ = (1175, 880, 1175, 880)
"""Well above road noise, and within the range of a laptop's speaker."""
TONE_SECONDS = 0.15
SAMPLE_RATE_HZ = 22_050


class AlarmSound:
    """A player that fails is replaced by the next, and the last by the terminal's bell."""

    def __init__(self) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="aam-")
        self._path = Path(self._directory.name) / "alarm.wav"
        _write_tones(self._path)
        self._players = [path for name in PLAYERS if (path := shutil.which(name))]
        self._process: subprocess.Popen[bytes] | None = None
        self._due_time = 0.0

    def play(self) -> None:
        """Start the tone if it is due. Call this on every frame of an alarm."""
        if self._process and self._process.poll():
            self._players.pop(0)
            self._process, self._due_time = None, 0.0
        if time.monotonic() < self._due_time:
            return
        self._due_time = time.monotonic() + REPEAT_INTERVAL_SECONDS
        self._stop_player()
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(str(self._path), winsound.SND_FILENAME | winsound.SND_ASYNC)
        elif self._players:
            null = subprocess.DEVNULL
            command = [self._players[0], str(self._path)]
            self._process = subprocess.Popen(command, stdin=null, stdout=null, stderr=null)
        elif sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        self._stop_player()
        self._directory.cleanup()

    def _stop_player(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None


def _write_tones(path: Path) -> None:
    seconds = np.arange(round(TONE_SECONDS * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    envelope = np.sin(np.pi * seconds / TONE_SECONDS) ** 0.25  # An abrupt edge would click.
    tones = [envelope * np.sin(2 * np.pi * hertz * seconds) for hertz in TONE_FREQUENCIES_HZ]
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((np.iinfo(np.int16).max * np.concatenate(tones)).astype("<i2").tobytes())

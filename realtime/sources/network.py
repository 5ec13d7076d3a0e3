"""HTTP and RTSP sources."""

from functools import partial

from realtime.errors import InputError
from realtime.io.pyav import av
from realtime.sources.decoded_buffer import DecodedBuffer
from realtime.sources.decoder import DEMUXER_OPTIONS, NoVideoStreamError, VideoDecoder
from realtime.sources.live import READ_TIMEOUT_SECONDS, LiveSource
from realtime.sources.source import DEFAULT_FPS, FrameSource
from realtime.sources.urls import SCHEMES, redact_url
from realtime.sources.video_file import VideoFileSource

OPEN_TIMEOUT_SECONDS = 5.0
"""Enough for an RTSP handshake over a slow link."""
FILE_READ_TIMEOUT_SECONDS = 10.0
"""For a file on a web server, where a timeout ends the run."""
_TLS_SCHEMES = ("https:", "rtsps:")
_LIVE_OPTIONS = {
    **DEMUXER_OPTIONS,
    # By default FFmpeg analyzes five seconds of a stream before it returns the first frame.
    "analyzeduration": "100000",
    "fpsprobesize": "0",
}


class StreamConnection:
    def __init__(self, decoder: VideoDecoder) -> None:
        self.fps = decoder.get_stated_fps() or DEFAULT_FPS
        self.has_duration = bool(decoder.container.duration) or decoder.stream.frames > 1
        self._decoder = decoder
        self._buffers = decoder.decode_frames()

    def read(self) -> DecodedBuffer | None:
        return next(self._buffers, None)

    def close(self) -> None:
        self._decoder.close()


def open_url(url: str) -> FrameSource:
    """Open a live stream or, if the server states a duration, a recording."""
    name = redact_url(url)
    scheme, separator, remainder = url.partition("://")
    url = scheme.lower() + separator + remainder
    if not url.startswith(SCHEMES):
        raise InputError(f"{name} can't be a source: URLs must start with {', '.join(SCHEMES)}")
    connection = _connect(url)
    if connection is None:
        tls_hint = "; a self-signed certificate must be in the file that SSL_CERT_FILE names"
        raise InputError(
            f"{name} gives no video: check that the camera is on, the address, user name "
            "and password, and that no other program is using it"
            + (tls_hint if url.startswith(_TLS_SCHEMES) else "")
        )
    if not connection.has_duration:
        return LiveSource(name, connection, partial(_connect, url))
    connection.close()
    return VideoFileSource(
        name, lambda _resources: _open_container(url, DEMUXER_OPTIONS, FILE_READ_TIMEOUT_SECONDS)
    )


def _connect(url: str) -> StreamConnection | None:
    try:
        container = _open_container(url, _LIVE_OPTIONS, READ_TIMEOUT_SECONDS)
        return StreamConnection(VideoDecoder(container, "SLICE"))
    except (av.FFmpegError, NoVideoStreamError):
        return None


def _find_ca_file() -> str | None:
    """Return Python's trusted certificates. PyAV's Linux wheel knows only Red Hat's path."""
    import ssl

    return ssl.get_default_verify_paths().cafile


def _open_container(
    url: str, options: dict[str, str], read_timeout_seconds: float
) -> av.container.InputContainer:
    if url.startswith("rtsp"):
        options = {**options, "rtsp_flags": "prefer_tcp"}
    if url.startswith(_TLS_SCHEMES) and (ca_file := _find_ca_file()):
        options = {**options, "ca_file": ca_file}
    timeouts = OPEN_TIMEOUT_SECONDS, read_timeout_seconds
    return av.open(url, "r", container_options=options, timeout=timeouts)

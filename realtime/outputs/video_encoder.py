"""The encoder process of `VideoWriter`: YUV 4:2:0 frames on standard input, to H.264 in MP4.

It runs as a script and imports only PyAV, so that it starts quickly. It finishes the file when its
input ends, which includes the case that the parent process is killed.
"""

import signal
import struct
import sys
from fractions import Fraction
from pathlib import Path

import av

FRAME_HEADER = struct.Struct("<d")
"""The timestamp in seconds. The Y, U and V planes follow, without padding."""
TIME_BASE = Fraction(1, 90_000)
"""MPEG's clock, which every usual frame rate divides."""
X264_OPTIONS = {"preset": "ultrafast", "qp": "24", "x264-params": "cabac=1:deblock=1"}
"""The fastest preset, plus the two tools that shrink its files most for the time they take.
A constant quantizer saves the analysis of rate control. Without B-frames, packets stay in order."""
BT601_COLORSPACE = 6
"""FFmpeg's id of the matrix that OpenCV converts with. Browsers guess for an untagged file."""


def encode_frames(path: Path, fps: float, width: int, height: int) -> None:
    # A pipe can't be rewound to write the index.
    options = {"movflags": "faststart" if path.is_file() else "frag_keyframe+empty_moov"}
    with av.open(f"file:{path}", "w", "mp4", container_options=options) as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options=dict(X264_OPTIONS))
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = stream.time_base = TIME_BASE
        codec.sample_aspect_ratio = Fraction(1)
        codec.colorspace = BT601_COLORSPACE
        codec.thread_type = "FRAME"

        def write_packets(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = round(1 / (rate * TIME_BASE))  # Only the last one's is stored.
                container.mux(packet)

        ticks = -1
        while len(header := sys.stdin.buffer.read(FRAME_HEADER.size)) == FRAME_HEADER.size:
            frame = av.VideoFrame(width, height, "yuv420p")
            if not all(_read_plane(plane) for plane in frame.planes):
                break
            (timestamp,) = FRAME_HEADER.unpack(header)
            frame.pts = ticks = max(ticks + 1, round(timestamp / TIME_BASE))
            frame.time_base = TIME_BASE
            write_packets(frame)
        if ticks >= 0:
            write_packets(None)


def _read_plane(plane: av.video.plane.VideoPlane) -> bool:
    """Fill `plane` from standard input. Return False if the input ends first."""
    memory, width, stride = memoryview(plane), plane.width, plane.line_size
    rows = [memory[: width * plane.height]]
    if stride != width:
        rows = [memory[start : start + width] for start in range(0, stride * plane.height, stride)]
    return all(sys.stdin.buffer.readinto(row) == len(row) for row in rows)  # type: ignore[union-attr]


def main(path: str, fps: str, width: str, height: str) -> None:
    for signal_number in signal.SIGINT, signal.SIGTERM:
        signal.signal(signal_number, signal.SIG_IGN)
    try:
        encode_frames(Path(path), float(fps), int(width), int(height))
    except (av.FFmpegError, OSError) as error:
        print(error.strerror)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])

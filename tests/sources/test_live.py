"""Network sources, against an MJPEG stream on loopback."""

import shutil
import ssl
import string
import subprocess
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

import realtime
from realtime.cli import main
from realtime.sources.factory import open_source
from realtime.sources.urls import is_url, redact_url
from support.streaming import MjpegCamera, decode_number, encode_number, load_portrait, wait_until


def connect(url):
    return closing(open_source(url))


def read_until(camera, stalled):
    frames = []
    wait_until(lambda: frames.append(camera.read()) or frames[-1].stalled == stalled)
    return frames


def test_slow_consumer_gets_newest_frame():
    with MjpegCamera(fps=100) as server, connect(server.url) as camera:
        first = decode_number(camera.read().image)
        wait_until(lambda: camera.dropped_frame_count >= 10)
        frame = camera.read()
    assert decode_number(frame.image) >= first + 11
    assert frame.number == 2


@pytest.mark.parametrize("fault", ["stall", "kill"])
def test_lost_stream_gives_placeholders_until_it_returns(fault):
    with MjpegCamera() as server, connect(server.url) as camera:
        frames = [camera.read()]
        server.stalled = True
        if fault == "kill":
            server.kill()
        frames += read_until(camera, stalled=True)
        placeholder, last_sent = frames[-1], max(server.send_times)
        server.stalled = False
        if fault == "kill":
            server.start()
        frames += read_until(camera, stalled=False)
    assert placeholder.image.shape == (96, 128, 3) and not placeholder.image.any()
    assert decode_number(frames[-1].image) > last_sent
    times = [frame.timestamp for frame in frames]
    assert times[0] == 0 and times == sorted(set(times))


def test_track_finds_face_in_stream_and_reports_delay():
    with (
        MjpegCamera(lambda _: load_portrait(), credentials="me:p@ss") as server,
        closing(realtime.track(server.url)) as results,
    ):
        last = list(islice((each for each in results if not each.stalled), 8))[-1]
    assert [face.label for face in last.faces] == ["front"]
    assert last.delay >= last.tracking_time > 0


def test_error_message_omits_password(capfd):
    with MjpegCamera(credentials="me:correct") as server, pytest.raises(SystemExit, match="1"):
        main(["track", server.url.replace("correct", "hunter2") + "?pwd=hunter2", "--no-window"])
    stdout, stderr = capfd.readouterr()
    assert stderr.startswith(f"aam: http://127.0.0.1:{server.port} gives no video")
    assert stderr.count("\n") == 1 and "hunter2" not in stdout + stderr


@given(
    st.text(string.punctuation, max_size=3),
    st.sampled_from(
        [
            "rtsp://me:{}@cam:554/live",
            "rtsp:/me:{}@cam",
            "HTTP://cam/video?user=me&pwd={}",
            "rtsp://cam/user=me_password={}_channel=1",
            "ftp://me:{}@cam/",
        ]
    ),
)
def test_redact_url_removes_whole_password(punctuation, template):
    assert "Z" not in redact_url(template.format(f"ZZ{punctuation}ZZ"))


@pytest.mark.parametrize("name", ["clip.mp4", "C:/clips/a.mp4", r"C:\a.mp4", "12:30.mp4", "http"])
def test_file_names_are_not_urls(name):
    assert not is_url(name) and redact_url(name) == name


def test_stream_that_changes_size_gives_frames_of_the_new_size():
    sizes = [(96, 128)]
    with (
        MjpegCamera(lambda number: encode_number(number, sizes[-1])) as server,
        connect(server.url) as camera,
    ):
        assert camera.read().image.shape == (128, 96, 3)
        sizes.append((160, 90))
        wait_until(lambda: camera.read().image.shape == (90, 160, 3), timeout_seconds=20)
        assert camera.size == (160, 90)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("openssl"), reason="needs openssl")
def test_https_server_needs_a_trusted_certificate(clip, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    handler = partial(SimpleHTTPRequestHandler, directory=clip.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/{clip.name}"
        with pytest.raises(realtime.InputError, match="SSL_CERT_FILE"):
            open_source(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with connect(url) as source:
            assert decode_number(source.read().image) == 1
        server.shutdown()

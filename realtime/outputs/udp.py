"""Datagrams to an address that the user gave."""

import contextlib
import re
import socket

from realtime.errors import InputError
from realtime.io.files import translate_os_error


class UdpSender:
    """Sends to `address` (HOST:PORT). `option` and `example_port` appear in error messages."""

    def __init__(self, address: str, option: str, example_port: int) -> None:
        match = re.fullmatch(r"\[?([\w.:%-]+)\]?:(\d{1,5})", address.strip(), re.ASCII)
        if match is None or not 0 < int(match[2]) < 1 << 16:
            raise InputError(
                f"{option} must be HOST:PORT, like 127.0.0.1:{example_port}, got {address!r}"
            )
        with translate_os_error("send to", address):
            entries = socket.getaddrinfo(match[1].encode(), int(match[2]), type=socket.SOCK_DGRAM)
            # `localhost` resolves to IPv6 first on many systems, but most receivers bind IPv4.
            family, _, _, _, target = min(entries, key=lambda entry: entry[0] != socket.AF_INET)
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
            self._socket.connect(target)

    def send(self, datagram: bytes) -> None:
        with contextlib.suppress(OSError):  # The receiver may be started later.
            self._socket.send(datagram)

    def close(self) -> None:
        self._socket.close()

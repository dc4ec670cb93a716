"""The byte stream under paramiko. Made without importing it, so that the server starts while it loads."""

from __future__ import annotations

import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from condortop.remote.transports.child import hang_up
from condortop.remote.transports.ssh.login import Login
from condortop.remote.transports.ssh.settings import Settings

if TYPE_CHECKING:
    from paramiko import Channel

_FAMILIES = {"inet": socket.AF_INET, "inet6": socket.AF_INET6}
_READ_AHEAD = 400
"""Bytes enough for a heartbeat."""


@dataclass(frozen=True)
class Carrier:
    stream: socket.socket | Channel
    close: Callable[[], None]
    complaint: Callable[[], str] = str
    """What its command printed, after it broke."""
    address: str = ""
    """The server's IP address, if the connection is direct."""


class _SshSocket(socket.socket):
    """Reads ahead, as paramiko asks for each packet in two or three pieces."""

    _ahead = b""

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = self._ahead
        if not data:
            data = super().recv(max(size, _READ_AHEAD), flags)
            # sshd holds a small packet back until its last is acknowledged, which Linux would put off for 40 ms.
            if sys.platform == "linux":
                self.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        self._ahead = data[size:]
        return data[:size]


def direct(settings: Settings) -> Carrier:
    host, address = settings.hostname, ""
    if family := _FAMILIES.get(settings.get("addressfamily")):
        host = str(socket.getaddrinfo(host, settings.port, family)[0][4][0])
    sock = _SshSocket(fileno=socket.create_connection((host, settings.port), settings.timeout).detach())
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):  # a server that turns us away may have hung up already
        address = sock.getpeername()[0]
    return Carrier(sock, partial(hang_up, sock), address=address)


def through_command(command: list[str], login: Login, passphrases: dict[str, str]) -> Carrier:
    """Unlike paramiko's ProxyCommand, a real socket, which ends when the command does."""
    from condortop.remote.transports.ssh.askpass import AskingChild

    proxy = AskingChild(login, passphrases)
    try:
        child = proxy.spawn(command)
    except OSError:
        proxy.close()
        raise
    return Carrier(child.socket, proxy.close, lambda: child.outcome()[1])

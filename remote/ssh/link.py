"""The byte stream under paramiko. Made without importing it, so that the server starts while it loads."""

from __future__ import annotations

import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from condortop.remote.ssh.attempt import Attempt
from condortop.remote.ssh.child import hang_up
from condortop.remote.ssh.settings import Settings

if TYPE_CHECKING:
    from paramiko import Channel

_FAMILIES = {"inet": socket.AF_INET, "inet6": socket.AF_INET6}


@dataclass(frozen=True)
class Link:
    stream: socket.socket | Channel
    close: Callable[[], None]
    complaint: Callable[[], str] = str
    """What its command printed, after it broke."""


class _QuickAckSocket(socket.socket):
    """sshd holds a small packet back until its last is acknowledged, which Linux would put off for 40 ms."""

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = super().recv(size, flags)
        if sys.platform == "linux":
            self.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        return data


def direct(settings: Settings) -> Link:
    host = settings.hostname
    if family := _FAMILIES.get(settings.get("addressfamily")):
        host = str(socket.getaddrinfo(host, settings.port, family)[0][4][0])
    sock = _QuickAckSocket(fileno=socket.create_connection((host, settings.port), settings.timeout).detach())
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Link(sock, partial(hang_up, sock))


def through_command(command: list[str], attempt: Attempt, passphrases: dict[str, str]) -> Link:
    """Unlike paramiko's ProxyCommand, a real socket, which ends when the command does."""
    from condortop.remote.ssh.askpass import AskingChild

    proxy = AskingChild(attempt, passphrases)
    try:
        child = proxy.spawn(command)
    except OSError:
        proxy.close()
        raise
    return Link(child.socket, proxy.close, lambda: child.outcome()[1])

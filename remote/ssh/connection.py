"""What the rest of condortop needs from SSH, whichever transport gives it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from paramiko import SFTPClient


@dataclass(frozen=True)
class Target:
    """A host as `ssh` would be given it."""

    host: str
    user: str | None = None
    port: int | None = None
    trusted: bool = True
    """False for a name from a log or the collector, until the user agrees to it."""


class Prompter(Protocol):
    """Puts a question to the user, from any thread. None means cancelled."""

    def __call__(self, host: str, question: str, secret: bool) -> str | None: ...


class Channel(Protocol):
    """A running remote command. One thread may read while another writes or closes."""

    def recv(self, size: int, timeout: float) -> bytes:
        """Up to `size` bytes of its output, or b"" at the end. Raises TimeoutError."""

    def send(self, data: bytes) -> None:
        """All of `data` to its input. Raises OSError."""

    def outcome(self) -> tuple[int | None, str]:
        """After the end of output: its exit status (None if the link broke) and its last error output."""

    def close(self) -> None: ...


class Connection(Protocol):
    """A host that has let us in."""

    transport: str
    """`paramiko` or `ssh`."""

    def start(self, command: str) -> Channel: ...

    def sftp(self) -> SFTPClient: ...

    def close(self) -> None: ...

"""A transport is a byte stream to a process on a host: paramiko, `ssh`, or a container's `exec`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from paramiko import SFTPClient


class Channel(Protocol):
    """A running remote command. One thread may read while another writes or closes."""

    def recv(self, size: int, timeout: float) -> bytes:
        """Up to `size` bytes of its output, or b"" at the end. Raises TimeoutError."""

    def send(self, data: bytes) -> None:
        """All of `data` to its input. Raises OSError."""

    def outcome(self) -> tuple[int | None, str]:
        """After the end of output: its exit status (None if the connection broke) and its last error output."""

    def close(self) -> None: ...


class Connection(Protocol):
    """A host that has let us in."""

    transport: str
    """Its name for the user, such as `paramiko`, `ssh` or `podman`."""

    def start(self, command: str) -> Channel:
        """`command` is a line for a POSIX shell."""

    def refusal(self, status: int | None, complaint: str) -> Exception | None:
        """Explains why the probe did not start, if the transport knows. With None, SFTP is tried."""

    def sftp(self) -> SFTPClient: ...

    def close(self) -> None: ...


Transport = Callable[[], Connection]
"""Connects to one host, each time anew. Raises SourceError."""

"""A command over paramiko."""

from __future__ import annotations

import time
from contextlib import suppress

import paramiko

from condortop.remote.transports.child import ERROR_BYTES

BROKEN = (paramiko.SSHException, EOFError, OSError)


class ParamikoChannel:
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel
        self._errors = b""
        self._is_quiet = False
        """Whether it has given output, and no error output."""

    def recv(self, size: int, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        # Unread error output uses up the window that output needs, so the wait is broken off to read it.
        nap = timeout * 0.6 if self._is_quiet else 1
        while True:
            try:
                self._read_errors()
                self._channel.settimeout(min(max(deadline - time.monotonic(), 0.001), nap))
                data = self._channel.recv(size)
                self._is_quiet = not self._errors
                return data
            except TimeoutError:
                nap = 1
                if time.monotonic() >= deadline:
                    raise
            except BROKEN:
                return b""

    def send(self, data: bytes) -> None:
        offset = 0
        while offset < len(data):
            try:
                sent = self._channel.send(data[offset : offset + 32768])
            except TimeoutError:  # the reader's timeout, which paramiko applies to both
                continue
            except BROKEN:
                sent = 0
            if not sent:
                raise BrokenPipeError("the channel is closed")
            offset += sent

    def outcome(self) -> tuple[int | None, str]:
        self._channel.status_event.wait(1)
        with suppress(*BROKEN):
            self._read_errors()
        status = self._channel.exit_status
        return (None if status < 0 else status), self._errors.decode(errors="replace")

    def close(self) -> None:
        close_channel(self._channel)

    def _read_errors(self) -> None:
        if self._channel.recv_stderr_ready():
            self._errors = (self._errors + self._channel.recv_stderr(1 << 22))[-ERROR_BYTES:]


def close_channel(channel: paramiko.Channel) -> None:
    with suppress(*BROKEN):
        channel.close()

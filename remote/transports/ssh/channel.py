"""A command over paramiko. While its reader rests, the connection's own thread takes what little comes."""

from __future__ import annotations

import threading
import time
import weakref
from contextlib import suppress

import paramiko
from paramiko.buffered_pipe import BufferedPipe

from condortop.remote.alarms import Alarms
from condortop.remote.transports.child import ERROR_BYTES
from condortop.remote.transports.transport import Rest

BROKEN = (paramiko.SSHException, EOFError, OSError)
_ALARMS = Alarms()


class _Output(BufferedPipe):  # type: ignore[type-arg]
    """paramiko's thread feeds it. That thread must not wait, and must not send while keys are being exchanged."""

    def __init__(self, channel: paramiko.Channel) -> None:
        super().__init__()
        self._channel: paramiko.Channel = weakref.proxy(channel)  # a cycle would put off its closing
        self._rest: Rest | None = None
        self._rest_lock = threading.RLock()
        self._has_ended = False

    def begin_rest(self, rest: Rest) -> bool:
        with self._rest_lock:
            if self._has_ended or self.read_ready() or self._channel.recv_stderr_ready():
                return False
            self._rest = rest
            _ALARMS.set(self.end_rest, rest.patience)
            return True

    def end_rest(self) -> None:
        with self._rest_lock:
            rest, self._rest = self._rest, None
            if rest:
                _ALARMS.cancel(self.end_rest)
                rest.wake()

    def feed(self, data: bytes) -> None:
        with self._rest_lock:
            if not self._give_to_rest(data):
                super().feed(data)
                self.end_rest()

    def _give_to_rest(self, data: bytes) -> bool:
        channel, rest = self._channel, self._rest
        # Past the threshold the server must be told that there is room for more, which only a reader may do.
        if not rest or channel.in_window_sofar > channel.in_window_threshold or not rest.take(data):
            return False
        channel.in_window_sofar += len(data)
        _ALARMS.set(self.end_rest, rest.patience)
        return True

    def close(self) -> None:
        with self._rest_lock:
            super().close()
            self._has_ended = True
            self.end_rest()


class _ErrorOutput(BufferedPipe):  # type: ignore[type-arg]
    def __init__(self, output: _Output) -> None:
        super().__init__()
        self._output = output

    def feed(self, data: bytes) -> None:
        super().feed(data)
        self._output.end_rest()


class ParamikoChannel:
    """Make it before the command is started."""

    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel
        self._output = channel.in_buffer = _Output(channel)
        channel.in_stderr_buffer = _ErrorOutput(self._output)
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

    def rest(self, rest: Rest) -> bool:
        return self._output.begin_rest(rest)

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

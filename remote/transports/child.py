"""A local process that carries a connection. It is kept off our terminal, and ends when we do."""

from __future__ import annotations

import os
import selectors
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from functools import cache

ERROR_BYTES = 4096
"""How much of the end of a command's error output is kept."""
_CONNECTION_BROKE = 255
"""ssh's own exit status."""

# The subshell waits for the end of a pipe that only we can write to, which comes even if we get SIGKILL.
# It also keeps the process group's id from being reused until we end the group.
_GUARD = """(read _ </dev/fd/"$1"; [ -z "$2" ] || rm -rf -- "$2"; kill 0) </dev/null >/dev/null 2>&1 &
shift 2; exec "$@"
"""


@cache
def _lifeline() -> int:
    return os.pipe()[0]


class Child:
    """`socket` is its input and output. `scratch` is a folder to remove if we are killed."""

    def __init__(self, command: list[str], env: dict[str, str] | None = None, scratch: str = "") -> None:
        self.socket, theirs = socket.socketpair()
        lifeline = _lifeline()
        with theirs:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "condortop", str(lifeline), scratch, *command],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                bufsize=0,
                env=env,
                pass_fds=[lifeline],
                start_new_session=True,
            )
        self._errors = b""
        self._once = threading.Lock()
        self._reader = threading.Thread(target=self._read_errors, name="ssh-stderr", daemon=True)
        self._reader.start()

    def _read_errors(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while data := stream.read(65536):
                self._errors = (self._errors + data)[-ERROR_BYTES:]
        self._process.wait()
        self._end_group()

    def running(self) -> bool:
        return self._process.poll() is None

    def outcome(self) -> tuple[int | None, str]:
        """Its exit status and last error output, after a moment's wait for both."""
        self._reader.join(1)
        return self._process.poll(), self._errors.decode(errors="replace")

    def close(self) -> None:
        self._end_group()
        hang_up(self.socket)

    def _end_group(self) -> None:
        if self._once.acquire(blocking=False):
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGTERM)


class ChildChannel:
    """The channel of a command that a local program runs for us."""

    def __init__(self, child: Child) -> None:
        self._child = child

    def recv(self, size: int, timeout: float) -> bytes:
        # Not the socket's own timeout, which would cut short another thread's send.
        try:
            with selectors.PollSelector() as selector:
                selector.register(self._child.socket, selectors.EVENT_READ)
                if selector.select(timeout):
                    return self._child.socket.recv(size)
        except (OSError, ValueError):
            return b""
        raise TimeoutError

    def send(self, data: bytes) -> None:
        self._child.socket.sendall(data)

    def outcome(self) -> tuple[int | None, str]:
        status, errors = self._child.outcome()
        return (status if status in range(_CONNECTION_BROKE) else None), errors

    def close(self) -> None:
        self._child.close()


def hang_up(sock: socket.socket) -> None:
    """Closes a socket at once, even while another thread waits on it."""
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)
    sock.close()

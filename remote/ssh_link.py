"""A probe on another host, started again whenever it is lost."""

from __future__ import annotations

import contextlib
import json
import queue
import random
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from condortop.remote.errors import SourceError
from condortop.remote.launch import Frames, ProbeDidNotStartError, program
from condortop.remote.link import Link
from condortop.remote.probe.server import Request
from condortop.remote.ssh.connection import Channel, Connection, Target

if TYPE_CHECKING:
    from condortop.remote.ssh.dialer import Dialer

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0


class SshLink(Link):
    live = True

    def __init__(self, dialer: Dialer, target: Target, folder: str | None, sudo: str | None, reconnect: bool) -> None:
        self.target = target
        self._dialer, self._folder, self._sudo, self._reconnect = dialer, folder, sudo, reconnect
        self._connection: Connection | None = None
        self._put: Callable[[Request | None], None] = lambda request: None

    def send(self, request: Request) -> None:
        self._put(request)

    def close(self) -> None:
        self._closed.set()
        self._hang_up()

    def _hang_up(self) -> None:
        self._put(None)
        if self._connection:
            self._connection.close()

    def _run(self) -> None:
        pause = _FIRST_PAUSE
        while not self._closed.is_set():
            began = time.monotonic()
            try:
                self._connection = self._dialer.connect(self.target)
                self._serve(self._connection)
                error = SourceError("the connection was closed")
            except SourceError as failure:
                error = failure
            except (OSError, EOFError) as failure:
                error = SourceError(f"the connection was lost: {failure}", retry=True)
            except Exception as failure:  # a dead thread would pass for a quiet log
                error = SourceError(f"reading stopped: {failure!r}")
            self._hang_up()
            if not (error.retry and self._reconnect):
                self._report_down(error)
                return
            pause = _FIRST_PAUSE if time.monotonic() - began > 2 * _LONGEST_PAUSE else min(pause * 2, _LONGEST_PAUSE)
            self._report_down(error, pause)
            self._closed.wait(pause * random.uniform(0.7, 1))

    def _serve(self, connection: Connection) -> None:
        command, payload, marker = program(self._folder, self._sudo)
        channel = connection.start(command)
        outbox: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._put = outbox.put
        threading.Thread(target=_write, args=(channel, payload, outbox), daemon=True).start()
        # Said before the probe answers, so that the first request rides along with its code.
        self._deliver({"type": "up", "transport": connection.transport}, b"")
        frames = Frames(channel)
        try:
            frames.await_marker(marker)
        except ProbeDidNotStartError as failure:
            outbox.put(None)
            channel.close()
            self._without_python(connection, failure)
            return
        while not self._closed.is_set():
            self._deliver(*frames.read())

    def _without_python(self, connection: Connection, failure: ProbeDidNotStartError) -> None:
        if failure.retry:
            raise failure
        if self._sudo:
            complaint = " ".join(str(failure).split())[:200]
            raise SourceError(
                f"could not run Python as {self._sudo} ({complaint}); --sudo needs a NOPASSWD rule for it"
            )
        from condortop.remote.sftp import SftpProbe

        probe = SftpProbe(connection, self._folder, self._deliver)
        self._put = probe.requests.put
        self._deliver({"type": "up", "transport": f"{connection.transport}, SFTP"}, b"")
        probe.serve()


def _write(channel: Channel, payload: bytes, outbox: queue.SimpleQueue[Request | None]) -> None:
    """In a thread of its own, so that a frozen link holds up nobody. The reader reports what breaks."""
    with contextlib.suppress(OSError):
        channel.send(payload)
        while (request := outbox.get()) is not None:
            channel.send(json.dumps(request).encode() + b"\n")

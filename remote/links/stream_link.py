"""A probe at the other end of a transport, started again whenever it is lost."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable

from condortop.remote.errors import SourceError
from condortop.remote.launch import program
from condortop.remote.limits import OpenLinks
from condortop.remote.links.frame_reader import FrameReader, ProbeDidNotStartError
from condortop.remote.links.link import Link, give_up_after
from condortop.remote.links.outbox import Outbox
from condortop.remote.probe.protocol import BEAT
from condortop.remote.transports.transport import Connection, Transport

_OPEN_LINKS = OpenLinks()
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0


class StreamLink(Link):
    def __init__(self, transport: Transport, folder: str | None, sudo: str | None, reconnect: bool) -> None:
        self._connect, self._folder, self._sudo, self._reconnect = transport, folder, sudo, reconnect
        self._closed = threading.Event()
        self._connection: Connection | None = None
        self._end_sftp: Callable[[], None] = lambda: None
        self._pause = self._dialled = 0.0
        self._greeted, self._beat = False, BEAT

    def _start(self) -> None:
        _OPEN_LINKS.add(self)
        threading.Thread(target=self._run, name="link", daemon=True).start()

    def close(self) -> None:
        _OPEN_LINKS.remove(self)
        self._closed.set()
        self._hang_up()

    def _hang_up(self) -> None:
        self._end_sftp()
        if self._connection:
            self._connection.close()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self._dial()
                error = SourceError("the connection was closed")
            except SourceError as failure:
                error = failure
            except (OSError, EOFError) as failure:
                error = SourceError(f"the connection was lost: {failure}", retry=True)
            except Exception as failure:  # a dead thread would pass for a quiet log
                error = SourceError(f"reading stopped: {failure!r}")
            self._hang_up()
            if self._closed.is_set():
                return
            if not (error.retry and self._reconnect):
                _OPEN_LINKS.remove(self)
                self._report_down(error)
                return
            self._wait_to_retry(error)

    def _wait_to_retry(self, error: SourceError) -> None:
        lasted = time.monotonic() - self._dialled > 2 * _LONGEST_PAUSE
        self._pause = min(self._pause * 2, _LONGEST_PAUSE) if self._pause and not lasted else _FIRST_PAUSE
        self._report_down(error, self._pause)
        self._closed.wait(self._pause * random.uniform(0.7, 1))

    def _dial(self) -> None:
        self._dialled = time.monotonic()
        command, payload, marker = program(self._folder, self._sudo)
        connection = self._connection = self._connect()
        channel = connection.start(command)
        outbox = Outbox(channel)
        outbox.write(payload)
        # Said before the probe answers, so that the first request rides along with its code.
        self._report_up(connection.transport, outbox.put)
        frames = FrameReader(channel)
        try:
            frames.await_marker(marker)
        except ProbeDidNotStartError as failure:
            channel.close()
            self._without_python(connection, failure)
            return
        self._greeted, self._beat = False, BEAT
        self._read(frames, outbox)

    def _read(self, frames: FrameReader, outbox: Outbox) -> None:
        began = time.monotonic()
        while not self._closed.is_set():
            self._keep_pace(frames, outbox)
            header, data = frames.read()
            self._greeted = self._greeted or header["type"] == "hello"
            if header["type"] == "beat" and not self._reconnect:
                stalled = header["stalled"] if self._greeted else time.monotonic() - began
                if error := give_up_after(stalled):
                    raise error
            self._deliver(header, data)

    def _keep_pace(self, frames: FrameReader, outbox: Outbox) -> None:
        if self._greeted and _OPEN_LINKS.beat > self._beat:
            self._beat = _OPEN_LINKS.beat
            frames.expect_beats(self._beat)
            outbox.put({"op": "pace", "seconds": self._beat})

    def _without_python(self, connection: Connection, failure: ProbeDidNotStartError) -> None:
        if refusal := connection.refusal(failure.status, str(failure)):
            raise refusal
        if failure.retry:
            raise failure
        if self._sudo:
            complaint = " ".join(str(failure).split())[:200]
            raise SourceError(
                f"could not run Python as {self._sudo} ({complaint}); --sudo needs a NOPASSWD rule for it"
            )
        from condortop.remote.links.sftp import SftpProbe

        try:
            probe = SftpProbe(connection, self._folder, self._emit)
        except SourceError as error:
            raise error if error.retry else SourceError(f"has no Python 3.6 or later, and {error}") from None
        self._end_sftp = lambda: probe.requests.put(None)
        self._report_up(f"{connection.transport}, SFTP", probe.requests.put)
        if not self._closed.is_set():
            probe.serve()

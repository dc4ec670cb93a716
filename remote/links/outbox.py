"""Writing to a channel without waiting for it."""

from __future__ import annotations

import json
import threading
from contextlib import suppress

from condortop.remote.frames import Request
from condortop.remote.transports.transport import Channel


class Outbox:
    """A thread writes, so that a frozen host holds up nobody. It runs only while there is something to write."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._waiting: list[bytes] = []
        self._writing = False

    def put(self, request: Request) -> None:
        self.write(json.dumps(request).encode() + b"\n")

    def write(self, data: bytes) -> None:
        with self._lock:
            self._waiting.append(data)
            if not self._writing:
                self._writing = True
                threading.Thread(target=self._drain, name="outbox", daemon=True).start()

    def _drain(self) -> None:
        while True:
            with self._lock:
                data, self._waiting = b"".join(self._waiting), []
                self._writing = bool(data)
            if not data:
                return
            with suppress(OSError):  # the channel's reader reports what broke
                self._channel.send(data)

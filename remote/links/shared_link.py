"""Several links over one: the hosts whose logs lie on a log host (see `probe/log_host.py`)."""

from __future__ import annotations

import base64
import queue
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from condortop.remote.errors import NONSENSE, SourceError
from condortop.remote.frames import Down, Frame, Request, Up
from condortop.remote.links.link import Deliver, Link
from condortop.remote.probe.protocol import FOLDER

if TYPE_CHECKING:
    from condortop.remote.probe.saved import Saved


class Trunk:
    """Hands each frame of one link to the branch that it is for. The link is closed with its last user."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._lock = threading.RLock()
        self._branches: dict[int, Branch] = {}
        self._sites = FOLDER
        self._users = 1
        self.closed = threading.Event()
        self._up: Up | None = None
        self._down: Down | None = None
        self._answers: queue.SimpleQueue[tuple[Frame, bytes]] = queue.SimpleQueue()

    @cached_property
    def _announcer(self) -> ThreadPoolExecutor:
        """Tells the branches of ups and downs, in order. The reader's own thread must not wait for the reader."""
        return ThreadPoolExecutor(1, "log host")

    def open(self, deliver: Deliver) -> None:
        """`deliver` gets the frames of the log host's own probe."""
        self._deliver = deliver
        self._link.open(self._take)

    def branch(self, site: Saved) -> Branch:
        with self._lock:
            self._sites += 1
            self._users += 1
            return Branch(self, self._sites, site)

    def attach(self, branch: Branch) -> None:
        with self._lock:
            self._branches[branch.number] = branch
            if state := self._up or self._down:
                self._announcer.submit(branch.take, state, b"")

    def release(self, number: int = FOLDER) -> None:
        with self._lock:
            if self._branches.pop(number, None) and self._up:
                self._up["send"]({"op": "close", "site": number})
            self._users -= 1
            if not self._users:
                self.closed.set()
                self._link.close()
                self._answers.put(({"type": "down", "error": SourceError("it was closed"), "retry_in": None}, b""))

    def ask(self, op: str, **fields: Any) -> Iterator[bytes]:
        """Asks about the folder itself, and waits. For one thread at a time, and never the link's own."""
        up, answers = self._up, self._answers
        if not up:
            raise ConnectionLostError
        up["send"]({"op": op, "site": FOLDER, "id": 1, **fields})
        while True:
            frame, data = answers.get()
            if frame["type"] != "done":
                raise ConnectionLostError
            if "error" in frame:
                raise OSError(1, frame["error"])
            yield data
            if not frame.get("goes_on"):
                return

    def _take(self, frame: Frame, data: bytes) -> None:
        site = cast(dict[str, Any], frame).pop("site", None)
        if site == FOLDER:
            self._answers.put((frame, data))
        elif site is not None:
            if branch := self._branches.get(site):
                branch.take(frame, data)
        else:
            if frame["type"] == "up" or frame["type"] == "down":
                self._tell_all(frame)
            self._deliver(frame, data)

    def _tell_all(self, frame: Up | Down) -> None:
        with self._lock:
            if frame["type"] == "up":
                self._up, self._down, self._answers = frame, None, queue.SimpleQueue()
            else:
                self._up, self._down = None, frame
                self._answers.put((frame, b""))
            for branch in self._branches.values():
                self._announcer.submit(branch.take, frame, b"")


class ConnectionLostError(Exception):
    """The link went down before the answer came. It says why itself."""


class Branch(Link):
    """One host's logs on the log host. To the reader they are saved files."""

    def __init__(self, trunk: Trunk, number: int, site: Saved) -> None:
        self._trunk, self.number, self._site = trunk, number, site
        self._closed = False

    def _start(self) -> None:
        self._trunk.attach(self)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._trunk.release(self.number)

    def take(self, frame: Frame, data: bytes) -> None:
        if frame["type"] == "up":
            self._open_there(frame["transport"], frame["send"])
        elif frame["type"] == "hello":
            self._emit({**frame, **self._site.facts}, data)
        elif frame["type"] == "done" and not frame["id"]:  # its probe has failed
            self._report_down(SourceError(frame.get("error", NONSENSE)))
        else:
            self._deliver(frame, data)

    def _open_there(self, transport: str, send: Callable[[Request], None]) -> None:
        site = self._site
        # What was unpacked or taken out of a mail here goes back, so that one probe has all of the host's logs.
        memory = {
            path: (base64.b64encode(zlib.compress(data, 1)).decode(), mtime)
            for path, (data, mtime) in site.disk.memory.items()
        }
        files = {"folders": site.folders, "named": site.named, "hidden": sorted(site.disk.hidden), "memory": memory}
        send({"op": "open", "site": self.number, **files})
        self._report_up(f"{transport} to a log host", lambda request: send({**request, "site": self.number}))

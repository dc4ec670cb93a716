"""The link for `host:/dir`. Only its hello tells a machine's own folder from a log host's."""

from __future__ import annotations

import threading
import time
from contextlib import suppress

from condortop.remote.errors import SourceError
from condortop.remote.frames import Frame, Hello
from condortop.remote.links.link import Link
from condortop.remote.links.shared_link import ConnectionLostError, Trunk

_LOOKS_AGAIN = 10.0
"""Seconds, or longer where looking would take over a hundredth of the time."""


class FolderLink(Link):
    def __init__(self, link: Link, folder: str, follow: bool) -> None:
        self._trunk, self._folder, self._follow = Trunk(link), folder.rstrip("/") or "/", follow
        self._is_sorted = self._is_gone = False

    def _start(self) -> None:
        self._trunk.open(self._take)

    def close(self) -> None:
        if not self._is_gone:
            self._is_gone = True
            self._trunk.release()

    def _take(self, frame: Frame, data: bytes) -> None:
        if frame["type"] == "hello" and frame.get("log_host") and not self._is_sorted:
            threading.Thread(target=self._sort, args=(frame,), name="log host", daemon=True).start()
        elif not self._is_gone:
            self._deliver(frame, data)

    def _sort(self, hello: Hello) -> None:
        """The hello is held back meanwhile, so that no view takes the session for settled."""
        from condortop.core.sources.log_host import sources_in

        own_logs = hello.get("own_logs", False)
        try:
            folders = self._folders() if self._follow else b""
            sources = sources_in(self._trunk, self._folder, own_logs, self._follow)
        except ConnectionLostError:
            return
        except Exception as error:  # a dead thread would pass for a slow host
            self._report_down(error if isinstance(error, SourceError) else SourceError(f"reading stopped: {error}"))
            self.close()
            return
        self._is_sorted = True
        known = {source.host.name for source in sources}
        self._deliver({"type": "hosts", "sources": sources, "instead": not own_logs}, b"")
        if own_logs:
            self._deliver(hello, b"")
        else:
            self.close()
        if self._follow:
            self._add_new_hosts(known, folders, own_logs)

    def _folders(self) -> bytes:
        """Changes when a subfolder gets its first file."""
        return b"".join(self._trunk.ask("folders"))

    def _add_new_hosts(self, known: set[str], folders: bytes, own_logs: bool) -> None:
        from condortop.core.sources.log_host import sources_in

        took = 0.0
        while not self._trunk.closed.wait(max(_LOOKS_AGAIN, 100 * took)):
            with suppress(ConnectionLostError, OSError, SourceError):  # the hosts in view report that
                began = time.monotonic()
                now = self._folders()
                took = time.monotonic() - began
                if now != folders:
                    new = sources_in(self._trunk, self._folder, own_logs, follow=True, leave_out=known)
                    folders = now
                    known.update(source.host.name for source in new)
                    self._deliver({"type": "hosts", "sources": new, "instead": False}, b"")

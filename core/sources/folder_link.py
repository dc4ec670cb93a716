"""The link for `host:/dir`. Only its hello tells a machine's own folder from a log host's."""

from __future__ import annotations

import threading
from functools import partial

from condortop.remote.errors import SourceError
from condortop.remote.frames import Frame, Hello
from condortop.remote.links.link import Link
from condortop.remote.links.shared_link import ConnectionLostError, Trunk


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
        from condortop.core.sources.new_hosts import add_new_hosts

        own_logs = hello.get("own_logs", False)
        try:
            digest = self._digest() if self._follow else b""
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
            sources_but = partial(sources_in, self._trunk, self._folder, own_logs, self._follow)
            add_new_hosts(known, digest, self._digest, sources_but, self._deliver, self._trunk.closed)

    def _digest(self) -> bytes:
        return b"".join(self._trunk.ask("folders"))

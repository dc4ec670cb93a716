"""On a log host: a probe for each host whose logs lie there, all behind one pipe.

A request or frame with a `site` is one of theirs. Site 0 is the folder itself, which the client lists and samples in
order to sort its files into hosts.
"""

import base64
import json
import os
import threading
import zlib
from functools import partial
from typing import Any, Dict, List

from . import contents
from .disk import Disk
from .protocol import FOLDER
from .saved import Saved
from .scheduler import Scheduler
from .server import Emit, Probe, Request
from .tree import Tree, folders_digest

_SAMPLE_OF_A_LOG = 1 << 12
_FILES_A_FRAME = 100
_THREADS = 4


class LogHostProbes:
    def __init__(self, folder: str, emit: Emit) -> None:
        self._folder, self._emit = folder, emit
        self._schedulers = [Scheduler() for _ in range(_THREADS)]
        self._probes: Dict[int, Probe] = {}

    def take(self, request: Request) -> None:
        """Returns at once."""
        site = request["site"]
        scheduler = self._schedulers[site % _THREADS]
        if site == FOLDER:
            threading.Thread(target=self._answer, args=(request,), daemon=True).start()
        elif request["op"] == "open":
            self._probes[site] = Probe(_site(request), partial(self._emit_as, site))
            scheduler.add(self._probes[site], partial(self._crashed, site))
        elif request["op"] == "close" and site in self._probes:
            scheduler.remove(self._probes.pop(site))
        elif site in self._probes:
            scheduler.ask(self._probes[site], request)

    def _emit_as(self, site: int, header: Dict[str, Any], data: bytes = b"") -> None:
        self._emit(dict(header, site=site), data)

    def _crashed(self, site: int, error: Exception) -> None:
        self._emit_as(site, {"type": "done", "id": 0, "error": "reading stopped: {!r}".format(error)})

    def _answer(self, request: Request) -> None:
        done = {"type": "done", "id": request["id"]}
        try:
            if request["op"] == "tree":
                self._send_tree(done)
            elif request["op"] == "folders":
                self._emit_as(FOLDER, done, folders_digest(self._folder))
            else:
                self._emit_as(FOLDER, done, Disk().read(request["path"], [(request["offset"], request["size"])])[0])
        except Exception as error:  # the client waits for an answer
            self._emit_as(FOLDER, dict(done, error=getattr(error, "strerror", None) or repr(error)))

    def _send_tree(self, done: Dict[str, Any]) -> None:
        tree = Tree(self._folder)
        files = tree.files if tree.complete else []
        for start in range(0, len(files) + 1, _FILES_A_FRAME):
            rows = [self._row(path, stat.mtime) for path, stat in files[start : start + _FILES_A_FRAME]]
            part: Dict[str, Any] = {"files": rows, "unreadable": [], "empty": [], "complete": tree.complete}
            if not start:
                part.update(unreadable=tree.unreadable, empty=tree.empty_folders)
            goes_on = start + _FILES_A_FRAME <= len(files)
            self._emit_as(FOLDER, dict(done, goes_on=goes_on), zlib.compress(json.dumps(part).encode(), 1))

    def _row(self, relative: str, mtime: float) -> List[Any]:
        """The path, the time, the first bytes, and whether those are all. A log's name says most of what it is."""
        disk, path = Disk(), self._folder + "/" + relative
        size = _SAMPLE_OF_A_LOG if "Log" in os.path.basename(path) else contents.SAMPLE
        try:
            opening = contents.beginning(disk, path, disk.read(path, [(0, 16)])[0], size)[1]
        except (OSError, contents.UnreadableError):
            return [relative, mtime, "", False]  # the client tries again, and learns why
        return [relative, mtime, opening.decode("latin-1"), len(opening) < size]


def _site(request: Request) -> Saved:
    site = Saved()
    site.folders, site.named, site.disk.hidden = request["folders"], request["named"], set(request["hidden"])
    for path, (packed, mtime) in request["memory"].items():
        site.disk.memory[path] = zlib.decompress(base64.b64decode(packed)), mtime
    return site

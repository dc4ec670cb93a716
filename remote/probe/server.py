"""The probe's loop: requests in, frames out. The same code serves a host, this machine, files and SFTP."""

import queue
import re
import threading
import time
from functools import partial
from typing import Any, Callable, Dict, Optional

from .disk import Stat
from .excerpts import excerpts, frames
from .follow import Follower, Progress
from .log import Log, MovedError
from .protocol import BEAT
from .rotation import family
from .search import Searcher, Stamps
from .site import Site
from .workers import at_low_priority

Request = Dict[str, Any]
Emit = Callable[[Dict[str, Any], bytes], None]
POLL = 0.1
_RETRIES = 20
_OUTPUT_A_FRAME = 1 << 20


class Probe:
    def __init__(self, site: Site, emit: Emit, poll: float = POLL) -> None:
        self.site, self.emit, self.poll = site, emit, poll
        self.requests: "queue.Queue[Optional[Request]]" = queue.Queue()
        self.workers = 1
        self.searches_at_low_priority = False
        """How many processes may share a search."""
        self._turned = time.monotonic()
        self.logs: Dict[str, Log] = {}
        self._followers: Dict[int, Follower] = {}
        self._listings: Dict[str, Dict[str, Stat]] = {}
        self._told: Dict[str, Any] = {}
        self._errors: Dict[str, str] = {}
        self._stamps = Stamps(["x"], "")
        self._cost = 0.0
        self.beat_interval = BEAT

    def serve(self) -> None:
        """Until the request None."""
        wait = 1.0
        while True:
            self._turned = time.monotonic()
            try:
                request = self.requests.get(timeout=wait)
            except queue.Empty:
                wait = self.follow()
                continue
            if request is None:
                return
            self.answer(request)
            wait = 0

    def answer(self, request: Request) -> None:
        try:
            getattr(self, "_on_" + request["op"])(request)
        except (OSError, MovedError) as error:
            if "id" not in request:
                raise
            self._reply(request, error=str(error) or "the log rotates faster than it can be read")

    def beat(self, stalled: Optional[float] = None) -> None:
        """Says how long it has got nowhere, as a hung file system must not look like a quiet log."""
        clock = time.monotonic()
        if stalled is None:
            stalled = max(clock - max(self._turned, self.site.disk.used), 0)
        self.emit({"type": "beat", "now": self.site.now(), "clock": clock, "stalled": stalled}, b"")

    def _reply(self, request: Request, **fields: Any) -> None:
        self.emit(dict(fields, type="done", id=request["id"]), b"")

    def _on_hello(self, request: Request) -> None:
        facts = self.site.survey()
        self._stamps = Stamps(request["stamps"], request["prefix"])
        for state in request["known"]:
            folder, _, name = state["path"].rpartition("/")
            self.logs[state["path"]] = Log(self.site.disk, folder, name, state)
        self._settle()
        facts.update(folders=self.site.folders, errors=sorted(self._errors.values()))
        self.emit(dict(facts, type="hello", now=self.site.now()), b"")

    def _on_pace(self, request: Request) -> None:
        self.beat_interval = request["seconds"]

    def _on_stamps(self, request: Request) -> None:
        self._stamps = Stamps(request["stamps"], request["prefix"])

    def _on_list(self, request: Request) -> None:
        self._told = {}
        self._settle()
        self._reply(request, now=self.site.now())

    def _settle(self) -> None:
        for _ in range(_RETRIES):
            if self._refresh():
                return

    def _refresh(self) -> bool:
        """Look at the folders again, and tell the client of logs that changed. False if files were moving."""
        site, steady = self.site, True
        for folder in sorted({*site.folders, *(path.rpartition("/")[0] for path in site.named)}):
            try:
                listing = site.disk.scan(folder)
                if listing != self._listings.get(folder) or not self._told:
                    self._listings[folder] = listing
                    if not self._update(folder, listing):
                        del self._listings[folder]
                        steady = False
            except OSError as error:
                self._listings.pop(folder, None)
                self._unreadable(folder, error)
        return steady

    def _unreadable(self, folder: str, error: OSError) -> None:
        complaint = "{}: {}".format(folder, error.strerror or error)
        logs = [log for log in self.logs.values() if log.folder == folder]
        for log in logs:
            log.lose_sight(complaint)
            self._tell(log, dict)
        if not logs and (folder in self.site.folders or not isinstance(error, FileNotFoundError)):
            self._errors[folder] = complaint

    def _tell(self, log: Log, edges: Callable[[], Dict[str, Any]]) -> None:
        if log.identity() != self._told.get(log.path):
            self.emit(dict(log.state(), type="log", role=self._role(log.folder, log.name), end=log.end, **edges()), b"")
            self._told[log.path] = log.identity()

    def _update(self, folder: str, listing: Dict[str, Stat]) -> bool:
        families: Dict[str, Dict[str, Stat]] = {log.name: {} for log in self.logs.values() if log.folder == folder}
        for name, stat in listing.items():
            base = family(name)
            if self._role(folder, base) or (folder in self.site.folders and re.match(r"(?!.*\.lock$)\w*Log", base)):
                families.setdefault(base, {})[name] = stat
        steady = True
        for name, stats in sorted(families.items()):
            log = self.logs.setdefault(folder + "/" + name, Log(self.site.disk, folder, name))
            try:
                steady = log.update(stats) and steady
                self._tell(log, Searcher(log, self._stamps, log.end).edges)
            except MovedError:
                # The client must know a file's number before any of its bytes, or it could not resume.
                self._tell(log, dict)
                self._told[log.path], steady = None, False
        return steady

    def _role(self, folder: str, name: str) -> str:
        """The knob that names this log. A starter adds its slot to the name."""
        named, path = self.site.named, folder + "/" + name
        return named.get(path) or next(
            (role for base, role in named.items() if role.endswith("STARTER_LOG") and path.startswith(base + ".")), ""
        )

    def _on_read(self, request: Request) -> None:
        log = self.logs[request["path"]]
        for _ in range(_RETRIES):
            try:
                return self._reply(request, cut=self._read(log, request))
            except MovedError:
                self._listings.clear()
                self._settle()
        raise MovedError

    def _read(self, log: Log, request: Request) -> bool:
        search = partial(excerpts, Searcher(log, self._stamps, request["limit"]), request, self.workers)
        ranges, cut = at_low_priority(search) if self.searches_at_low_priority and request["texts"] else search()
        for header, data in frames(log, ranges):
            self.emit(dict(header, id=request["id"]), data)
        return cut

    def _on_follow(self, request: Request) -> None:
        follower = Follower(request)
        for _ in range(_RETRIES):
            try:
                for path, (place, limit) in request["logs"].items():
                    searcher = Searcher(self.logs[path], self._stamps, limit)
                    start = place if isinstance(place, int) else searcher.record_start(searcher.locate(place))
                    older = request["older"].get(path)
                    follower.progress[path] = Progress(self.logs[path], start, follower.live, older)
                self._followers[follower.id] = follower
                return
            except MovedError:
                self._listings.clear()
                self._settle()
        raise MovedError

    def _on_unfollow(self, request: Request) -> None:
        self._followers.pop(request["id"], None)

    @property
    def following(self) -> bool:
        return bool(self._followers)

    @property
    def waits_for_new_lines(self) -> bool:
        return any(follower.live for follower in list(self._followers.values()))

    def follow(self) -> float:
        """One round of sending what is new. Returns how long to wait for the next."""
        if not self._followers:
            return 1.0
        began = time.monotonic()
        if self.waits_for_new_lines:
            self._look_for_logs()
            self._refresh()
        # A folder of thousands of files is looked at less often, to stay under a hundredth of a core.
        self._cost = min(time.monotonic() - began, self._cost * 1.1 + 1e-5)
        wait = min(max(self.poll, self._cost * 100), 2.0)
        for follower in list(self._followers.values()):
            for path, log in self.logs.items():
                if path not in follower.progress and follower.later and self._is_called(follower.later, log):
                    follower.progress[path] = Progress(log, 0, follower.live)
            try:
                for header, data in follower.frames():
                    self.emit(dict(header, id=follower.id), data)
                    wait = 0 if header.get("more", True) or not follower.caught_up else min(wait, self.poll / 5)
            except MovedError:
                self._listings.clear()
                self._settle()
                wait = self.poll / 5
            if follower.caught_up and not follower.live:
                del self._followers[follower.id]
        return wait

    def _look_for_logs(self) -> None:
        known = len(self.site.named)
        self.site.look_for_logs()
        if len(self.site.named) != known:
            self._listings.clear()

    def _is_called(self, pattern: str, log: Log) -> bool:
        return any(re.match(pattern, name) for name in (log.name, self.site.named.get(log.path, "")))

    def _on_processes(self, request: Request) -> None:
        self._reply(request, rows=self.site.processes(), now=self.site.now())

    def _on_run(self, request: Request) -> None:
        def run() -> None:
            try:
                output = self.site.run(request["argv"], request["seconds"])[: request["most"]]
            except OSError as error:
                not_run = isinstance(error, (FileNotFoundError, PermissionError))
                self._reply(request, error=str(error), timed_out=isinstance(error, TimeoutError), not_run=not_run)
                return
            for start in range(0, len(output) + 1, _OUTPUT_A_FRAME):
                end = start + _OUTPUT_A_FRAME
                self._reply(request, output=output[start:end], goes_on=end <= len(output))

        threading.Thread(target=run, daemon=True).start()  # a schedd that hangs must not stop the logs

    def _on_owned(self, request: Request) -> None:
        """A frame for each file in turn, then one that ends the answer."""

        def read() -> None:
            for wanted in request["files"]:
                facts, data = self.site.read_owned(wanted)
                self.emit(dict(facts, type="done", id=request["id"], goes_on=True), data)

        def watch() -> None:
            reader = threading.Thread(target=read, daemon=True)  # a home folder that hangs must not stop the logs
            reader.start()
            reader.join(request["seconds"])
            hangs = reader.is_alive()
            self._reply(request, error="its file system did not answer" if hangs else None, timed_out=hangs)

        threading.Thread(target=watch, daemon=True).start()

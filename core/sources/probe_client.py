"""The client's side of one probe: its requests, and what its frames say of the host."""

from __future__ import annotations

import math
import re
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

from condortop.core.host import CONNECTING, FAILED, LOST, OFFERED, OK, STANDBY, Facts, LogInfo
from condortop.core.skipped import first_few
from condortop.core.sources.source import Source
from condortop.parsers.header import EVENT_HEADER, EVENT_PREFIX, header
from condortop.parsers.logs.identify import LOG_OF, kind_by_name
from condortop.parsers.record import EVENT, NEGOTIATOR, STARTER, Origin
from condortop.parsers.stamps import DAY, StampReader, Zone, patterns
from condortop.remote.errors import NONSENSE, HostKeyUnknown, SourceError
from condortop.remote.frames import Beat, Done, Down, Hello, Listed, LogState, ProbeFrame, Reply, Request, Up
from condortop.remote.links.link import Deliver, Link

T = TypeVar("T")
Handler = Callable[[Reply, bytes], None]
_SAVE_THE_JOURNAL = "run `journalctl -u condor -o short-iso > condor.txt` there, and give condortop that file"
_STALLED = 10
_STUCK = "its probe is stuck in a read; the file system of its logs may be hung"


class ProbeClient:
    def __init__(self, source: Source) -> None:
        self.source, self.host = source, source.host
        self.link: Link | None = None
        self.why_down: SourceError | None = None
        self.greetings = 0
        """How often a probe has said hello; more than once means a reconnection."""
        self.only_if_access_point = False
        """Whether to hang up again if the host turns out to run no schedd."""
        self.listed = 0.0
        self.now = 0.0
        """The host's clock at its last listing."""
        self._handlers: dict[int, Handler] = {}
        self._asked = 0
        self._early_logs: list[Listed] = []
        self._put: Callable[[Request], None] = lambda request: None
        self._least_delay = math.inf
        self._booted: float | None = None
        """The host's time of day minus its monotonic clock. It changes only when someone sets the clock."""

    def connect(self, deliver: Deliver, trusted: bool) -> None:
        if self.source.link:
            self.host.status, self.host.failure = CONNECTING, None
            self.why_down = None
            self.only_if_access_point = False
            self.link = self.source.link(trusted)
            self.link.open(deliver)

    def request(self, op: str, handler: Handler, **fields: Any) -> int:
        """`handler` gets every frame of the answer; the last is `done`, except when following."""
        number = self._asked = self._asked + 1
        self._handlers[number] = handler
        if self.source.central:
            del self._handlers[number]
            handler({"type": "done", "id": number, "error": f"only its logs are in {self.host.transport}"}, b"")
        self._send(op, id=number, **fields)
        return number

    def ask(self, op: str, then: Callable[[Done], None], **fields: Any) -> None:
        """A request whose whole answer is its `done` frame."""

        def answered(frame: Reply, _: bytes) -> None:
            if frame["type"] == "done":
                then(frame)

        self.request(op, answered, **fields)

    def unfollow(self, number: int) -> None:
        self._handlers.pop(number, None)
        self._send("unfollow", id=number)

    def _send(self, op: str, **fields: Any) -> None:
        self._put({"op": op, **fields})

    def fail(self, message: str | None) -> None:
        self.host.status, self.host.failure = FAILED, message
        self._abandon()
        if self.link:
            self.link.close()

    def take(self, frame: ProbeFrame | Up | Down, data: bytes, received: float | None = None) -> None:
        """`received` is when the link read the frame, which may have waited in a queue since."""
        host, received = self.host, received or time.time()
        if host.status in (FAILED, STANDBY):
            return
        if frame["type"] == "up":
            host.transport, self._put = frame["transport"], frame["send"]
            self._early_logs, self._least_delay, self._booted = [], math.inf, None
            self._send("hello", known=[log.state for log in host.logs.values()], **self._stamp_patterns())
            return
        if frame["type"] == "down":
            self._down(frame)
            return
        host.heard = time.time()
        if frame["type"] == "hello":
            self._hello(frame, received)
        elif frame["type"] == "beat":
            self._beat(frame, received)
        elif frame["type"] != "log":
            self._reply(frame, data)
        elif host.status == OK:
            self._log(frame)
        else:  # its stamps can be read only once hello has given the zone
            self._early_logs.append(frame)

    def _reply(self, frame: Reply, data: bytes) -> None:
        was_asked = 0 < frame["id"] <= self._asked
        if not was_asked or (frame["type"] != "done" and frame["path"] not in self.host.logs):
            self.fail(NONSENSE)
        elif handler := self._handlers.get(frame["id"]):
            if frame["type"] == "done" and not frame.get("goes_on"):
                del self._handlers[frame["id"]]
            handler(frame, data)

    def _stamp_patterns(self) -> dict[str, Any]:
        return {"stamps": patterns(self.host.knob("DEBUG_TIME_FORMAT")), "prefix": EVENT_PREFIX}

    def _down(self, frame: Down) -> None:
        host, error = self.host, frame["error"]
        if isinstance(error, HostKeyUnknown):
            host.status = OFFERED
        else:
            host.status = LOST if frame["retry_in"] else FAILED
        host.failure, self.why_down = str(error), error
        host.is_unreachable = error.retry
        self._abandon()

    def _abandon(self) -> None:
        handlers, self._handlers = self._handlers, {}
        for number, handler in handlers.items():
            handler({"type": "done", "id": number, "error": self.host.error or "", "lost": True}, b"")

    def _hello(self, frame: Hello, received: float) -> None:
        host = self.host
        before = self._stamp_patterns()
        names = dict.fromkeys([*host.facts.get("names", ()), *frame.get("names", ())])
        host.facts = cast(Facts, {**_shared(frame), "names": list(names)})
        self.now = float(frame["now"])
        if host.live:
            # Timed from the frame's arrival: the probe takes a while to start, but a frame only half a round trip.
            host.skew, host.lag = self.now - received, 0
        if frame.get("zone"):
            host.zone, host.zone_known = Zone(frame["zone"]), True
        elif host.live:
            self._zone_from_file_times()
        for log in self._early_logs:
            self._log(log)
        self._early_logs = []
        if not host.logs_of(NEGOTIATOR):
            # MatchLog repeats part of NegotiatorLog, so it is read only when that is missing.
            for matches in host.logs_of("MatchLog"):
                matches.origin.kind = NEGOTIATOR
        host.status, host.failure = OK, self._failure()
        self.why_down = None
        self.greetings += 1
        self.listed = time.monotonic()
        if self._stamp_patterns() != before:
            self._send("stamps", **self._stamp_patterns())
            self.listed = 0
        if host.error and not host.has_a_queue and not any(log.state["count"] for log in host.logs.values()):
            self.fail(host.failure)
        elif self.only_if_access_point and not host.submits and self.link:
            host.status = STANDBY
            self.link.close()

    def _failure(self) -> str | None:
        hello = self.host.facts
        troubled = [log.state for log in self.host.logs.values() if _is_troubled(log)]
        errors = [*hello["errors"], *(state["error"] for state in troubled)]
        if not hello["errors"] and troubled and troubled[0]["deleted"]:
            return f"cannot read {errors[0]}; if a daemon holds it open, its new lines are lost until it restarts"
        if errors:
            denied = "denied" in errors[0].lower() and self.host.live
            advice = "try --sudo" if denied else "check the path and its permissions"
            return f"cannot read {first_few(errors, ', ')}; {advice}"
        if hello.get("syslog"):
            return f"logs to syslog ({', '.join(hello['syslog'])}); {_SAVE_THE_JOURNAL}"
        if not self.host.logs and "config_error" in hello:
            return "its HTCondor configuration has an error, so its logs cannot be found; name them as host:/log/dir"
        if not self.host.logs and hello.get("only_files"):
            return "has no HTCondor logs in that folder; name it as host:/log/dir. A log host needs Python 3.6 or later"
        if not self.host.logs and self.host.live:
            return "has no HTCondor logs in its LOG folder or the usual ones; name the folder as host:/log/dir"
        return None

    def _zone_from_file_times(self) -> None:
        """A file is never older than its last stamp, so the closest pair gives the zone."""
        offsets = []
        for frame in self._early_logs:
            if frame["files"]:
                mtime = frame["files"][-1]["mtime"]
                stamps = StampReader(Zone(), mtime + DAY)
                if (wall := stamp_of(frame.get("last", ""), stamps)) and not stamps.absolute:
                    offsets.append(round((wall - mtime) / 900) * 900)
        if offsets and abs(max(offsets)) <= 14 * 3600:
            self.host.zone, self.host.zone_known = Zone([(0, max(offsets))]), True

    def _beat(self, frame: Beat, received: float) -> None:
        host = self.host
        before, self._booted = self._booted, frame["now"] - frame["clock"]
        if before is not None and abs(self._booted - before) > 1 and "zone" in host.facts:
            host.skew += self._booted - before
        delay = received - frame["clock"]
        self._least_delay = min(self._least_delay if delay - self._least_delay < 60 else math.inf, delay)
        host.lag = max(delay - self._least_delay, frame["stalled"] if frame["stalled"] > 3 else 0)
        if frame["stalled"] > _STALLED:
            host.failure = _STUCK
        elif host.failure == _STUCK:
            host.failure = self._failure() if host.status == OK else None

    def _log(self, frame: Listed) -> None:
        host, path, files = self.host, _shared(frame["path"]), _shared(frame["files"])
        state = LogState(
            path=path,
            count=frame["count"],
            error=frame["error"],
            deleted=frame["deleted"],
            files=files,
            skipped=frame["skipped"],
        )
        if path not in host.logs:
            name = _shared(path.rpartition("/")[2])
            host.logs[path] = LogInfo(Origin(host.name, path, kind_of_log(name, frame["role"]), name), state)
        log = host.logs[path]
        changed = (state["error"], state["skipped"]) != (log.state["error"], log.state["skipped"])
        log.state, log.end, log.whole = state, frame["end"], frame.get("whole") or frame["end"]
        if host.status == OK and (changed or state["error"] or state["skipped"]):
            host.failure = self._failure()
        if files and "first" in frame:
            stamps = self.stamp_reader(files[0]["mtime"])
            log.first = stamp_of(frame["first"], stamps) or log.first
            stamps = self.stamp_reader(files[-1]["mtime"])
            log.last = max(stamp_of(frame.get("last", ""), stamps), log.last)
            log.first, log.last = host.facts.get("spans", {}).get(log.origin.name, (log.first, log.last))
            log.yearless, log.structured = stamps.yearless, log.origin.kind == EVENT and not log.last
            log.origin.absolute, log.east = host.zone_known or stamps.absolute, stamps.east
        else:
            log.origin.absolute = log.origin.absolute or host.zone_known

    def stamp_reader(self, mtime: float) -> StampReader:
        latest = self.host.facts.get("latest") or mtime + 2 * DAY
        return StampReader(self.host.zone, latest, self.host.knob("DEBUG_TIME_FORMAT"))


def _shared(value: T) -> T:
    """The same, with one copy of each text for all hosts. Their knobs, paths and JSON keys are nearly alike."""
    if isinstance(value, str):
        return cast(T, sys.intern(value))
    if isinstance(value, list):
        return cast(T, [_shared(item) for item in value])
    if isinstance(value, dict):
        return cast(T, {sys.intern(key): _shared(item) for key, item in value.items()})
    return value


def _is_troubled(log: LogInfo) -> bool:
    """condor_preen deletes old StarterLogs, so a missing one is not an error."""
    return bool(log.state["error"]) and not (log.origin.kind == STARTER and log.state["deleted"])


def kind_of_log(name: str, role: str) -> str:
    """A role is a knob such as SCHEDD2.SCHEDD_LOG, or the kind of log itself."""
    if re.search(r"(?i)^starterlog\.(?:testing|boinc)", name):
        return name
    if role.endswith("_LOG"):
        daemon = role.rpartition(".")[2].removesuffix("_LOG")
        return LOG_OF.get(daemon, daemon.title() + "Log")
    return role or kind_by_name(name) or name.partition(".")[0]


def stamp_of(line: str, stamps: StampReader) -> float:
    if found := EVENT_HEADER.match(line):
        return stamps.read(found[4], found[6]) or 0
    found = header("", stamps.own_format).match(line)
    return (stamps.read(found[1], found[3]) or 0) if found else 0

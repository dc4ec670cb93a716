"""Each time a daemon ended badly, from its own log, the master's and the master's mail."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import proof
from condortop.core.evidence.reader import LAST_LINES, QUOTED_LINES, DaemonReader, Reader
from condortop.core.evidence.span import last_of
from condortop.parsers.logs.identify import DAEMONS
from condortop.parsers.record import MASTER, ROUTER, Record
from condortop.parsers.shapes.names import shapes

LONGEST_BACKOFF = 3700
_NO_RESTART = 99


@dataclass(eq=False)
class Death:
    time: float
    before: list[Record] = field(default_factory=list)
    """The daemon's last lines."""
    last_words: Record | None = None
    """A stack dump or a fatal error."""
    banner: Record | None = None
    """Of the next start."""
    master: list[Record] = field(default_factory=list)
    """How the master saw it end, then what the master did."""

    @property
    def exception(self) -> bool:
        if self.last_words:
            return self.last_words.kind == "fatal"
        return bool(self.master) and self.master[0].get("code") in ("4", "44")

    @property
    def on_reconfig(self) -> bool:
        """A master that has read its configuration again always logs more."""
        return bool(self.before) and self.before[-1].is_a("reconfig") and self.before[-1].origin.kind == MASTER

    @property
    def evidence(self) -> list[Record]:
        """With no stack dump, the lines just before the end are all there is."""
        ending = self.before[-1:] if self.last_words and not self.exception else self.before[-QUOTED_LINES:]
        return proof(self.last_words, *self.master, *ending, self.banner)


_TWO_WORDS = {ROUTER: "job router"}


def daemon_of(reader: Reader) -> str:
    restarts = reader.restarts if isinstance(reader, DaemonReader) else ()
    banner = restarts[-1].banner.get("daemon").lower() if restarts else ""
    by_name = re.sub(r"(?<!^)(?=[A-Z])", "_", reader.origin.kind.removesuffix("Log")).lower()
    return DAEMONS.get(reader.origin.kind) or _TWO_WORDS.get(reader.origin.kind) or banner or by_name or "daemon"


def _last_words(records: list[Record]) -> Record | None:
    """A fatal error may go on to abort; the error is then the cause."""
    crash, fatal = last_of(records, "crash"), last_of(records, "fatal")
    return fatal if fatal and not (crash and crash.time - fatal.time > 5) else crash


def _own(case: Case, reader: DaemonReader) -> list[Death]:
    deaths, pasted = [], reader.origin.host in case.excerpts
    for restart in reader.restarts:
        if not restart.clean and restart.banner.get("daemon") not in ("SHADOW", "STARTER"):
            words = _last_words(restart.before[-LAST_LINES:])
            # In a paste, a long gap is more likely a cut between two excerpts.
            if words or not pasted or restart.banner.time - restart.before[-1].time <= LONGEST_BACKOFF:
                deaths.append(Death(case.time(words or restart.before[-1]), restart.before, words, restart.banner))
    recent = list(reader.recent)
    for record in reader.noted("fatal", "crash"):
        time = case.time(record)
        if not any(death.last_words and abs(death.time - time) <= 5 and _same_life(death, record) for death in deaths):
            lives = (recent, *(restart.before for restart in reader.restarts))
            before = next((life[: life.index(record) + 1] for life in lives if record in life), [])
            deaths.append(Death(time, before, record))
    return deaths


def _same_life(death: Death, record: Record) -> bool:
    if death.banner:
        return death.before[0].position <= record.position < death.banner.position
    return death.last_words is not None and (death.last_words.kind, record.kind) == ("fatal", "crash")


def _add_masters_view(case: Case, reader: DaemonReader, found: dict[tuple[str, str], list[Death]]) -> None:
    stopped: set[str] = set()
    last: dict[str, Death] = {}
    for record in reader.noted("daemon-exit", "daemon-died", "daemon-stopped", "obituary-sent", "restarting"):
        daemon, time = record.get("daemon").lower(), case.time(record)
        deaths = found[reader.origin.host, daemon]
        if record.kind == "daemon-stopped":
            stopped.add(record.get("pid"))
        elif record.kind in ("obituary-sent", "restarting"):
            if daemon in last and time - last[daemon].time < 60:
                last[daemon].master.append(record)
        else:
            fitting = (d for d in deaths if not d.master and d.time - 2 <= time <= _restarted(case, d, record))
            death = min(fitting, key=lambda death: abs(death.time - time), default=None)
            orderly = record.number("code") in (0, _NO_RESTART) or (
                record.get("pid") in stopped and record.get("signal") in ("", "3", "9", "15")
            )
            if orderly:
                if death and not death.last_words:
                    deaths.remove(death)
                continue
            if not death:
                deaths.append(death := Death(time))
            death.time, death.master, last[daemon] = time, [record], death


def _restarted(case: Case, death: Death, reaped: Record) -> float:
    """The last time at which the master can have seen it. A stack dump has only the stamp of the line above."""
    if death.banner:
        return case.time(death.banner) + 1
    own = death.last_words is not None and death.last_words.get("pid") == reaped.get("pid")
    return death.time + (LONGEST_BACKOFF if own else 60)


def deaths_by_daemon(case: Case) -> dict[tuple[str, str], list[Death]]:
    """By host and daemon, oldest first."""
    readers = [reader for reader in case.readers if isinstance(reader, DaemonReader)]
    watched = shapes("fatal", "crash", "daemon-exit", "daemon-died", "restarting")
    version = [
        (reader, reader.restarts and reader.restarts[-1].banner, [reader.counts.get(kind) for kind in watched])
        for reader in readers
    ]

    def work() -> dict[tuple[str, str], list[Death]]:
        found: dict[tuple[str, str], list[Death]] = defaultdict(list)
        for reader in readers:
            found[reader.origin.host, daemon_of(reader)] += _own(case, reader)
        for reader in readers:
            _add_masters_view(case, reader, found)
        return {key: sorted(deaths, key=lambda death: death.time) for key, deaths in found.items() if deaths}

    return case.remembered("deaths", (case.model.clocks, version), work)

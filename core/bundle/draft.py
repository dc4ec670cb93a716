"""A bundle's members, before they are written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from condortop.core.bundle.selection import Kept
from condortop.core.fetch.queries.saved_witnesses import analyses_to_save, error_files_to_save
from condortop.core.host import OK, Host
from condortop.core.process import Process
from condortop.core.rows import LONG_LIVED_DAEMONS
from condortop.core.snapshot import Snapshot
from condortop.core.views.view import View
from condortop.parsers.record import AD, EVENT, GAP, LEFT_OUT, NOTES, REACH, SCHED, Origin, Record
from condortop.parsers.stamps import DAY, Zone
from condortop.remote.probe.site import zone_changes

_COPIED_FACTS = ("windows", "knobs", "policy", "skew", "second_schedds", "is_ce")
_OF_A_CONFIG_ERROR = ("config_error", "config_changed")


@dataclass
class SavedLog:
    name: str
    kind: str
    parts: list[Record | str]
    """Its records, and what stands between them."""
    span: tuple[float, float] | None
    """The first and last stamp of the whole log. None for ads, and for a job's own event log."""

    @cached_property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)


@dataclass
class SavedHost:
    facts: dict[str, Any]
    logs: list[SavedLog] = field(default_factory=list)


@dataclass
class Draft:
    hosts: list[SavedHost]
    view: dict[str, Any]
    """The arguments of `scope_of`, with `since`, `until` and `filter`."""

    def members(self) -> tuple[dict[str, Any], dict[str, str]]:
        """The manifest's hosts, and the texts of the logs by their paths."""
        manifest: dict[str, Any] = {}
        texts: dict[str, str] = {}
        for number, host in enumerate(self.hosts, 1):
            folder = f"{number}-{re.sub(r'[^A-Za-z0-9_-]', '_', host.facts['name'])[:60]}"
            facts = manifest[folder] = {**host.facts, "focus": self.view, "spans": {}, "kinds": {}}
            for log in host.logs:
                name = re.sub(r"^\.|[^\w.-]", "_", log.name)
                if name in facts["kinds"]:
                    name = f"n{len(texts)}_{name}"
                texts[f"{folder}/{name}"], facts["kinds"][name] = log.text, log.kind
                if log.span:
                    facts["spans"][name] = log.span
        return manifest, texts


class Drafter:
    def __init__(self, snapshot: Snapshot, kept: Kept, view: View) -> None:
        self._snapshot, self._kept, self._names = snapshot, kept, view.model.names
        self._hosts = hosts = dict(view.hosts)
        lists = {} if snapshot.scope.until else view.session.process_lists
        self._daemons = {
            name: list(filter(_is_long_lived, listing.processes))
            for name, listing in list(lists.items())
            if listing.processes is not None and name in hosts and hosts[name].status == OK
        }
        """Rules ask whether a daemon runs, also where the view shows no process."""
        self._has_loose_files = any(host.loose for host in hosts.values())

    def draft(self, chosen: set[Record], view: dict[str, Any]) -> Draft:
        logs: dict[str, list[SavedLog]] = {name: [] for name in self._hosts}
        for origin, records in self._kept.items():
            if parts := list(_excerpts(records, chosen)):
                logs[origin.host].append(SavedLog(origin.name, origin.kind, parts, self._span(origin)))
        if not any(logs.values()):
            logs |= self._empty_logs()
        hosts = [SavedHost(self._facts(self._hosts[name]), own) for name, own in logs.items() if own]
        if hosts:  # a reply names its own host, which may have no line here
            hosts[0].facts.update(self._snapshot.replies)
        return Draft(hosts, view)

    def _empty_logs(self) -> dict[str, list[SavedLog]]:
        """For findings that rest on replies alone. A host is in a bundle only by its logs."""
        named = {finding.host or "" for finding in self._snapshot.findings} & self._hosts.keys()
        origins = (log.origin for name in named for log in self._hosts[name].logs_of(SCHED))
        return {each.host: [SavedLog(each.name, each.kind, [], self._span(each))] for each in origins}

    def _facts(self, host: Host) -> dict[str, Any]:
        snapshot = self._snapshot
        last_stamp = max((log.last for log in host.logs.values()), default=0)
        facts: dict[str, Any] = {key: value for key, value in host.facts.items() if key in _COPIED_FACTS}
        facts.update(name=host.name, loose=host.loose, names=self._names.aliases(host.name))
        facts["is_excerpt"] = self._names.is_excerpt(host.name)
        facts["was_live"] = host.is_or_was_live
        facts.update(now=snapshot.now, latest=(last_stamp or snapshot.now) + 2 * DAY)
        facts["answers"] = [asdict(a) for a in snapshot.answers.values() if a.job.startswith(host.name + "#")]
        facts.update(error_files=error_files_to_save(host, snapshot), analyses=analyses_to_save(host, snapshot))
        if any(finding.kind == "config-error" and host.name in finding.hosts for finding in snapshot.findings):
            # Otherwise it was corrected after the probe looked, which the bundle's own time would not show.
            facts.update({key: value for key, value in host.facts.items() if key in _OF_A_CONFIG_ERROR})
        if host.zone_known:
            facts["zone"] = host.facts.get("zone") or [[0, host.zone.offset(snapshot.now)]]
        elif self._saves_fitted_clock(host):
            facts.update(skew=self._fitted_skew(host), zone=self._fitted_zone(host))
        if host.live:
            facts["skew"] = host.skew
        shown = [process for process in snapshot.processes if process.host == host.name]
        if host.name in self._daemons:
            facts["sees_daemons"] = host.facts.get("sees_daemons", False)
        if shown or host.name in self._daemons:
            by_pid = {process.pid: process for process in (*self._daemons.get(host.name, ()), *shown)}
            facts["processes"] = [
                [p.pid, p.ppid, p.user, p.state, p.started, p.cpu_seconds, p.memory, p.command] for p in by_pid.values()
            ]
        return facts

    def _saves_fitted_clock(self, host: Host) -> bool:
        """Excerpts are too little to fit the hosts' clocks to each other again, so the result is saved as a zone."""
        return bool(host.logs) and not host.zone_known and not self._has_loose_files

    def _fitted_skew(self, host: Host) -> float:
        return next((skew.seconds for skew in self._snapshot.clocks.skews if skew.host == host.name), 0)

    def _fitted_zone(self, host: Host) -> list[tuple[float, int]]:
        clocks, skew = self._snapshot.clocks, self._fitted_skew(host)
        origin = min((log.origin for log in host.logs.values()), key=lambda each: each.absolute or each.kind == AD)
        here = Zone(zone_changes(self._snapshot.now))
        zone = []
        for stamp, _ in sorted([*here.changes, *clocks.steps.get(clocks.clock(origin), ())[1:]]):
            shift = clocks.offset(origin, stamp) + skew
            zone.append((stamp + shift if stamp else 0, round(here.offset(stamp) - shift)))
        return sorted(zone)

    def _span(self, origin: Origin) -> tuple[float, float] | None:
        host = self._hosts[origin.host]
        log = host.logs.get(origin.path)
        if not (log and log.first and log.last):
            return None
        if not self._saves_fitted_clock(host):
            return log.first, log.last
        skew = host.skew if host.live else self._fitted_skew(host)
        first, last = (stamp + self._snapshot.clocks.shift(origin, stamp) + skew for stamp in (log.first, log.last))
        return first, last


def _is_long_lived(process: Process) -> bool:
    """What the daemons have started, such as DAGMan, is someone else's."""
    program = process.command.partition(" ")[0]
    return process.role == "daemon" and any(f"condor_{daemon}" in program for daemon in LONG_LIVED_DAEMONS)


def _excerpts(records: list[Record], chosen: set[Record]) -> Iterator[Record | str]:
    """A mark keeps lines apart that were far apart, as nearness ties a line to a job."""
    before: Record | None = None
    left_out = False
    for record in records:
        if record not in chosen:
            left_out = True
            continue
        kind = record.origin.kind
        if before and kind not in (EVENT, NOTES, AD) and record.at - before.at >= (REACH if left_out else GAP):
            yield LEFT_OUT + "\n"
        yield record
        yield _end_of(record)
        before, left_out = record, False


def _end_of(record: Record) -> str:
    if record.origin.kind == EVENT and record.text[:1].isdigit():
        return "\n...\n"
    return "\n\n" if record.origin.kind == AD else "\n"

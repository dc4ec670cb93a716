"""Saving what a view has read as one archive that opens again as a source (docs/json.md)."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from condortop.core.export.anonymize import Anonymizer
from condortop.core.export.report import report
from condortop.core.fetch.saved_witnesses import analyses_to_save, error_files_to_save
from condortop.core.host import Host
from condortop.core.snapshot import Snapshot
from condortop.core.sources import manifest
from condortop.core.views.view import View
from condortop.parsers.errors import UsageError
from condortop.parsers.identify import kind_by_name
from condortop.parsers.record import AD, EVENT, GAP, LEFT_OUT, NEGOTIATOR, NOTES, Origin, Record
from condortop.parsers.stamps import DAY, Zone
from condortop.remote.probe.site import zone_changes

_ENVIRONMENT = re.compile(r"(?im)(\bEnv(?:ironment)?(?:V[12]\w*)? ?[=:] ?).+")


def save_later(view: View, path: str, anonymize: bool, on_done: Callable[[str | None], None]) -> None:
    """A view that follows keeps only what it shows, so the hosts are read once more."""

    def save(snapshot: Snapshot) -> None:
        again.close()
        try:
            bundle.save(snapshot)
        except UsageError as error:
            on_done(str(error))
        else:
            on_done(None)

    try:
        bundle = Bundle(path, anonymize)
    except UsageError as error:
        on_done(str(error))
        return
    again = view.session.open(view.scope, save, view.terms, follow=False)
    bundle.watch(again)


class Bundle:
    def __init__(self, path: str, anonymize: bool) -> None:
        self.path, self.anonymize = os.path.expanduser(path), anonymize
        self._kept: dict[Origin, list[Record]] = {}
        if os.path.lexists(self.path):
            raise UsageError(f"{path} already exists; give the bundle another name, or remove it first")

    def watch(self, view: View) -> None:
        self._view, view.kept = view, self._kept

    def save(self, snapshot: Snapshot) -> str:
        """Returns what to tell the user."""
        hide: Callable[[str], str] = Anonymizer(self._view, snapshot, self._kept) if self.anonymize else str
        hosts, texts = {}, {manifest.REPORT: hide(_ENVIRONMENT.sub(r"\1...", "\n".join(report(snapshot)))) + "\n"}
        told = {line.record for story in snapshot.stories for line in story.lines}
        for number, host in enumerate(self._hosts(snapshot)):
            folder = f"{number + 1}-{re.sub(r'[^A-Za-z0-9_-]', '_', hide(host.name))[:60]}"
            hosts[folder] = _hidden(self._facts(host, snapshot), hide)
            for origin, records in self._kept.items():
                if origin.host == host.name:
                    if origin.kind == NEGOTIATOR and snapshot.scope.about_jobs:  # the rest is of other schedds' jobs
                        records = [record for record in records if record in told]
                    name = hide(_file_name(origin))
                    name = name if f"{folder}/{name}" not in texts else f"{name}_{len(texts)}"
                    texts[f"{folder}/{name}"] = hide(_ENVIRONMENT.sub(r"\1...", "".join(_excerpts(records))))
                    if origin.path not in host.logs:  # ads, or a job's own event log
                        continue
                    log, skew = host.logs[origin.path], hosts[folder].get("skew", 0)
                    span = [log.first, log.last]
                    if "zone" in hosts[folder] and not host.zone_known:
                        span = [stamp and stamp + snapshot.clocks.shift(origin, stamp) + skew for stamp in span]
                    hosts[folder]["spans"][name] = span
        try:
            with open(self.path, "xb", opener=partial(os.open, mode=0o600)) as file:
                try:
                    manifest.write(file, {"hosts": hosts}, texts, min(snapshot.now, time.time()))
                    file.flush()
                except BaseException:
                    os.remove(self.path)
                    raise
        except OSError as error:
            raise UsageError(f"cannot save {self.path}: {error.strerror}") from None
        warning = "; free text such as paths and hold reasons may still name people, so read it before you send it"
        return f"saved {self.path}{warning * self.anonymize}"

    def _hosts(self, snapshot: Snapshot) -> list[Host]:
        """A search passes through hosts that have no part in it, unless a finding compares it with others."""
        hosts = [host for host in self._view.hosts.values() if host.logs]
        labels = {job.label for job in snapshot.jobs}
        if snapshot.scope.about_pool or any(label not in labels for f in snapshot.findings for label in f.jobs):
            return hosts
        used = {line.host for story in snapshot.stories for line in story.lines}
        used |= {record.origin.host for finding in snapshot.findings for record in finding.evidence}
        return [
            host for host in hosts if host.name in used or any(label.startswith(host.name + "#") for label in labels)
        ]

    def _facts(self, host: Host, snapshot: Snapshot) -> dict[str, Any]:
        view = self._view
        facts: dict[str, Any] = {key: host.facts[key] for key in ("windows", "knobs", "skew") if key in host.facts}
        facts |= {"name": host.name, "loose": host.loose, "names": view.model.names.aliases(host.name), "spans": {}}
        facts |= {"now": snapshot.now, "latest": max(log.last for log in host.logs.values()) + 2 * DAY}
        facts["focus"] = snapshot.saved_as()
        facts["answers"] = [asdict(a) for a in snapshot.answers.values() if a.job.startswith(host.name + "#")]
        facts["error_files"] = error_files_to_save(host, snapshot)
        facts["analyses"] = analyses_to_save(host, snapshot)
        if host.zone_known:
            facts["zone"] = host.facts.get("zone") or [[0, host.zone.offset(snapshot.now)]]
        elif not any(other.loose for other in view.hosts.values()):
            facts |= _fitted_clock(host, snapshot)
        if host.live:
            facts["skew"] = host.skew
        if shown := [process for process in snapshot.processes if process.host == host.name]:
            facts["processes"] = [
                [p.pid, p.ppid, p.user, p.state, p.started, p.cpu_seconds, p.memory, p.command] for p in shown
            ]
        return facts


def _fitted_clock(host: Host, snapshot: Snapshot) -> dict[str, Any]:
    """Excerpts are too little to fit the hosts' clocks to each other again, so the result is saved as a zone."""
    clocks = snapshot.clocks
    origin = min((log.origin for log in host.logs.values()), key=lambda origin: origin.absolute)
    skew = next((skew.seconds for skew in clocks.skews if skew.host == host.name), 0)
    here = Zone(zone_changes(snapshot.now))
    zone = []
    for stamp, _ in sorted([*here.changes, *clocks.steps.get(clocks.clock(origin), ())[1:]]):
        shift = clocks.offset(origin, stamp) + skew
        zone.append([stamp and stamp + shift, here.offset(stamp) - shift])
    return {"skew": skew, "zone": sorted(zone)}


def _file_name(origin: Origin) -> str:
    """A log that its knob renamed is told by its name when it is opened again."""
    if origin.kind == AD:
        return "Ads"
    name = re.sub(r"[^\w.-]", "_", origin.name)
    return name if kind_by_name(name) in (origin.kind, "MatchLog") or origin.kind == "Log" else f"{origin.kind}.{name}"


def _excerpts(records: list[Record]) -> Iterator[str]:
    kind = records[0].origin.kind if records else ""
    if kind == AD:
        yield from (record.text + "\n\n" for record in records)
        return
    for before, record in zip([None, *records], records, strict=False):
        if before and record.at - before.at >= GAP and kind not in (EVENT, NOTES):
            yield LEFT_OUT + "\n"
        yield record.text + ("\n...\n" if kind == EVENT and record.text[:1].isdigit() else "\n")


def _hidden(value: Any, hide: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _hidden(each, hide) for key, each in value.items()}
    if isinstance(value, list):
        return [_hidden(each, hide) for each in value]
    return hide(value) if isinstance(value, str) else value

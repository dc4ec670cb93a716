"""The view of one slot, with its dynamic slots."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

from condortop.core.correlate.host_names import Names
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import SlotCase
from condortop.core.diagnose.cause import listed
from condortop.core.evidence.startd import StartdReader
from condortop.core.export import document, report
from condortop.core.give_way import giving_way
from condortop.core.host import STANDBY, Host, LogInfo
from condortop.core.queries.pool import on_machines
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.running import REQUESTS, SLOT_SIZES
from condortop.core.rows import Request, SlotRow
from condortop.core.scope import SlotScope
from condortop.core.snapshot import Snapshot, Story
from condortop.core.sources import discovery
from condortop.core.views import missing_lines
from condortop.core.views.recent import RecentView
from condortop.core.views.rows import host_rows, slot_rows
from condortop.core.views.tail import Tail
from condortop.core.views.view import shows
from condortop.parsers.address import within
from condortop.parsers.labels import job_label
from condortop.parsers.record import NEGOTIATOR, START, STARTER, Origin, Record


class SlotSnapshot(Snapshot):
    scope: SlotScope

    def text(self) -> Iterator[str]:
        yield f"Slot {self.scope}"
        yield from report.slots_table(self.slots, self)
        yield from report.findings_section(self.findings, self)
        yield from report.processes_section(self.processes, self.now)
        yield from report.jobs_section(self)
        yield from report.lines_section(self.stories[0], self)

    def json_fields(self) -> document.Json:
        return {
            "lines": [document.line(line) for line in self.stories[0].lines],
            "slots": [document.slot(row) for row in self.slots],
        }

    def saved_as(self) -> dict[str, str]:
        return {"slot": str(self.scope)}

    @property
    def ambiguous(self) -> bool:
        return not self.scope.slot.host


@shows(SlotScope)
class SlotView(RecentView):
    scope: SlotScope
    most_jobs = 3000
    logs = RecentView.logs - {NEGOTIATOR}

    def prepare(self) -> None:
        super().prepare()
        self.slot, self.named = self.scope.slot
        self._tails: dict[str, Tail] = defaultdict(lambda: Tail(self))
        self._reached = False
        self._sizes: dict[tuple[str, str], Request] = {}
        self._requests: dict[str, Request] = {}
        self._told = ""
        """The host whose story the last snapshot has."""
        self._last: dict[Origin, dict[Record, None]] = defaultdict(dict)

    def reads(self, log: LogInfo) -> bool:
        """The access points say whose jobs these are and how they ended."""
        host = self.hosts[log.origin.host]
        of_access_point = host.submits and log.origin.kind not in (START, STARTER)
        return super().reads(log) and (of_access_point or self._may_hold(host))

    def _may_hold(self, host: Host) -> bool:
        if not (host.grows and self.named):
            return True  # whose files they are is known only once they are read
        return Names({host.name: host}).source(self.named) is not None

    def _holder(self) -> str:
        """The source with the slot's logs."""
        if self.named and (source := self.model.names.source(self.named)):
            return source
        having = [name for name, tail in self._tails.items() if tail.own and (self.hosts[name].loose or not self.named)]
        return having[0] if len(having) == 1 else ""

    def advance(self) -> bool:
        session = self.session
        if not self._reached and self.named and session.settled:
            self._reached = True
            client = session.clients.get(Names(self.hosts).source(self.named) or "")
            # The name may have come from a log; if that was a file's, it is never connected to.
            if not client and all(host.live for host in self.hosts.values()):
                client = discovery.add_host(session, self.named, next(iter(session.clients.values()), None))
            if client and client.host.status == STANDBY:
                session.dial(client)
        return super().advance()

    def slots_wanted(self) -> tuple[str, ...]:
        source = Names(self.hosts).source(self.named) if self.named else None
        hosts = [host for host in self.hosts.values() if host.name == source or (host.executes and not self.named)]
        names = [name for host in hosts for name in (host.name, *host.facts.get("names", ()))]
        return "-constraint", on_machines([self.named, *names])

    def process_interval(self, name: str) -> float:
        return 0.5 if name == self._holder() else math.inf

    def processes_changed(self, host: str) -> None:
        self.changed = self.changed or host == self._holder()

    def take(self, origin: Origin, records: list[Record]) -> None:
        reader, tail = self.model.reader(origin), self._tails[origin.host]
        if isinstance(reader, StartdReader):
            reader.slot_lines = []
        super().take(origin, records)
        if isinstance(reader, StartdReader):
            gaps: list[tuple[str | None, Record]] = [(None, record) for record in records[:1] if record.kind == "gap"]
            self._take_startd(tail, origin, reader.slot_lines or gaps)
        elif origin.kind == STARTER:
            host = self.hosts[origin.host]
            slot = host.logs[origin.path].slot
            if within(slot, self.slot) or (origin.name == STARTER and (host.loose or not host.submits)):
                tail.own = tail.own or bool(slot)
                tail.extend(records, f"a starter of {slot or 'this host'}")

    def _take_startd(self, tail: Tail, origin: Origin, lines: list[tuple[str | None, Record]]) -> None:
        # A partitionable slot's line can be its dynamic slot's too, and is shown once.
        last = self._last[origin]
        for slot, record in sorted(lines, key=lambda line: line[1].position):
            if (not slot or within(slot, self.slot)) and record not in last:
                last[record] = None
                tail.own = tail.own or slot is not None
                tail.extend([record], slot or "the whole machine")
        self._last[origin] = dict.fromkeys(list(last)[-200:])

    def _story(self, holder: str, jobs: list[Job]) -> Story:
        empty = {
            kind: missing_lines.of_log(self, holder or self.named, kind, 0, self.slot) for kind in (START, STARTER)
        }
        for name, tail in self._tails.items():
            if name != holder:
                tail.trim()
        return self._tails[holder].story(jobs[-500:], empty) if holder else Tail(self).story([], empty)

    def newer_story(self) -> Story | None:
        return self._tails[self._told].newer() if self._told else None

    def snapshot(self) -> Snapshot:
        everyone, now, holder = self.jobs(), self.now(), self._holder()
        loose = holder in self.hosts and self.hosts[holder].loose
        pilot, at, machine = self.named.rpartition("@")
        place = holder or pilot + at + self.model.names.canonical(machine)

        def here(host: str, slot: str) -> bool:
            return within(slot, self.slot) and (loose or host == place)

        def ran_here(job: Job) -> bool:
            return any(here(run.slot_holder, run.slot) for attempt in job.attempts for run in attempt.runs)

        jobs = [job for job in giving_way(everyone) if ran_here(job)]
        on_host = self.processes([holder] if holder else [])
        slots = [row for row in slot_rows(self, everyone, on_host, self.census) if here(row.host, row.name)]
        processes = [p for p in on_host if within(p.slot, self.slot) or (p.role == "leaked" and not p.slot)]
        hosts = host_rows(self, everyone, now)
        case = SlotCase(
            model=self.model,
            scope=self.scope,
            jobs=jobs,
            now=now,
            slots=slots,
            processes=processes,
            hosts=hosts,
            census=self.census,
            slot=self.slot,
            slot_host=place if pilot else holder,
        )
        findings = self.diagnose(case)
        story, self._told = self._story(holder, jobs), holder
        found = slots or jobs or self._tails[holder].own
        missing = self._missing(holder, everyone) if self.ready and not found else ""
        if self.terms:
            from condortop.core.summary.filtering import Filter

            jobs = Filter(self.terms, findings, now).jobs(jobs)
        return SlotSnapshot(
            **self.common_fields(),
            now=now,
            window=missing_lines.window(self, missing_lines.recent(self)),
            hosts=hosts,
            jobs=jobs,
            findings=findings,
            stories=[story],
            slots=slots,
            processes=processes,
            requests=self._job_requests(slots),
            slot_sizes=self._slot_sizes(slots),
            missing=missing,
        )

    def _job_requests(self, slots: list[SlotRow]) -> dict[str, Request]:
        """Only a screen draws against them. They are kept after a job has left the queue."""
        runs = [run for slot in slots for run in slot.runs[-20:]]
        lacking: dict[str, list[str]] = defaultdict(list)
        for run in runs if self.asks and self.follow and not self.on_lines else ():
            if run.outcome == "running" and run.schedd and run.job and run.label not in self._requests:
                lacking[run.schedd].append(run.job)
        for schedd, ids in lacking.items():
            question = REQUESTS.of(*ids, host=schedd, subject="on the slot", version=tuple(ids), listed=False)
            for id, request in whatever_came(self.runner.ask(question), {}).items():
                self._requests[job_label(schedd, id)] = Request(*request)
        self._requests = {run.label: self._requests[run.label] for run in runs if run.label in self._requests}
        return self._requests

    def _slot_sizes(self, slots: list[SlotRow]) -> dict[tuple[str, str], Request]:
        """Only a screen draws against them. They are kept after a run has ended, when the collector has forgotten."""
        runs = {(run.slot, run.job): run for slot in slots for run in slot.runs[-20:]}
        lacking = any(run.outcome == "running" and key not in self._sizes for key, run in runs.items())
        if lacking and self.asks and self.follow and not self.on_lines:
            question = SLOT_SIZES.of(*self.slots_wanted(), listed=False)
            sizes = whatever_came(self.runner.ask(question), {})
            known = self._sizes | {key: Request(*size) for key, size in sizes.items()}
            self._sizes = {key: known[key] for key in runs if key in known}
        return self._sizes

    def _missing(self, holder: str, jobs: list[Job]) -> str:
        having = [name for name, tail in self._tails.items() if tail.own]
        if not self.named and len(having) > 1:
            return f"Several hosts have a {self.slot}. Name one, as in {self.slot}@{having[0]}."
        if self.named and not (holder and self.hosts[holder].logs):
            return missing_lines.of_log(self, holder or self.named, START, 0)
        rows = slot_rows(self, jobs, [], self.census)
        missing = f"Slot {self.scope} is in none of the logs."
        if others := [row.name for row in rows if row.host == holder and row.name]:
            return f"{missing} {holder} has {listed(others, 12)}."
        return missing
